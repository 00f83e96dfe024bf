"""What the tools of one run share. An MCP host or `loom tool` gets a fresh session for each call."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from loom.core.caller import Caller
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.vault import Vault

Progress = Callable[[str], None]


@dataclass
class Session:
    vault: Vault
    actor: str
    hosted: bool = False  # the model is a host's, so nothing comes after the tool call and it must act at once
    folders: Sequence[str] = ()  # where edits may go; none means any knowledge note
    staged: Mapping[str, bytes | None] = field(default_factory=dict)  # contents that stand in for the disk's
    evidence_only: bool = False  # a proof: Loom's own words cannot be cited
    question: str = ""  # what an answer may repeat without a quote for it
    subject: str = ""  # the one item or note that this run is about
    reply_to: str = "vault"  # where work that this run starts reports back
    progress: Progress = lambda line: None
    versions: dict[str, str] = field(default_factory=dict)  # of the notes read so far
    caller: Caller = field(default_factory=Caller.model)
    refusals: int = 0
    outcome: object = None  # the tool that sets it ends the run

    @contextmanager
    def notes(self) -> Iterator[Gate]:
        with Index(self.vault, staged=self.staged) as index:
            yield Gate(index, self.caller)
