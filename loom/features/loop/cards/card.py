"""A card, which is something from outside that needs a decision, and how it is written as a note and read back.

What others wrote is escaped where it is shown, and is read back from one line of JSON.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from loom.bus.item import SECTION, Item, result_section, section, title_of, with_plain_headings
from loom.bus.queue import DONE, FAILED, WORKING
from loom.core.errors import Refused
from loom.vault import boxes, markdown
from loom.vault.authorship import inert
from loom.vault.links import find_links
from loom.vault.names import id_for, is_note, one_line, safe_name
from loom.work.proposals import APPROVE, APPROVED, DISMISS, DISMISSED, PENDING, SEAL, Payload, payload_in, trimmed

CARD = "card"  # the property that marks a card. It names the newest signal, and is sealed with the payload.
OPEN, FINISHED = (PENDING, APPROVED, WORKING), (DONE, DISMISSED, FAILED)
WORDS, NOTES = "Your words", "Your notes"  # the first is a reply, and the second is never sent
HINT = "%%Type a reply of your own below, then tick Approve to see it as it would go out.%%"
ANY_HINT = re.compile(r"%%\s*" + r"\s+".join(map(re.escape, HINT.strip("%").split())) + r"\s*%%", re.IGNORECASE)
KEPT = ("why", "signal", "suggested_action", "thread", "versions", "drafted_from", "typed_then")
KEPT_LATER = (
    *("result", "performed", "notice", "replaced", "changed_unseen", "revision"),
    *("followed_up", "was_tried", "kept_open"),
)
LONGEST_TITLE = 120
UNSENT = "card.unsent"  # the event for a send that surely had no effect
MEMORY = "memory"  # stands where a platform would, in the action of a card that sends nothing
SENT, MARKED_DONE, SETTLED = "sent", "marked done", "settled"
BY_OWNER = "You dealt with it yourself."
DATA = re.compile(r'^> (\{"why":.*\})[ \t\r]*$', re.MULTILINE)
OWN_LABEL = re.compile(r"Dismiss|Approve: .* %%\w+%%", re.IGNORECASE)
STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
ESCAPES = {ord(char): f"\\u{ord(char):04x}" for char in "[%<`#"}
LISTED = ("from", "user_name", "author", "organizer", "to", "cc", "channel_name", "repo", "number", "feed")
LISTED_TOO = ("start", "end", "location", "date", "url")
LONGEST_EXCERPT, LONGEST_FIELD, MOST_IN_A_LIST = 1200, 20_000, 200
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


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
    followed_up: str = ""  # when the newest follow-up in its thread reached Loom
    was_tried: bool = False  # a send ended with no answer, so it may have gone out
    kept_open: str = ""  # when the owner reopened it although it was settled elsewhere
    item: Item = field(default=None, repr=False, compare=False)  # type: ignore[assignment]  # set once it is filed

    @property
    def status(self) -> str:
        return PENDING if self.item.state in OPEN else self.item.state

    @property
    def closed_as(self) -> str:
        """Say how a card came to be done. One that was only kept as an action item has no such word."""
        if self.item.state != DONE:
            return ""
        if self.performed:
            return "" if (self.payload or {}).get("platform") == MEMORY else SENT
        if self.result in ("", BY_OWNER) or self.action:  # or the owner moved its note
            return MARKED_DONE
        return SETTLED

    @property
    def can_reopen(self) -> bool:
        return self.item.state in (DONE, DISMISSED) and not self.performed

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
        return {name: getattr(self, name) for name in names} | {"prepared": bool(self.seal)} | self.course()

    def course(self) -> dict[str, str | None]:
        """Tell programs what has become of it since it was filed."""
        return {"followed_up": self.followed_up or None, "closed_as": self.closed_as or None}


def unknown_result(card: Card) -> str:
    return f"Whether it went out is unknown. Check, and if you want it again: loom loop run {card.id}"


def plain(text: str) -> str:
    """Take the links out of other people's words, for a property or a title."""
    return inert(re.sub(r"\[(?=\[)|\](?=\()", r"\g<0> ", UNPRINTABLE.sub(" ", text)))


