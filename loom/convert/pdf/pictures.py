"""Find a page's figures, and tell whether the page is a scan."""

import io
import re
from contextlib import suppress
from typing import Any

from loom.convert.formats import Figure

STAMP_LENGTH = 200  # a scanner app or a court adds about this much real text to a scan
SMALLEST_FIGURE = 100  # points; below it a picture is a logo or a bullet
CAPTION = re.compile(r"^(?:Figure|Fig\.|Abbildung|Abb\.|Figura) ?\d+[.:].*", re.MULTILINE)


def _pictures(page: Any) -> list[tuple[Any, float, float]]:
    from pypdfium2 import raw

    placed = ((picture, picture.get_bounds()) for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return [(picture, right - left, top - bottom) for picture, (left, bottom, right, top) in placed]


def is_scan(page: Any, text: str) -> bool:
    if not text:
        return next(page.get_objects(), None) is not None
    covered = sum(width * height for _, width, height in _pictures(page))
    return len(text) < STAMP_LENGTH and covered * 2 > page.get_width() * page.get_height()


def figures_of(page: Any, number: int, text: str) -> list[Figure]:
    from pypdfium2 import PdfiumError

    whole = page.get_width() * page.get_height() * 0.8  # a background, or a scan that has a text layer already
    pictures = [
        each for each, wide, high in _pictures(page) if min(wide, high) >= SMALLEST_FIGURE and wide * high < whole
    ]
    captions = CAPTION.findall(text)
    figures = []
    for at, picture in enumerate(pictures):
        with suppress(PdfiumError):  # one odd picture must not cost the text
            picture.get_bitmap(render=True).to_pil().save(saved := io.BytesIO(), "PNG")
            caption = captions[at] if len(captions) == len(pictures) else ""
            figures.append(Figure(f"{number}-{at + 1}.png", saved.getvalue(), caption))
    return figures
