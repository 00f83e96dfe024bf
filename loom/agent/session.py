"""Define the request that the tools of one run share. An MCP host or `loom tool` gets a fresh one for each call."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from loom.core.caller import Caller
from loom.index.index import Index
from loom.ondevice.models import Models
from loom.operation.request import HOST, VAULT, Progress, Request
from loom.privacy.gate import Gate
from loom.vault.vault import Vault


class Listing(NamedTuple):
    """The result of a query, as far as a model has seen it."""

    total: int
    seen: dict[int, object]  # the first value of each row, by the row's place


@dataclass
class Session(Request):
    is_tool_call = True

    vault: Vault = field()
    actor: str
    hosted: bool = False  # the model is a host's, so nothing comes after the tool call and it must act at once
    folders: Sequence[str] = ()
    staged: Mapping[str, bytes | None] = field(default_factory=dict)  # contents that stand in for the disk's
    evidence_only: bool = False  # a proof: Loom's own words cannot be cited
    question: str = ""  # what an answer may repeat without a quote for it
    subject: str = ""  # the one item or note that this run is about
    reply_to: str = VAULT
    progress: Progress = lambda line: None
    versions: dict[str, str] = field(default_factory=dict)  # of the notes read so far
    caller: Caller = field(default_factory=Caller.model)
    key: str = ""
    kept_in: list[str] = field(default_factory=list)
    shown_hits: dict[str, str] = field(default_factory=dict)  # the text that searches gave, by its place
    listings: dict[str, Listing] = field(default_factory=dict)  # by their SQL
    incomplete: dict[str, str] = field(default_factory=dict)  # what each reading that was cut short has covered
    rulings: dict[str, Any] = field(default_factory=dict)  # the referee's, by a digest of the claim
    refusals: int = 0
    spent: float = 0  # dollars, once the run is over
    last_resort: Callable[[], object] | None = None  # is called then, to keep what stands of work that was refused
    outcome: object = None  # the tool that sets it ends the run

    @classmethod
    def of_host(cls, vault: Vault) -> "Session":
        return cls(vault, HOST, hosted=True, reply_to=HOST)

    @property
    def keeps_sources(self) -> bool:
        return not self.hosted

    @cached_property
    def models(self) -> Models:
        return Models(self.settings)

    def note_listing(self, sql: str, ids: Sequence[object], offset: int, total: int) -> None:
        self.listings.setdefault(sql, Listing(total, {})).seen.update(enumerate(ids, offset))

    @contextmanager
    def notes(self) -> Iterator[Gate]:
        with Index(self.vault, staged=self.staged) as index:
            yield Gate(index, self.caller)