def as_card_title(text: str) -> str:
    """Shorten a title. Half of a link goes too, since it cannot be judged, and may name a private note."""
    return re.sub(r"(?:\[ \[[^\]…]*\]?|(?<=\]) \([^)…]*)…", "…", one_line(plain(text), LONGEST_TITLE))


def bounded(value: Any) -> Any:
    """Cut a signal down to what a card keeps."""
    if isinstance(value, Mapping):
        return {str(key): bounded(each) for key, each in list(value.items())[:MOST_IN_A_LIST]}
    if isinstance(value, list | tuple):
        return [bounded(each) for each in value[:MOST_IN_A_LIST]]
    return value[:LONGEST_FIELD].encode(errors="replace").decode() if isinstance(value, str) else value


def name_of(card: Card, *, is_open: bool = True) -> str:
    """Name the file. Each payload has its own name, so that a move which sync replays late is recognised."""
    return safe_name(card.title) + (_tag(card) if card.seal and is_open else "")


def properties_of(card: Card, body: str) -> dict[str, Any]:
    return {
        "type": card.type,
        "title": card.title,
        "confidence": card.confidence,
        "memory_refs": card.memory_refs or None,
        "sources": [*dict.fromkeys([*card.sources, *card.drafted_from])] or None,
        CARD: card.versions[-1],
        SEAL: card.seal or None,
        "drawn": _digest(body),
    }


def front_of(card: Card, body: str) -> str:
    """Write a new card's properties as JSON, which is YAML too. The YAML writer would take a third of a tick."""
    values = {"id": card.id, "created": card.created, **properties_of(card, body)}
    lines = (
        f"{key}: {UNPRINTABLE.sub(' ', json.dumps(value, ensure_ascii=False))}\n"
        for key, value in values.items()
        if value is not None
    )
    return f"---\n{''.join(lines)}---\n"


def body_of(card: Card, *, words: str = "", notes: str = "", dismissed: bool = False) -> str:
    approve = f"Approve: do exactly this %%{card.seal}%%" if card.seal else "Approve: prepare it, and send nothing yet"
    refs = f"\nFrom memory: {', '.join(card.memory_refs)}\n" if card.memory_refs else ""
    parts = [
        "" if card.performed else f"- [ ] {approve}\n- [{'x' if dismissed else ' '}] Dismiss\n",
        section("Nothing was done", _quoted(card.notice)) if card.notice else "",
        result_section(_quoted(card.result)) if card.result else "",
        card.action.as_section() if card.action else section("Suggested", markdown.literal(card.suggested_action)),
        section("Why", _quoted(card.why) + refs),
        section("Signal", f"{_readable(card)}\n{_data(card)}"),
        f"{section(NOTES, '').rstrip()}\n{notes}\n" if notes else "",
        section(WORDS, f"{HINT}\n{words}"),
    ]
    return "\n".join(filter(None, parts))


def is_card(item: Item) -> bool:
    return bool(item.note.get(CARD))


def card_in(item: Item) -> Card:
    note, action = item.note, None
    with suppress(Refused):  # an edited payload is none
        action = payload_in(note, note.get(CARD))
    try:
        data = json.loads(DATA.findall(_loom_part(note.body))[-1])
        if not (data["versions"] and data["signal"]["type"] and isinstance(data["signal"]["payload"], dict)):
            raise ValueError
        return Card(
            id=item.id,
            type=note.get("type"),
            title=item.title,
            confidence=float(note.get("confidence") or 0),
            memory_refs=note.get_list("memory_refs"),
            created=note.get("created"),
            sources=note.get_list("sources"),
            action=action,
            item=item,
            **data,
        )
    except (LookupError, ValueError, TypeError):
        raise Refused(f"The signal in card {item.id} was edited, so Loom cannot read it. Dismiss the card.") from None


def words_in(item: Item) -> str:
    """Read what the owner typed under their heading."""
    return _under(item, WORDS).strip()


