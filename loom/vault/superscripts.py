"""Spell raised and lowered text in one way, whether a note has 10<sup>5</sup>, 10^5 or 10⁵."""

import re

from loom.core.patterns import compiled_on_use

RAISED, LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾", "₀₁₂₃₄₅₆₇₈₉₊₋₍₎"
PLAIN = "0123456789+-()"
TABLES = {"sup": str.maketrans(f"{PLAIN}−–", f"{RAISED}⁻⁻"), "sub": str.maketrans(f"{PLAIN}−–", f"{LOWERED}₋₋")}
TO_PLAIN = str.maketrans(RAISED + LOWERED, PLAIN * 2)
TAGGED = compiled_on_use(r"<(?P<tag>su[pb])>(?P<inner>[^<>\n]{1,24})</(?P=tag)>", re.IGNORECASE)
AFTER_CARET = compiled_on_use(r"\^(?<=\d\^)(?:([-−+]?\d++)(?![.,]\d)|\(([-−+]?\d+)\)|\{([-−+]?\d+)\})")
ORDINAL_ENDINGS = ("st", "nd", "rd", "th", "e", "er", "re", "ère", "ème")


def without_script_tags(text: str) -> str:
    """Give 10⁵, H₂O and 5th. What has no raised or lowered letters becomes x^(n) or a_(n+1)."""
    return TAGGED.sub(_untagged, text) if "</" in text else text


def with_plain_scripts(text: str) -> str:
    """Take out the tags, and raise a figure's exponent after a caret too."""
    if "^" in text:
        text = AFTER_CARET.sub(lambda found: found[found.lastindex or 0].translate(TABLES["sup"]), text)
    return without_script_tags(text)


def with_level_formulas(text: str) -> str:
    """Spell H₂O as people type it: H2O. The base of 1010₂ stays, or it would be one more digit."""
    if text.isascii():
        return text
    return re.sub(rf"(?<![\d{LOWERED}])[{LOWERED}]+", lambda found: found[0].translate(TO_PLAIN), text)


def _untagged(found: re.Match[str]) -> str:
    tag, inner, before = found["tag"].lower(), found["inner"], found.string[found.start() - 1 : found.start()]
    if not (shifted := inner.translate(TABLES[tag])).strip(RAISED + LOWERED):
        return shifted
    if tag == "sup" and before.isdecimal() and inner.lower() in ORDINAL_ENDINGS:
        return inner
    if tag == "sub" and before.isalpha() and inner.isalnum():
        return inner
    if not before.strip() and re.search(r"[^\W\d]{2}", inner):  # small print, which belongs to no word
        return inner
    return f"^({inner})" if tag == "sup" else f"_({inner})"
