"""Extract a web page's main text, without its menus and banners, and fetch the figures in it."""

import re
import time
import warnings
from typing import NamedTuple

from loom.convert.formats import Extracted, Figure
from loom.core.errors import LoomError, Refused
from loom.net.web import Fetched, fetch

HTML_TYPES = ("text/html", "application/xhtml+xml")
MAX_PAGE_BYTES = 5_000_000
MOST_FIGURES, MAX_FIGURE_BYTES, FIGURES_SECONDS = 12, 5_000_000, 60
# No SVG, which can hold scripts and load other files.
FIGURE_ENDINGS = {"image/png": "png", "image/jpeg": "jpg", "image/gif": "gif", "image/webp": "webp"}
IMAGE = re.compile(r"!\[([^\n]{0,1000}?)\]\((\S{1,2000})\)")


class Page(NamedTuple):
    title: str
    text: str  # Markdown


def main_text(fetched: Fetched) -> Page:
    if len(fetched.data) > MAX_PAGE_BYTES:
        raise Refused(f"{fetched.url} is a page of over {MAX_PAGE_BYTES // 1_000_000} MB. Save the part that you want.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # urllib3 warns of a proxy library that nothing here uses
        import trafilatura
    from bs4.dammit import UnicodeDammit

    declared = [fetched.charset] if fetched.charset else []
    tree = trafilatura.load_html(UnicodeDammit(fetched.data, declared, is_html=True).unicode_markup or "")
    if tree is None:
        return Page("", "")
    for caption in tree.iterfind(".//figure/figcaption"):  # the library keeps only an image's `alt`
        for image in caption.getparent().iter("img"):
            image.set("alt", " ".join(caption.text_content().split()))
    title = trafilatura.extract_metadata(tree).title or ""
    text = trafilatura.extract(
        tree, url=fetched.url, output_format="markdown", include_images=True, include_comments=False
    )
    return Page(title, text or "")


def with_figures(text: str, *, allow_private: bool) -> Extracted:
    """Download the figures that the text shows. One that cannot be had leaves its caption."""
    figures: dict[str, Figure | None] = {}
    deadline = time.monotonic() + FIGURES_SECONDS

    def download(address: str, caption: str) -> Figure | None:
        if len(figures) >= MOST_FIGURES or (left := deadline - time.monotonic()) <= 0:
            return None
        try:
            image = fetch(address, allow_private=allow_private, max_bytes=MAX_FIGURE_BYTES, seconds=left)
        except LoomError:
            return None
        ending = FIGURE_ENDINGS.get(image.media_type)
        return Figure(f"figure-{len(figures) + 1}.{ending}", image.data, caption) if ending else None

    def replace(found: re.Match[str]) -> str:
        caption = re.sub(r"[\[\]]", "", found[1])
        if found[2] not in figures:
            figures[found[2]] = download(found[2], caption)
        return f"![{caption}](figure:{figure.name})" if (figure := figures[found[2]]) else caption

    text = IMAGE.sub(replace, text)
    problem = None if text.strip() else "the page has no main text; it may need JavaScript or a sign-in"
    return Extracted(text, list(filter(None, figures.values())), problem)
