"""Write the small pieces of Markdown that every reader needs."""

import mimetypes
import re

from loom.convert import formats, looks
from loom.convert.formats import Figure
from loom.core.wording import fence_for

BLOCK_START = re.compile(r"(?m)^[ \t]*(?=#+ |>|```|~~~|[-=]{3,}\s*$)")
ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ["M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"],
        strict=True,
    )
)


def escaped(text: str) -> str:
    """Keep 2 * 3 * 4 from turning italic. Little else is escaped, since a quote has to match the text."""
    return text.replace("*", r"\*")


def as_prose(paragraph: str) -> str:
    """Keep a paragraph's line from being taken for a heading, a quotation or code."""
    return BLOCK_START.sub(r"\\", paragraph)


def link(words: str, address: str) -> str:
    if not words.strip() or words.strip() == address:
        return words
    address = address.translate({32: "%20", 40: "%28", 41: "%29"})
    return looks.around("[", words.replace("\n", " "), f"]({address})")


def box(is_ticked: bool) -> str:
    """Draw a check box. A Markdown task would count as the owner's own."""
    return "☒ " if is_ticked else "☐ "


def code_block(code: str, language: str = "") -> str:
    fence = fence_for(code)
    return f"{fence}{language}\n{code.strip(chr(10))}\n{fence}"


def label(number: int, kind: str) -> str:
    """Write an item's number in one of HTML's five kinds: 1, a, A, i or I."""
    if kind not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return f"{number}."
    letters = ""
    if kind in "aA":
        while number:
            number, place = divmod(number - 1, 26)
            letters = chr(ord("A") + place) + letters
    for value, sign in ROMAN:
        count, number = divmod(number, value)
        letters += sign * count
    return f"{letters.lower() if kind.islower() else letters}."


def list_item(label: str, text: str) -> str:
    """Write an item. Markdown numbers only with digits, so any other label follows a bullet."""
    if not text.strip():
        return ""
    if re.fullmatch(r"\d{1,9}[.)]", label):
        return item(label, text, len(label) + 1)
    return item("-", f"{label} {text.strip()}".lstrip(), 2)


def item(marker: str, text: str, indent: int) -> str:
    return f"{marker} " + re.sub(r"\n(?=.)", "\n" + " " * indent, text.strip())


def picture(figures: list[Figure], media_type: str, data: bytes, caption: str) -> str:
    """Add a picture to the figures, and give its place in the text."""
    caption = " ".join(re.sub(r"[\[\]]", " ", caption).split())
    suffix = {"image/webp": ".webp", "image/jpg": ".jpg"}.get(media_type) or mimetypes.guess_extension(media_type)
    if suffix not in (*formats.PICTURES, ".tif", ".tiff"):
        return f"{caption} {looks.unread('a drawing')}".strip() if media_type.startswith("image/") else caption
    figure = next((each for each in figures if each.data == data), None)
    if not figure:
        figures.append(figure := Figure(f"{len(figures) + 1}{suffix}", data, caption))
    return f"![{caption}](figure:{figure.name})"
