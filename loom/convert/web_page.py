"""Extract a web page's main text, without its menus and banners, and fetch the figures in it.

trafilatura says which blocks are the main text. They are then read from the page's own markup, as a saved page is,
since the library's Markdown would turn 10⁵ into 105 and drop equations.
"""

import re
import time
import warnings
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, NamedTuple

from loom.convert.formats import Extracted, Facts, Figure, Unreadable
from loom.convert.page_facts import facts_in, parsed
from loom.core.errors import LoomError

if TYPE_CHECKING:
    from lxml.html import HtmlElement

    from loom.net.web import Fetched

HTML_TYPES = ("text/html", "application/xhtml+xml")
MAX_PAGE_BYTES = 5_000_000
MOST_FIGURES, MAX_FIGURE_BYTES, FIGURES_SECONDS = 12, 5_000_000, 60
# No SVG, which can hold scripts and load other files.
FIGURE_ENDINGS = {"image/png": "png", "image/jpeg": "jpg", "image/gif": "gif", "image/webp": "webp"}
SHOWN = "#shown-picture"  # ends a picture's address, since a page may also print Markdown for one as text
IMAGE = re.compile(rf"!\[([^\[\]\n]*)\]\(([^\s()]+){SHOWN}\)")
NO_MAIN_TEXT = "the page has no main text; it may need JavaScript or a sign-in"

FURNITURE = {"nav", "aside", "footer", "form", "dialog", "menu"}
WHOLE = {"table", "ol", "ul", "dl", "pre", "figure", "blockquote", "p"}  # a part of one could say something else
PARTS = {"thead", "tbody", "tfoot", "tr", "li", "dt", "dd"}
HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
BLOCKS = {*FURNITURE, *WHOLE, *PARTS, *HEADINGS, "td", "th", "body", "main", "article", "section", "header", "div"}
OWN_HEADER = "./tr/th or ./*/tr/th"
LIKE_A_PAGE = ".//table or .//h1 or .//h2 or .//br[6] or .//p[4]"
NEVER_SHOWN = "//script[not(starts-with(@type, 'math/'))] | //style | //template | //button | //select | //iframe"
# A block's number, in Braille signs: the library keeps them, and does not take them for words.
MARK, FIRST_SIGN = re.compile("\u205c([\u2800-\u28ff]{3})"), 0x2800
SENTENCE = 40  # characters
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Page(NamedTuple):
    title: str
    text: str  # Markdown
    facts: Facts = Facts()
    figures: Sequence[Figure] = ()  # those that the page itself holds
    problem: str | None = None


def main_text(fetched: "Fetched") -> Page:
    import lxml.html

    from loom.convert.html import read_markup
    from loom.convert.page_encoding import decoded_page

    if len(fetched.data) > MAX_PAGE_BYTES:
        raise Unreadable(f"It is a page of over {MAX_PAGE_BYTES // 1_000_000} MB. Save the part that you want.")
    page = parsed(decoded_page(fetched.data, fetched.charset))
    facts, styles = facts_in(page), page.xpath("//style")  # a style may raise a number, or letter a list
    for element in page.xpath(NEVER_SHOWN):
        element.drop_tree()
    title = facts.title or " ".join(page.xpath("string(//h1)").split())
    if (main := _main_part(page, fetched.url)) is None:
        return Page(title, "", facts)
    _prepare_pictures(main, fetched.url)
    for link in main.iter("a"):
        link.tag = "span"  # an address in the middle of a sentence would be in the way of a quote
    read = read_markup(
        "".join(lxml.html.tostring(each, encoding="unicode", with_tail=False) for each in [*styles, main])
    )
    return Page(title, read.text, facts._replace(title=title), read.figures, read.problem)


def _main_part(page: "HtmlElement", address: str) -> "HtmlElement | None":
    """Find the smallest element that has all the main text, and take the rest out of it."""
    if not (kept := _kept_blocks(page, address)):
        return None
    holding: set[HtmlElement] = set()
    for block in kept:
        while block is not None and block not in holding:
            holding.add(block)
            block = block.getparent()
    main = page
    while main not in kept and len(inner := [each for each in main if each in holding]) == 1:
        if main.tag in WHOLE and not _is_layout(main):
            break
        if main.tag in ("article", "main"):  # a table or an equation at its end may be beside the library's choice
            break
        main = inner[0]
    to_clear, kinds = [main], {(block.tag, block.get("class")) for block in kept if block.get("class")}
    while to_clear:
        parent = to_clear.pop()
        if parent.tag in WHOLE and not _is_layout(parent):
            continue
        if parent.tag in ("table", "td", "th", *PARTS):
            parent.tag = "div"
        for child in list(parent):
            if child in holding and not _is_menu_cell(child):
                to_clear.append(child)
            elif not _belongs(child, kinds):
                child.drop_tree()
    return main


