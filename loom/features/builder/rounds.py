"""Read the builder's questions and what the owner typed under them, as editors and formatters leave a note."""

import re
from typing import NamedTuple

from loom.bus.item import FAILURE, Item

QUESTION, REPLY, SKIPPED, CLOSED = "Question for you", "Your reply", "Skipped", "Closed"
CONFIRMED, DECLINED = "Confirmed", "Declined"  # a passage that was put to the owner
_SPACE = r"(?:[^\S\n]|[\u200b\u2060\ufeff])"
CALLOUT = re.compile(
    rf"^(?:{_SPACE}|>)*+[*_]*+\\?\[{_SPACE}*\\?!{_SPACE}*question{_SPACE}*\\?\][*_]*+[+-]?",
    re.MULTILINE | re.IGNORECASE,
)
HOW_TO_ANSWER = re.compile(r"Type\s+your\s+answer\s+at[^`]{1,100}`[^`]{1,100}`\.?", re.IGNORECASE)
QUOTE_MARKS = re.compile(rf"^{_SPACE}*>{_SPACE}?", re.MULTILINE)
QUOTE_BLOCK = re.compile(rf".*\n?(?:{_SPACE}*>.*\n?)*")
# The last line that Loom writes in a section after a question, with whatever a formatter has wrapped onto the next.
LOOMS_END = re.compile(
    r"(?:Stored\s+in|^[*_]{2}Proof[^\[>]{1,200}?now\s+finds)\s[^\]]*\]+(?:\([^)]*\))?\.|You\s+said\s+(?:yes|no)\."
    r"|^[*_]{2}(?:Change|Proof).*|^[ \t]*>.*",
    re.MULTILINE,
)
# Only while no "but" or figure follows: "Not sure, but I think in May" answers.
NO_ANSWER = re.compile(
    r"[\s?.…!-]*\Z|\W*(?:skip|later|tbd|todo)\W*\Z|\W*(?:sorry,? )?(?:i(?:['’]m| am| have|['’]ll| will)? )?"
    r"(?:(?:do ?n[o'’]?t|can ?n?[o'’]?t) (?:know|remember|recall)|no (?:idea|clue)|not sure|dunno|idk"
    r"|(?:will )?(?:check|find out|look it up)(?= later|\W*\Z))\b(?:(?!\b(?:but|maybe|probably|think)\b)\D)*\Z",
    re.IGNORECASE,
)


class Round(NamedTuple):
    """One question to the owner, and their reply."""

    number: int  # from 1
    question: str
    above: str  # the text above the question, with the Skip box
    reply: str
    next_stage: str  # the title of the section that follows, if any


def question_in(item: Item) -> str:
    """Give the builder's latest question, or else the complaint's own words."""
    return next((this_round.question for this_round in reversed(rounds_of(item))), "") or item.text


def gives_no_answer(reply: str) -> bool:
    """Whether the owner only says that they do not know."""
    return bool(NO_ANSWER.match(reply))


def stage_of(item: Item) -> str:
    """Name the last thing that happened between the builder and the owner."""
    return next((title for title, _ in reversed(item.sections) if title != FAILURE), "")


def rounds_of(item: Item) -> list[Round]:
    """List each question with its reply. Words below Loom's later sections continue the reply above them."""
    rounds: list[Round] = []
    for title, written in item.sections:
        text = written.replace("\r\n", "\n")
        if title == QUESTION:
            rounds.append(Round(len(rounds) + 1, *_parts(item, text), ""))
        elif rounds and title in (REPLY, CONFIRMED, DECLINED, CLOSED):
            ends = [found.end() for found in LOOMS_END.finditer(text)]
            reply = _continued(rounds[-1].reply, text[ends[-1] :].strip() if ends else "")
            rounds[-1] = rounds[-1]._replace(reply=reply, next_stage=rounds[-1].next_stage or title)
    return rounds


def open_round(item: Item) -> Round | None:
    """Find the question that waits for the owner."""
    return rounds_of(item)[-1] if stage_of(item) == QUESTION else None


def _parts(item: Item, text: str) -> tuple[str, str, str]:
    """Split a section into the question, what stands above it, and the reply."""
    callout, how = CALLOUT.search(text), HOW_TO_ANSWER.search(text)
    if not callout:  # the owner typed over it, or an editor dropped its mark
        above, below = (text[: how.end()], text[how.end() :]) if how else (text, "")
        return item.note.get("asked"), above, below[_asked_end(item, below) :].strip()
    # Enter at the end of the question makes Obsidian continue the quote.
    below = QUOTE_BLOCK.sub(lambda quote: QUOTE_MARKS.sub("", quote[0]), text[callout.end() :], count=1)
    end = _asked_end(item, below) or len(below.partition("\n")[0])
    between = text[how.end() : callout.start()].strip(" \t\n>") if how else ""
    return " ".join(below[:end].split()), text[: callout.start()], _continued(between, below[end:].strip())


def _asked_end(item: Item, text: str) -> int:
    """Find where Loom's question ends, if the text starts with one. Its spacing, case and marks may have changed."""
    ends = [0]
    for asked in (item.note.get("asked"), *item.note.get_list("asked_before")):
        words = re.findall(r"[^\W_]+", asked)
        marks = len("".join(re.split(r"[^\W_]+", asked)[-1].split()).replace("…", "..."))
        pattern = r"[\W_]*+" + r"[\W_]*+".join(words) + rf"(?![^\W_])(?:{_SPACE}?\\?(?:[^\w\s]|_)){{0,{marks}}}"
        if words and (found := re.match(pattern, text, re.IGNORECASE)):
            ends.append(found.end())
    return max(ends)


def _continued(first: str, more: str) -> str:
    if not first or not more:
        return first or more
    return f"{first}\n{more}" if first[-1] in ".!?" else f"{first} {more}"
