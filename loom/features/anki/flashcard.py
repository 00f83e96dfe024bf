"""Read and write a card in a note: a heading that asks, the answer, and a line with the quote and the card's id."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from loom.changes.citation import Citation, as_markdown
from loom.changes.evidence import Support, supports_in
from loom.core.errors import Refused
from loom.vault import markdown
from loom.vault.authorship import inert
from loom.vault.names import fold, id_for
from loom.vault.note import Note

BLOCK_ID = re.compile(r"\^([a-z][0-9a-z]{9})\b")
SLOTS = {"<": "\1", "!": "\2", "%": "\3"}
SPARED = re.compile(r"<(?!%)|!(?=\[)|(?<!<)%(?=%)")  # Templater runs `<%` even in code
# A fence at the margin that no plugin draws, or a span that no table could cut.
PLAIN_CODE = re.compile(r"```(?!dataview|mermaid)[a-z+#]*\n|`(?!``)[^|\n]*\Z")
MAY_NOT_BE_CODE = re.compile(r"[$`<\0]|\\ |\]\(")  # math, a stray or escaped tick, a tag or a link could swallow one


class Flashcard(NamedTuple):
    id: str
    question: str
    answer: str
    support: Support | None
    start: int
    end: int  # of its quote's line, so that what the owner adds below is left alone

    @property
    def wording(self) -> str:
        return id_for(self.question, self.answer)

    @property
    def fact(self) -> str:
        """A digest that is the same for a card that only words the question differently."""
        return id_for(_plain(self.answer), self.support and _plain(self.support.quote))


def id_of(question: str) -> str:
    return id_for("card", _plain(question))


def _plain(text: str) -> str:
    return " ".join(fold(text).replace("’", "'").split()).rstrip("?.？。 ")


def cards_in(note: Note) -> Iterator[Flashcard]:
    # No-break spaces come with pasted text. The offsets stay the same.
    note = Note.from_text(note.path, re.sub("[\xa0\u202f]", " ", note.text))
    shown, supports = markdown.blank(note.text, "comment"), list(supports_in(note, anywhere=True))
    headings = [each for each in markdown.headings(note.text, note.front.body_start) if each.level <= 2]
    for heading, end in zip(headings, [*(each.start for each in headings[1:]), len(shown)], strict=False):
        if heading.level == 1:
            continue
        question = " ".join(shown[heading.start : heading.end].split()[1:])
        support = next((each for each in supports if heading.end < each.mark[0] < end + 1), None)
        answer_end = note.text.rfind("\n", 0, support.mark[0]) if support else end
        line_end = min(end, answer_end + 1 + len(note.text[answer_end + 1 : end].partition("\n")[0].rstrip("\r")))
        block_id = BLOCK_ID.search(note.text, support.mark[0], line_end) if support else None
        answer = "\n".join(line.rstrip() for line in shown[heading.end : answer_end].split("\n")).strip()
        question, answer = (unicodedata.normalize("NFC", text) for text in (question, answer))
        yield Flashcard(
            block_id[1] if block_id else id_of(question), question, answer, support, heading.start, line_end
        )


def compose_card(question: str, answer: str, cited: Citation, id: str = "") -> tuple[Flashcard, str]:
    """Turn a model's question and answer into a card, and into its text for a note."""
    question, answer = _harmless(" ".join(question.split())), _harmless("\n".join(answer.strip().splitlines()))
    text = f"## {question}\n\n{answer}\n\n{as_markdown([cited]).rstrip()} ^{id or id_of(question)}"
    card, *others = cards_in(Note.from_text("", text))
    if others or card.end != len(text) or not card.support or markdown.ends_in_open_fence(answer):
        raise Refused("An answer cannot hold a heading, a quote's line or an unclosed code block.")
    return card, text


def _harmless(text: str) -> str:
    """Make a model's text inert, and escape a `<vector>`, which Obsidian would take for a tag and hide."""
    text = re.sub("[\0-\3]", "", text)
    prose = markdown.without_math(markdown.blank(text, "fence", "span"))
    text = re.sub(r"\\*<(?=[^\s%])", lambda found: "\0" if prose[found.end() - 1] == "<" else found[0], text)
    text = inert(_code_set_aside(text))
    return text.translate({0: r"\<", **{ord(slot): mark for mark, slot in SLOTS.items()}})


def _code_set_aside(text: str) -> str:
    """Shield what is surely code from `inert`, which would put a space into `<div id=…>` and `vec![1]`."""
    code = list(markdown.spans(text, "fence", "span"))
    if not code or MAY_NOT_BE_CODE.search(markdown.blanked(text, code)):
        return text
    for start, end in code:
        if PLAIN_CODE.match(text, start, end):
            spared = SPARED.sub(lambda found: SLOTS[found[0]], text[start:end])
            text = text[:start] + spared + text[end:]
    return text
