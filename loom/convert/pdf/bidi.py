"""Put Arabic and Hebrew, which a page holds from left to right, into the order in which they are read."""

import re

LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{LETTERS}]")
LATIN = rf"[^\W\d_{LETTERS}]"
NUMBER = r"[$£€₪#]?\d+(?:[.,:/+\u066b\u066c-]\d+)*%?"
# These keep their direction inside a line that runs from right to left.
ISLAND = re.compile(rf"<su[bp]>.*?</su[bp]>|(?:{NUMBER})?{LATIN}(?:[^{LETTERS}()<]*(?:{LATIN}|\d))?|{NUMBER}|.", re.S)
PASSAGE = re.compile(rf"[{LETTERS}](?:(?:(?!{LATIN}).)*[{LETTERS}])?")
BRACKETED = re.compile(r"(?<!\S)[()](?=\S)|(?<=\S)[()](?![^\s.,:;،؛؟])")


def runs_leftward(text: str) -> bool:
    return not text.isascii() and len(RIGHT_TO_LEFT.findall(text)) > len(re.findall(LATIN, text))


def logical(visual: str) -> str:
    if not RIGHT_TO_LEFT.search(visual):
        return visual
    return _reversed(visual) if runs_leftward(visual) else PASSAGE.sub(lambda found: _reversed(found[0]), visual)


def _reversed(visual: str) -> str:
    text = "".join(reversed(ISLAND.findall(visual)))
    # Files differ on whether a mirrored bracket is named by its shape or its meaning, so its place decides.
    return BRACKETED.sub(lambda found: ")" if text[: found.start()][-1:].strip() else "(", text)
