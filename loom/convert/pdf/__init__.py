"""Read a PDF page by page from PDFium's characters. This runs in the child process.

The converters that write Markdown from a PDF put figures under wrong headings and join exponents to their base, so the
layout is worked out here.
"""

import io
import time
from collections.abc import Sequence
from typing import Any

from loom.convert import ocr
from loom.convert.formats import Extracted, Unreadable
from loom.convert.pdf.words import UNKNOWN


def read_pdf(data: bytes) -> tuple[Extracted, list[int]]:
    """Read each page's text and figures, and list the numbers of the pages that are scans."""
    from loom.convert.pdf import pages

    with opened(data) as document:
        return pages.read(document, data)


def read_scans(data: bytes, numbers: Sequence[int], seconds: float) -> dict[int, str]:
    """Read by OCR as many of these pages as there is time for."""
    deadline, texts = time.monotonic() + seconds, {}
    with opened(data) as document:
        for number in numbers:
            page = document[number - 1]
            texts[number] = ocr.text_in(page.render(scale=ocr.LONGEST_SIDE / max(page.get_size())).to_pil())
            if time.monotonic() > deadline:
                break
    return texts


def with_scan(text: str, scanned: str) -> str:
    """Join what was read from a page's picture to what the file holds for that page, such as a comment or a stamp."""
    if not scanned.strip():
        return text
    seen = "".join(scanned.split())
    blocks = (block for block in text.split("\n\n") if UNKNOWN not in block or block.startswith(">"))
    return "\n\n".join([scanned, *(block for block in blocks if "".join(block.split()) not in seen)])


def single_pages(data: bytes, numbers: Sequence[int]) -> dict[int, bytes]:
    from pypdfium2 import PdfDocument

    pages = {}
    with opened(data) as document:
        for number in numbers:
            with PdfDocument.new() as single:
                single.import_pages(document, [number - 1])
                single.save(saved := io.BytesIO())
            pages[number] = saved.getvalue()
    return pages


def opened(data: bytes) -> Any:
    from pypdfium2 import PdfDocument, PdfiumError, raw

    try:
        return PdfDocument(data)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("It is encrypted with a password. Save a copy that has none.") from None
        raise Unreadable("It is damaged or cut short, or it is not a PDF. Get a new copy.") from None