def notes_in(card: Card) -> str:
    """Read what the owner wrote anywhere else: under the notes' heading, or in lines that Loom did not draw."""
    item, found = card.item, [_under(card.item, NOTES)]
    if _digest(item.note.body) != item.note.get("drawn"):
        with suppress(Refused):
            card = card_in(item)
        drawn, now = (_lines_of(body) for body in (body_of(card), item.note.body))
        changes = SequenceMatcher(None, [*map(_bare, drawn)], [*map(_bare, now)], autojunk=False).get_opcodes()
        for lines in (now[start:end] for kind, _, _, start, end in changes if kind != "equal"):
            found.append("\n".join(line for line in lines if not _is_looms(line)))
    return "\n\n".join(text.strip("\n") for text in found if text.strip())


def typed_lines(card: Card) -> set[str]:
    """Collect every line that the owner wrote in the card."""
    return set(map(boxes.plainly_spaced, f"{words_in(card.item)}\n{notes_in(card)}".splitlines())) - {""}


def has_dismissal(item: Item) -> bool:
    return bool(boxes.marked(item.opening, DISMISS))


def seal_approved(card: Card) -> str:
    """Give the seal that a tick or a move of this file was for, or nothing if it came before this payload."""
    ticked = boxes.marked(card.item.opening, APPROVE)
    is_for_this = _tag(card) in card.path and all(card.seal in box.label.lower() for box in ticked)
    is_for_this = is_for_this and not has_dismissal(card.item)
    return card.seal if is_for_this else ""


def _tag(card: Card) -> str:
    return f" (ready {card.seal[:4]})"


def _loom_part(body: str) -> str:
    owners = (found.start() for found in SECTION.finditer(body) if title_of(found[0]) in (WORDS, NOTES))
    return body[: next(owners, None)]


def _lines_of(body: str) -> list[str]:
    return with_plain_headings(_loom_part(body)).splitlines()


def _is_looms(line: str) -> bool:
    box = boxes.box_in(line)
    return bool(OWN_LABEL.fullmatch(box.label) if box else SECTION.match(line) or DATA.match(line))


def _under(item: Item, heading: str) -> str:
    texts = (text for title, text in item.sections if title == heading)
    return ANY_HINT.sub("", "".join(texts)).replace("\r\n", "\n")


def _bare(line: str) -> str:
    """Strip a line of its tick, its bullet and an editor's spacing."""
    if (box := boxes.box_in(line)) and (box.says(APPROVE) or box.says(DISMISS)):
        return box.label.lower()
    return re.sub(r"^(?:[-*+]|\d+[.)]) ", "", boxes.plainly_spaced(trimmed(line)))


def _digest(body: str) -> str:
    return id_for(re.sub(r"(?m)^[-*+] \[.*?\]", "", trimmed(_loom_part(body))).split())


def _quoted(text: str) -> str:
    return markdown.quoted("\n".join(markdown.literal(UNPRINTABLE.sub(" ", line)) for line in text.splitlines()))


def _readable(card: Card) -> str:
    facts = card.facts
    lines = [f"{card.signal['type']} from {card.signal['source']}".replace("_", " ")]
    for key in (key for key in (*LISTED, *LISTED_TOO) if facts.get(key)):
        value = ", ".join(map(str, facts[key])) if isinstance(facts[key], list) else str(facts[key])
        lines.append(f"{key.removesuffix('_name').capitalize()}: {one_line(value, 300)}")
    text = str(next(filter(None, map(facts.get, ("body", "text", "description", "summary"))), ""))
    excerpt = _quoted(f"{text[:LONGEST_EXCERPT]}…" if len(text) > LONGEST_EXCERPT else text)
    listed = "".join(f"- {markdown.literal(UNPRINTABLE.sub(' ', line))}\n" for line in lines)
    return f"{listed}\n{excerpt}" if excerpt else listed


def _data(card: Card) -> str:
    kept = {name: getattr(card, name) for name in KEPT} | {
        name: value for name in KEPT_LATER if (value := getattr(card, name))
    }
    return f"> [!info]- All of it, as Loom keeps it\n> ```json\n> {as_stored(kept)}\n> ```\n"


def as_stored(value: object) -> str:
    """Write JSON whose strings are no markup, even to a reader that overlooks the fence."""
    return STRING.sub(lambda found: found[0].translate(ESCAPES), json.dumps(value, default=str))
