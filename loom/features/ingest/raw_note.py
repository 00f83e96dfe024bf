"""Write the raw note: a source's text, made unable to do anything in the vault, with a link to its file."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from urllib.parse import quote

from loom.changes.citation import page_link
from loom.convert import formats
from loom.convert.formats import ChatTurn, Extracted, Facts, Figure
from loom.core.redact import Redactor
from loom.index.index import Index
from loom.vault import markdown
from loom.vault.authorship import ORIGINAL, callout, inert
from loom.vault.links import EXTERNAL, LINK, Link, find_links, wikilink
from loom.vault.names import digest, one_line
from loom.vault.note import Note
from loom.vault.properties import BLOCK, MAX_BLOCK, Splice
from loom.vault.shown_text import as_shown
from loom.vault.timestamps import as_local

PROBLEM = "problem"
TEXT_HASH = "text-hash"  # beside a problem. It tells a second try whether the owner has written in the note
MEMBERS = "## Files in it\n"
MOST_AUTHORS = 50
EARLIEST_YEAR = 1601  # which Windows writes for no date
MAX_CHARACTERS = 2_000_000
TOO_LONG = f"Only its first {MAX_CHARACTERS:,} characters are kept here. Split the file to have the rest searched."
FIGURE = re.compile(r"!\[((?:\\.|[^\[\]\\\n]|\[[^\[\]\n]*+\])*+)\]\(figure:([^\s()\[]++)\)")
PLACE = re.compile("\ue000(\\d+)\ue001")  # holds a figure's place while the text around it is made harmless
WARNING = re.compile(r"\A> \[!warning\].*\n(?:>.*\n)*")
LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
UNSEEN = re.compile(
    "[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)
LIGATURE = re.compile("[\ufb00-\ufb06]")
FENCE = re.compile(
    r"^([ \t>]*+(?:(?:[-*+]|\d+[.)])[ \t]++[ \t>]*+)*+(?:`{3,}+(?=[^`\n]*+$)|~{3,}+))[ \t]*+(.+)$", re.MULTILINE
)
# Any other word after a fence may be a plugin's, which would run the block.
PLAIN_LANGUAGES = "bash c cpp css diff go html java javascript js json latex python ruby rust sh sql ts xml yaml"
TASK = re.compile(r"^((?:[ \t>]*+(?:[-*+]|\d{1,9}[.)])[ \t]++)++)\[([^\]\n])\](?=[ \t]|$)", re.MULTILINE)
# The start of a wikilink, a tag, a link definition, a Dataview field, or a word like <file> that would vanish as HTML.
ACTIVE = re.compile(
    r"\[(?=\[)|(?<=\[)\[|(?<=:):(?=[ \t*])|(?<!\S)#(?=\d*+[^\s\d#!-,.:-@])"
    r"|^(?:[ \t>]|[-*+][ \t]|\d++[.)][ \t])*+\[(?=(?!\^)(?:\\.|[^\]\\\n])++\]:)"
    r"|<(?!/?(?:b|i|u|s|em|strong|br|sub|sup|mark|kbd)/?>)(?=/?[a-z][\w-]*+/?>)",
    re.MULTILINE | re.IGNORECASE,
)


def within_limit(extracted: Extracted) -> Extracted:
    left, pages = MAX_CHARACTERS - len(extracted.text), []
    for page in extracted.pages:
        if left > 0:
            pages.append(page[:left])
        left -= len(page)
    turns = []
    for turn in extracted.turns:
        if left > 0:
            turns.append(turn._replace(text=turn.text[:left]))
        left -= len(turn.text)
    if left >= 0:
        return extracted
    text = extracted.text[:MAX_CHARACTERS]
    text = text.rpartition("\n")[0] or text
    return extracted._replace(
        text=text, pages=pages, turns=turns, problem=formats.joined([extracted.problem, TOO_LONG])
    )


class Writer:
    """Turns what a converter found into a body. `store` keeps a figure and gives its path."""

    def __init__(self, original: str, secrets: tuple[str, ...], store: Callable[[Figure, int], str]) -> None:
        self._original, self._secrets, self._store = original, secrets, store
        self._stored: dict[str, str] = {}

    def body(self, extracted: Extracted) -> str:
        figures = {figure.name: figure for figure in extracted.figures}
        is_shown = formats.format_of(self._original) in (formats.IMAGE, formats.AUDIO)
        parts = [
            f"> [!warning] Not fully read\n> {self.line(extracted.problem, 600)}" if extracted.problem else "",
            _embed(self._original) if is_shown else "",
            self._text(extracted.text, figures),
        ]
        for number, page in enumerate(extracted.pages, 1):
            link = page_link(f"{self._original}#page={number}", f"Open page {number}")
            parts += [f"## Page {number}\n{link}", _without_headings(self._text(page, figures))]
        parts += self._conversation(extracted.turns)
        return "\n\n".join(filter(None, parts)) + "\n"

    def properties(self, facts: Facts) -> dict[str, object]:
        address = quote(tidied(facts.url, self._secrets).strip(), safe="%/:?#@!$&'()*+,;=", errors="replace")
        return {
            "title": self.line(facts.title) or None,
            "author": [*filter(None, map(self.line, facts.authors[:MOST_AUTHORS]))] or None,
            "date": local_day(facts.date),
            "url": address if address.lower().startswith(("http://", "https://")) else None,
            "doi": self.line(facts.doi) or None,
        }

    def _conversation(self, turns: Sequence[ChatTurn]) -> list[str]:
        """Write a model's turns in Loom's callout, which is never evidence. Each day gets a heading."""
        parts, last_day = [], None
        for turn in turns:
            if (day := local_day(turn.time)) and day != last_day:
                parts.append(f"## {day}")
                last_day = day
            text = _without_headings(self._text(turn.text, {}))
            parts.append(callout(turn.speaker, text).rstrip() if turn.by_model else f"**{turn.speaker}:**\n{text}")
        return parts

    def line(self, text: str, limit: int = 300) -> str:
        return harmless(one_line(tidied(text, self._secrets), limit).replace("```", "").replace("~~~", ""))

    def _text(self, text: str, figures: Mapping[str, Figure]) -> str:
        text = re.sub("[\ue000\ue001]", "", tidied(text, self._secrets))
        if block := BLOCK.match(text):  # the file's own properties are shown, and are not this note's
            text = markdown.fenced(block[1], "yaml") + text[block.end() :]
        wanted: list[Figure] = []

        def hold_place(found: re.Match[str]) -> str:
            if found[2] not in figures:
                return found[1]
            wanted.append(figures[found[2]]._replace(caption=figures[found[2]].caption or found[1]))
            return f"\ue000{len(wanted) - 1}\ue001"

        text = harmless(re.sub(r"\[(\ue000\d+\ue001)\]\([^\s()]*\)", r"\1", FIGURE.sub(hold_place, text)))
        lines = (self._with_figures(line, wanted) if "\ue000" in line else line for line in text.split("\n"))
        return _with_fences_closed("\n".join(lines).strip("\n").rstrip())

    def _with_figures(self, line: str, wanted: Sequence[Figure]) -> str:
        """Put the figures into a line. In a table or a sentence, a figure's words stay on that line."""
        stands_alone = not PLACE.sub("", line).strip()

        def shown(place: re.Match[str]) -> str:
            figure = wanted[int(place[1])]
            if figure.name not in self._stored:
                self._stored[figure.name] = self._store(figure, len(self._stored) + 1)
            picture, caption = _embed(self._stored[figure.name]), self.line(figure.caption, 1000)
            caption = f"*{caption}*" if caption and "*" not in caption and "`" not in caption else caption
            if stands_alone:
                read = _without_headings(self._text(figure.text, {}))
                return f"{picture}\n{caption}".rstrip() + (f"\n\n{read}" if read else "") + "\n"
            return " ".join(filter(None, [picture, caption, self.line(figure.text, 2000)])).replace("|", r"\|")

        return PLACE.sub(shown, line.strip() if stands_alone else line).rstrip()


