"""Write and read what an action would do. Its note has no hidden copy: what is shown is what is done."""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple

from loom.bus.item import SECTION, section, title_of
from loom.core.errors import Refused
from loom.vault import markdown
from loom.vault.names import id_for
from loom.vault.note import Note

SEAL = "seal"  # the property that holds a hash of what was shown, and marks a proposal as an action
HEADING = "What would be done"
BLOCKS = re.compile(
    r"\s+(?P<rule>`{3,}+)text[ \t\r]*\n(?P<shown>.*?)^(?P=rule)"
    r"\s+(?P<second>`{3,}+)json[ \t\r]*\n(?P<exact>.*?)^(?P=second)",
    re.MULTILINE | re.DOTALL,
)


class Payload(NamedTuple):
    type: str
    shown: str  # for people
    exact: str  # the same, as JSON

    @classmethod
    def of(cls, type: str, shown: str, values: Mapping[str, Any]) -> "Payload":
        return cls(type, shown, json.dumps(values, ensure_ascii=False, indent=2))

    @property
    def values(self) -> dict[str, Any]:
        return dict(json.loads(self.exact))

    @property
    def seal(self) -> str:
        return id_for(self.type, trimmed(self.shown).strip(), trimmed(self.exact).strip())

    def as_section(self) -> str:
        return section(HEADING, f"{markdown.fenced(self.shown, 'text')}\n{markdown.fenced(self.exact, 'json')}")


def payload_in(note: Note, sealed_with: str = "") -> Payload:
    """Read the payload, and refuse one that is not as it was sealed. Its kind may have sealed more along with it."""
    body = note.body
    ends = (heading.end() for heading in SECTION.finditer(body) if title_of(heading[0]) == HEADING)
    found = next(filter(None, (BLOCKS.match(body, end) for end in ends)), None)
    payload = found and Payload(note.get("type") + sealed_with, found["shown"], found["exact"])
    if not payload or payload.seal != note.get(SEAL):
        raise Refused("What this proposal would do was edited, so Loom will not do it. Ask for it again.")
    return payload


def trimmed(text: str) -> str:
    """Even out what editors and sync tools change: line ends, trailing spaces and the form of accents."""
    return "\n".join(line.rstrip() for line in unicodedata.normalize("NFC", text).splitlines())
