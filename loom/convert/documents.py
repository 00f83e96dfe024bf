"""Read Word, PowerPoint, EPUB, HTML and plain text as Markdown. This runs in the child process."""

import base64
import io
import mimetypes
import re
import zipfile
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from loom.convert.formats import Extracted, Figure, Unreadable

if TYPE_CHECKING:
    from markitdown import DocumentConverter

INLINE_IMAGE = re.compile(r"!\[([^\]\n]*)\]\(data:([\w/+.-]+);base64,([\w+/=]+)[^)\n]*\)")
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")  # as in saved terminal output
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a new file that has a password
MAX_UNPACKED_BYTES = 500_000_000


def decoded(data: bytes, declared: str | None = None) -> str:
    from bs4.dammit import UnicodeDammit

    encodings = ["utf-8", declared or "windows-1252", "windows-1252"]
    text = (UnicodeDammit(data, user_encodings=encodings).unicode_markup or "").rstrip("\0")
    if text.count("\0") > 2 + len(text) // 100:  # an export or a log may have a stray one
        raise Unreadable("It holds binary data, or UTF-16 with no byte-order mark. Save it as UTF-8 text, or as a PDF.")
    return COLOUR_CODE.sub("", text.replace("\0", ""))


def read_text(data: bytes) -> Extracted:
    return Extracted(decoded(data))


def read_html(data: bytes) -> Extracted:
    from bs4.dammit import EncodingDetector
    from markitdown.converters import HtmlConverter

    declared = EncodingDetector.find_declared_encoding(data, is_html=True)
    # Browsers read Latin-1 as Windows-1252, and pages rely on that.
    text = decoded(data, None if declared in ("iso-8859-1", "latin1") else declared)
    return _converted(HtmlConverter(), text.encode())


def read_office(data: bytes) -> Extracted:
    from markitdown.converters import DocxConverter

    names = parts_of(data)
    if "ppt/presentation.xml" in names:
        slides = _converted(_slide_converter(), data)
        text = re.sub(r"(?m)^# ", "### ", slides.text)
        return slides._replace(text=re.sub(r"(?m)^<!-- Slide number: (\d+) -->$", r"## Slide \1\n", text))
    body = _converted(DocxConverter(), data)
    return body._replace(text="\n\n".join([body.text, *_margins(data, names)]))


def read_epub(data: bytes) -> Extracted:
    from markitdown.converters import EpubConverter

    if {"META-INF/rights.xml", "META-INF/sinf.xml", "META-INF/license.lcpl"} & set(parts_of(data)):
        raise Unreadable("It is encrypted with DRM. Ingest a copy that has none.")
    return _converted(EpubConverter(), data)


def parts_of(data: bytes) -> list[str]:
    """List the parts of a zip-based document, and refuse one that is encrypted or unpacks to too much."""
    if data.startswith(OLD_OFFICE):
        raise Unreadable("It is encrypted with a password, or in an old Office format. Save a new copy with none.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Unreadable(f"It unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB. Split it.")
        return archive.namelist()


def _slide_converter() -> "DocumentConverter":
    """Make a converter that sets tables and charts apart, since markitdown runs the next text into their rows."""
    from markitdown.converters import PptxConverter

    class SlideConverter(PptxConverter):
        def _convert_table_to_markdown(self, table: Any, **options: Any) -> str:
            return f"\n{super()._convert_table_to_markdown(table, **options)}\n"

        def _convert_chart_to_markdown(self, chart: Any) -> str:
            rows = super()._convert_chart_to_markdown(chart) or "\n\n[unsupported chart]"
            return f"{rows}\n\n"

    return SlideConverter()


def _converted(converter: "DocumentConverter", data: bytes) -> Extracted:
    # The converter itself, since `MarkItDown` would guess the type again and fetch what looks like an address.
    from markitdown import StreamInfo

    _escape_bars_in_cells()
    options = {"keep_data_uris": True, "escape_underscores": False, "table_infer_header": True}
    result = converter.convert(io.BytesIO(data), StreamInfo(charset="utf-8"), **options)
    return _with_figures(result.markdown)


@cache
def _escape_bars_in_cells() -> None:
    """Patch markdownify, in the child process only, so that a `|` does not split its table cell.

    markitdown takes no subclass of markdownify, and `escape_misc`, the one option for bars, escapes ordinary prose too.
    """
    from markdownify import MarkdownConverter

    def escaping(write: Callable[..., str]) -> Callable[..., str]:
        return lambda self, cell, text, parent_tags: write(self, cell, text.replace("|", r"\|"), parent_tags)

    for method in ("convert_td", "convert_th"):
        setattr(MarkdownConverter, method, escaping(getattr(MarkdownConverter, method)))


def _with_figures(text: str) -> Extracted:
    figures: list[Figure] = []

    def take(image: re.Match[str]) -> str:
        suffix = mimetypes.guess_extension(image[2])
        if not suffix or not image[2].startswith("image/") or len(image[3]) % 4:
            return image[1]
        figures.append(Figure(f"{len(figures) + 1}{suffix}", base64.b64decode(image[3]), image[1]))
        return f"![{image[1]}](figure:{figures[-1].name})"

    return Extracted(INLINE_IMAGE.sub(take, text), figures)


def _margins(data: bytes, names: list[str]) -> list[str]:
    """Read the page headers and footers, which markitdown leaves out. A letter has its sender and reference there."""
    from bs4 import BeautifulSoup

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [archive.read(name) for name in names if re.fullmatch(r"word/(header|footer)\d*\.xml", name)]
    paragraphs = (paragraph for part in parts for paragraph in BeautifulSoup(part, "xml").find_all("p"))
    lines = ("".join(run.text or " " for run in each.find_all(["t", "tab"])).strip() for each in paragraphs)
    found = [line for line in dict.fromkeys(lines) if line and not line.isdecimal()]
    return ["## Headers and footers", *found] if found else []
