"""Quote the owner's sentences on a page: the words that a reader sees, with no link or markup."""

import re
from collections.abc import Iterator

from loom.changes.evidence import overlaps
from loom.features.garden.survey import Survey
from loom.vault import markdown
from loom.vault.authorship import loom_spans
from loom.vault.links import LINK
from loom.vault.note import Note
from loom.vault.sentences import sentence_spans
from loom.vault.superscripts import without_script_tags

LONGEST = 320
BULLET = r"(?:[-*+]|\d+[.)])[ \t]+"
# A paragraph or a list item, with the lines that it is wrapped onto.
BLOCK = re.compile(
    rf"^(?P<mark>[ \t>]*+(?:{BULLET})?+)(?![#|<!]|\[[!^]|\[.\] |[-=*_]{{3}}|\$\$)"
    rf"(?P<words>\S.*(?:\n(?![\s>#|!]|{BULLET}|\$\$|\*\*|`{{3}}|~{{3}})[^A-Z\n].*)*)",
    re.MULTILINE,
)
EMPHASIS = re.compile(r"(\*{1,3}|==|~~|`|(?<!\w)_{1,2})(?=\S)(.+?)(?<=\S)\1")
EMPHASIS_SIGN = re.compile(r"[*=~`_]")  # far quicker to look for


def blocks_of(survey: Survey, note: Note) -> Iterator[tuple[str, str]]:
    """Give each paragraph and list item: the bullet or quote mark before it, and its Markdown on one line."""
    body = markdown.blank(note.body, "fence", "comment")
    formulas = markdown.MATH.finditer(body) if "$$" in body else ()
    body = markdown.blanked(body, (found.span() for found in formulas if found[0].startswith("$$")))
    start, not_owners = note.front.body_start, None
    for found in BLOCK.finditer(body):
        if not_owners is None:
            not_owners = [*loom_spans(note), *survey.public.withheld_spans(note.text, note.path)]
        if not overlaps((start + found.start(), start + found.end()), not_owners):
            yield found["mark"].strip(), " ".join(found["words"][: LONGEST * 8].split())


def first_sentence(text: str) -> str | None:
    """Give the first sentence, or None if it is too long or only leads up to a list or a formula."""
    shown = as_read(text)
    prose = markdown.MATH.sub(lambda formula: "$" * len(formula[0]), shown)  # a stop in a formula ends nothing
    ends = (end for _, end in sentence_spans(prose, cautious=True))
    # A name can end in a mark, as "Yahoo!" does.
    sentence = shown[: next((end for end in ends if not shown[end:].lstrip()[:1].islower()), None)]
    return sentence if len(sentence) <= LONGEST and not sentence.endswith((":", ",")) else None


def as_read(text: str) -> str:
    text = re.sub(r"<br ?/?>|</?su[pb]>", " ", without_script_tags(text))
    text = re.sub(r"\[\^[^\]]+\]|\s\^[\w-]+$|</?[a-z]+>", "", text)
    text = re.sub(rf"(!)?(?:{LINK.pattern})", _label, text)
    return "".join(part if is_math else _without_emphasis(part) for part, is_math in _parts(text)).strip()


def _without_emphasis(text: str) -> str:
    return EMPHASIS.sub(r"\2", EMPHASIS.sub(r"\2", text)) if EMPHASIS_SIGN.search(text) else text


def quotable(sentence: str) -> str:
    """Escape a sentence, except for its formulas."""
    pieces = [part if is_math else markdown.literal(f".{part}.")[1:-1] for part, is_math in _parts(sentence)]
    return f"“{''.join(pieces)}”"


def _parts(text: str) -> Iterator[tuple[str, bool]]:
    position = 0
    for formula in markdown.MATH.finditer(text) if "$" in text else ():
        if "%%" not in formula[0] and "[[" not in formula[0]:
            yield from [(text[position : formula.start()], False), (formula[0], True)]
            position = formula.end()
    yield text[position:], False


def _label(link: re.Match[str]) -> str:
    if link[1]:
        return ""
    return link["wiki"].partition("|")[2] or link["wiki"].rpartition("/")[2] if link["wiki"] else link["label"]
