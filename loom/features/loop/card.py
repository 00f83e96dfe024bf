"""One card: something that came from outside and needs a decision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from loom.bus.item import Item
from loom.bus.queue import DONE, FAILED, WORKING
from loom.vault.links import find_links
from loom.vault.names import is_note
from loom.work.payloads import Payload
from loom.work.proposals import APPROVED, DISMISSED, PENDING

OPEN, FINISHED = (PENDING, APPROVED, WORKING), (DONE, DISMISSED, FAILED)
REPORTED = (
    *("id", "type", "title", "status", "confidence", "why", "memory_refs", "signal", "suggested_action"),
    *("payload", "shown", "seal", "result", "notice", "created", "path", "thread"),
)


def paths_of(memory_refs: Sequence[str]) -> list[str]:
    targets = (link.target for ref in memory_refs for link in find_links(ref))
    return [target if is_note(target) else f"{target}.md" for target in targets]


@dataclass(frozen=True)
class Card:
    id: str
    type: str
    title: str
    confidence: float
    why: str
    memory_refs: list[str]
    signal: dict[str, Any]
    suggested_action: str
    thread: str
    versions: Sequence[str]  # a digest for each signal of the thread that it has stood for, the newest last
    created: str = ""
    sources: Sequence[str] = ()  # it turns private with any of these notes
    action: Payload | None = None
    drafted_from: Sequence[str] = ()
    typed_then: str = ""  # a digest of the owner's words as they were when the action was prepared
    result: str = ""
    performed: bool = False
    notice: str = ""  # why the last yes did nothing
    replaced: bool = False  # whether it has had another payload
    changed_unseen: str = ""  # when the payload changed under anyone who had the note open
    revision: int = 0  # tells a stale copy from the newest
    item: Item = field(default=None, repr=False, compare=False)  # type: ignore[assignment]  # set once it is filed

    @property
    def status(self) -> str:
        return PENDING if self.item.state in OPEN else self.item.state

    @property
    def path(self) -> str:
        return self.item.path

    @property
    def payload(self) -> dict[str, Any] | None:
        return self.action.values if self.action else None

    @property
    def shown(self) -> str:
        return self.action.shown.strip() if self.action else ""

    @property
    def seal(self) -> str:
        return self.action.seal if self.action else ""

    @property
    def facts(self) -> Mapping[str, Any]:
        """The signal's own fields."""
        return dict(self.signal["payload"])

    def in_short(self) -> dict[str, Any]:
        names = ("id", "type", "title", "confidence", "memory_refs", "status", "created", "path")
        return {name: getattr(self, name) for name in names} | {"prepared": bool(self.seal)}

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in REPORTED}