def _kept_blocks(page: "HtmlElement", address: str) -> "set[HtmlElement]":
    """Number the blocks in a copy of the page, and see which numbers the library keeps."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # urllib3 warns of a proxy library that nothing here uses
        import trafilatura

    copy = deepcopy(page)
    blocks = list(page.iter(*BLOCKS))
    for number, block in enumerate(copy.iter(*BLOCKS)):
        mark = "\u205c" + "".join(chr(FIRST_SIGN + byte) for byte in number.to_bytes(3))
        texts = [(each, side, text) for each, side in _own_texts(block) if (text := getattr(each, side) or "").strip()]
        for at, (element, side, text) in enumerate(texts):
            if not at or len(text) >= SENTENCE:  # the library may keep only a part of a block
                setattr(element, side, mark + NOT_IN_XML.sub(" ", text))
    text = trafilatura.extract(copy, url=address, include_comments=False) or ""
    numbers = (int.from_bytes(bytes(ord(sign) - FIRST_SIGN for sign in mark)) for mark in MARK.findall(text))
    return {blocks[number] for number in numbers if number < len(blocks)}


def _own_texts(element: "HtmlElement") -> "Iterator[tuple[HtmlElement, str]]":
    """List where a block has text of its own. Text in a link or a label comes last."""
    yield element, "text"
    yield from ((child, "tail") for child in element)
    for child in element:
        if child.tag not in BLOCKS and child.tag not in ("math", "svg", "script"):
            yield from _own_texts(child)


def _is_layout(element: "HtmlElement") -> bool:
    """Whether a table only places the parts of an old page."""
    return element.tag == "table" and bool(element.xpath(f"not({OWN_HEADER}) and ({LIKE_A_PAGE})"))


def _is_menu_cell(element: "HtmlElement") -> bool:
    beside_a_page = f"../td[{LIKE_A_PAGE}] and not({LIKE_A_PAGE})"
    return element.tag == "td" and bool(element.xpath(beside_a_page)) and _is_mostly_links(element)


def _belongs(element: "HtmlElement", kept_kinds: Collection[tuple[str, str]]) -> bool:
    """Whether something within the main text is part of it, although the library has passed it over."""
    if element.tag in FURNITURE or element.get("role") in ("navigation", "complementary", "banner", "dialog"):
        return False
    if element.tag not in BLOCKS and next(element.iter(*BLOCKS), None) is None:
        return True  # it is part of a sentence
    is_content = element.tag in WHOLE | HEADINGS or element.xpath(".//math | .//table | .//pre | .//figure | .//script")
    is_picture = not _letters_in(element) and element.xpath(".//img[not(ancestor::a)]")
    is_like_kept = (element.tag, element.get("class")) in kept_kinds
    return bool(is_content or is_picture or is_like_kept) and not _is_mostly_links(element)


def _is_mostly_links(element: "HtmlElement") -> bool:
    return 2 * sum(map(_letters_in, element.iter("a"))) > _letters_in(element)


def _letters_in(element: "HtmlElement") -> int:
    return len("".join(element.text_content().split()))


def _prepare_pictures(main: "HtmlElement", address: str) -> None:
    from urllib.parse import quote, urljoin

    for caption in main.xpath(".//figure[count(.//img) = 1]/figcaption[not(.//math or .//sup or .//sub)]"):
        next(caption.getparent().iter("img")).set("alt", " ".join(caption.text_content().split()))
        caption.drop_tree()
    for image in main.iter("img"):
        image.attrib.pop("title", None)
        source = (image.get("data-src") or image.get("src", "")).strip()  # `src` may only hold its place
        try:
            source = source if source.startswith("data:") else quote(urljoin(address, source), "%/:?#@!$&'*+,;=")
        except ValueError:
            source = ""
        image.set("src", source + SHOWN if source.startswith("http") else source)


def with_figures(page: Page, *, allow_private: bool) -> Extracted:
    """Download the figures that the text shows. One that cannot be had leaves its caption."""
    from loom.net.web import fetch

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
        return Figure(f"fetched-{len(figures) + 1}.{ending}", image.data, caption) if ending else None

    def replace(found: re.Match[str]) -> str:
        caption, address = found.groups()
        if address not in figures:
            figures[address] = download(address, caption)
        return f"![{caption}](figure:{figure.name})" if (figure := figures[address]) else caption

    text = IMAGE.sub(replace, page.text)
    problem = page.problem if text.strip() else NO_MAIN_TEXT
    return Extracted(text, [*page.figures, *filter(None, figures.values())], problem, facts=page.facts)