def stated_facts(extracted: Extracted) -> Facts:
    """Give a source's facts. A Markdown file has them as its properties."""
    if any(extracted.facts) or not extracted.text.startswith("---"):
        return extracted.facts
    note = Note.from_text("", extracted.text[: 4 * MAX_BLOCK])
    authors = [as_shown(name) for name in note.get_list("author") or note.get_list("authors")]
    day, address = note.get("date") or note.get("published"), note.get("url") or note.get("source")
    return Facts(note.get("title"), authors, day, address, note.get("doi"))


def local_day(moment: str) -> date | str | None:
    """Give the day of an ISO time on this machine's clock. A year or a month alone stays as it is."""
    if re.fullmatch(r"[12]\d{3}(-\d\d)?", moment):
        return moment
    with suppress(ValueError, OverflowError, OSError):
        found = datetime.fromisoformat(moment)
        if found.year > EARLIEST_YEAR:
            return date.fromisoformat(as_local(found.isoformat())[:10])
    return None


def _embed(path: str) -> str:
    return f"!{link(path)}"


def link(path: str) -> str:
    """Link by full path and with no label, which an embed would take for a size."""
    return wikilink(path, path)


def original_link(note: Note) -> Link | None:
    return next(find_links(note.get(ORIGINAL)), None)


