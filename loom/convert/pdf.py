"""Read a PDF page by page with PDFium, since markitdown gives no page breaks. This runs in the child process."""

import io
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from loom.convert import ocr
from loom.convert.formats import Extracted, Figure, Unreadable

STAMP_LENGTH = 200  # a scanner app or a court adds about this much real text to a scan
SMALLEST_FIGURE = 100  # points; below it a picture is a logo or a bullet
MOST_FIGURES = 100
CAPTION = re.compile(r"^(?:Figure|Fig\.|Abbildung|Abb\.|Figura) ?\d+[.:].*", re.MULTILINE)


def read_pdf(data: bytes) -> tuple[Extracted, list[int]]:
    """Read each page's text and figures, and list the numbers of the pages that are scans."""
    pages: list[str] = []
    figures: list[Figure] = []
    scans = []
    with _opened(data) as document:
        for number, page in enumerate(document, 1):
            # PDFium puts a mark of its own where a hyphen split a word at the end of a line.
            text = re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_range()).replace("\r\n", "\n").strip()
            if _is_scan(page, text):
                scans.append(number)
            elif len(figures) < MOST_FIGURES:
                new = [each for each in _figures(page, number, text) if all(each.data != old.data for old in figures)]
                figures += new
                text += "".join(f"\n\n![](figure:{figure.name})" for figure in new)
            pages.append(text)
            page.close()
    return Extracted("", figures, pages=pages), scans


def read_scans(data: bytes, numbers: Sequence[int], seconds: float) -> dict[int, str]:
    """Read by OCR as many of these pages as there is time for."""
    deadline, texts = time.monotonic() + seconds, {}
    with _opened(data) as document:
        for number in numbers:
            page = document[number - 1]
            texts[number] = ocr.text_in(page.render(scale=ocr.LONGEST_SIDE / max(page.get_size())).to_pil())
            if time.monotonic() > deadline:
                break
    return texts


def single_pages(data: bytes, numbers: Sequence[int]) -> dict[int, bytes]:
    from pypdfium2 import PdfDocument

    pages = {}
    with _opened(data) as document:
        for number in numbers:
            with PdfDocument.new() as single:
                single.import_pages(document, [number - 1])
                single.save(saved := io.BytesIO())
            pages[number] = saved.getvalue()
    return pages


def _opened(data: bytes) -> Any:
    from pypdfium2 import PdfDocument, PdfiumError, raw

    try:
        return PdfDocument(data)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("It is encrypted with a password. Save a copy that has none.") from None
        raise Unreadable("It is damaged or cut short, or it is not a PDF. Get a new copy.") from None


def _pictures(page: Any) -> list[tuple[Any, float, float]]:
    from pypdfium2 import raw

    placed = ((picture, picture.get_bounds()) for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return [(picture, right - left, top - bottom) for picture, (left, bottom, right, top) in placed]


def _is_scan(page: Any, text: str) -> bool:
    if not text:
        return next(page.get_objects(), None) is not None
    covered = sum(width * height for _, width, height in _pictures(page))
    return len(text) < STAMP_LENGTH and covered * 2 > page.get_width() * page.get_height()


def _figures(page: Any, number: int, text: str) -> list[Figure]:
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