def original_of(index: Index, note: Note) -> str | None:
    """Find a raw note's original, also after a move that left the link behind."""
    found = original_link(note)
    return next(iter(index.leads_to(found.target, note.path)), None) if found else None


def trouble(problem: str | None, body: str) -> dict[str, str | None]:
    return {PROBLEM: problem, TEXT_HASH: digest(body.encode()) if problem else None}


def retried(note: Note, body: str, problem: str | None) -> Note:
    """Update a note after a second try. What the owner wrote in it stays, and so does a fuller first text."""
    old = note.body.replace("\r\n", "\n")
    is_untouched = note.get(TEXT_HASH) == digest(old.encode())
    if problem and (not is_untouched or len(WARNING.sub("", body)) < len(WARNING.sub("", old))):
        return note
    if is_untouched:
        note = note.spliced(Splice(note.front.body_start, len(note.text), body))
    else:
        warning = WARNING.match(note.body)
        if warning and warning[0].endswith(f"> {note.get(PROBLEM)}\n") and warning[0].count("\n") == 2:
            note = note.spliced(Splice(note.front.body_start, note.front.body_start + warning.end(), ""))
        note = note.appended(body)
    for key, value in trouble(problem, body).items():
        note = note.with_property(key, value) if value or note.get(key) else note
    return note


def tidied(text: str, secrets: tuple[str, ...]) -> str:
    """Normalize line ends and letters, and mask each secret, even one that a converter has escaped."""
    text = LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), UNSEEN.sub("", LINE_END.sub("\n", text)))
    escaped = (re.sub(marks, r"\\\g<0>", secret) for secret in secrets for marks in (r"\*", r"[*_]", r"\|"))
    return Redactor([*secrets, *escaped])(unicodedata.normalize("NFC", text))


def harmless(text: str) -> str:
    text = re.sub(r"\[(?=!loom\])", "[ ", inert(_escaped(_without_local_links(text))), flags=re.I)
    text = FENCE.sub(lambda found: found[1] + (found[2] if found[2] in PLAIN_LANGUAGES.split() else "text"), text)
    return re.sub(r"(?<!`)(`+ *)(?==)", "\\1\u2060", text)  # Dataview runs code that starts with =


def _without_headings(text: str) -> str:
    """Turn headings into bold text, so that a PDF page's own heading is the nearest one above its words."""
    for heading in reversed(markdown.headings(text)):
        text = f"{text[: heading.start]}**{heading.text}**{text[heading.end :]}"
    return text


def _with_fences_closed(text: str) -> str:
    """Close an open code fence, which would swallow all that follows it."""
    start, end = max(markdown.spans(f"{text}\n\n.", "fence"), default=(0, 0))
    opening = re.search(r"`{3,}|~{3,}", text[start:]) if end > len(text) + 2 else None
    if not opening:
        return text
    line = text[text.rfind("\n", 0, start + opening.start()) + 1 : start + opening.start()]
    indent = re.sub(r"[^\t>]", " ", line)  # in a list, a fence at the margin would open another block
    return f"{text}\n{indent}{opening[0]}"


def _without_local_links(text: str) -> str:
    """Turn remote pictures into links, and drop local links, which would point at the owner's notes."""
    code = markdown.blank(text, "fence", "span")
    parts, position = [], 0
    for found in LINK.finditer(text):
        if found["wiki"] or code[found.start()] == " ":
            continue
        is_image, label = text[found.start() - 1 : found.start()] == "!", _without_local_links(found["label"])
        address = found["angled"] or found["plain"]
        parts.append(text[position : found.start() - 1 if is_image else found.start()])
        if EXTERNAL.match(address) and address.lower().startswith(("http://", "https://", "mailto:")):
            words = LINK.sub(lambda inner: inner["label"] or "", label).strip()
            parts.append(f"[{words or 'image'}]({address.replace(' ', '%20')})")
        else:
            parts.append(label)
        position = found.end()
    return "".join([*parts, text[position:]])


def _escaped(text: str) -> str:
    code = markdown.blank(text, "fence", "span")

    def escape(found: re.Match[str]) -> str:
        at = found.end() - 1
        return found[0] if code[at] == " " or text[at - 1 : at] == "\\" else f"{found[0][:-1]}\\{found[0][-1]}"

    def drawn(task: re.Match[str]) -> str:
        if code[task.start(2) - 1] == " ":
            return task[0]
        return task[1] + {" ": "☐", "x": "☒", "X": "☒"}.get(task[2], f"\\[{task[2]}]")

    text = TASK.sub(drawn, text)  # a task would stand among the owner's own
    code = markdown.blank(text, "fence", "span")
    return ACTIVE.sub(escape, text)
