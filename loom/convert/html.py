"""Read HTML as Markdown, as a browser shows it."""

import base64
import binascii
import re
import sys
import warnings
from collections.abc import Callable
from typing import Any

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag
from markdownify import MarkdownConverter

from loom.convert import looks, markup, tables
from loom.convert.formats import Extracted, Figure
from loom.convert.html_looks import KEPT_BREAK, Styles, mark_looks
from loom.convert.mathml import replace_math
from loom.convert.page_encoding import decoded_page
from loom.convert.page_facts import facts_of

DATA_ADDRESS = re.compile(r"data:([\w/+.-]+)[^,]*;base64,(.*)", re.DOTALL)
LIST_STYLES = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
LIST_STYLES |= {"lower-roman": "i", "upper-roman": "I", "decimal": "1", "none": ""}
BLOCKS = [
    "address",
    "aside",
    "center",
    "details",
    "fieldset",
    "figure",
    "footer",
    "form",
    "header",
    "legend",
    "main",
    "nav",
    "summary",
    "option",
]
EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*"}
BLOCK_MARKUP = re.compile(r"\n(?:[|#>`-]|\d+\. )")  # which emphasis around it would break
WIDEST_TABLE = 1000
DEEPEST_CALL = 20_000  # old pages and mail never close their tags, and each level takes a few calls
Pictures = Callable[[str], tuple[str, bytes] | None]  # from an address to a media type and the bytes


def read_html(data: bytes) -> Extracted:
    text = decoded_page(data)
    return read_markup(text)._replace(facts=facts_of(text))


def read_markup(text: str) -> Extracted:
    figures: list[Figure] = []
    return looks.finished(marked_markdown(text, figures), figures)


def marked_markdown(text: str, figures: list[Figure], css: str = "", pictures: Pictures = lambda _: None) -> str:
    """Convert one page, and add its pictures to the figures. The text still has the marks of `looks`."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), DEEPEST_CALL))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about markup that looks like XML or an address
        page = BeautifulSoup(looks.ANY_MARK.sub("", text), "lxml", huge_tree=True)
    styles = Styles(css + "".join(each.get_text() for each in page.find_all("style")))
    replace_math(page)
    mark_looks(page, styles)
    return str(_Converter(figures, pictures, styles).convert_soup(page)).replace(KEPT_BREAK, "\n")


class _Converter(MarkdownConverter):
    def __init__(self, figures: list[Figure], pictures: Pictures, styles: Styles) -> None:
        super().__init__(heading_style="atx", escape_underscores=False, wrap=True, wrap_width=None)
        self._figures, self._pictures, self._styles = figures, pictures, styles
        self._labels: dict[int, str] = {}

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        if node.name == "table":
            return self._table(node, parent_tags or set())
        if node.name == "ol":
            self._number(node)
        marks = EMPHASIS.get(node.name)
        if marks:  # the library would swallow a line break at the end, and join the lines
            node.name = "span"
        text: str = super().process_tag(node, parent_tags)  # type: ignore[misc]
        if marks and "_noformat" not in (parent_tags or ()) and not BLOCK_MARKUP.search(text):
            return looks.around(marks, text, marks)
        return f"\n\n{text.strip()}\n\n" if node.name in BLOCKS else text

    def _number(self, found: Tag) -> None:
        items = [item for item in found.find_all("li") if item.find_parent(("ol", "ul")) is found]
        step = -1 if found.has_attr("reversed") else 1
        number = _whole(found, "start", len(items) if step < 0 else 1)
        styled = self._styles.of(found)
        style = self._styles.counter_of(found) or styled.get("list-style-type") or styled.get("list-style", "")
        kind = LIST_STYLES.get(style, found.get("type", "1"))
        for item in items:
            number = _whole(item, "value", number)
            self._labels[id(item)] = markup.label(number, str(item.get("type", kind))) if kind else ""
            number += step

    def _table(self, table: Tag, parent_tags: set[str]) -> str:
        lines: dict[int, list[Tag]] = {}  # by the row, which may be missing
        outside = []

        def collect(holder: Tag) -> None:
            for child in sorted(holder.children, key=lambda each: getattr(each, "name", "") == "tfoot"):
                if isinstance(child, Tag) and child.name in ("td", "th"):
                    lines.setdefault(id(holder), []).append(child)
                elif (
                    isinstance(child, Tag)
                    and child.name != "table"
                    and (child.name == "tr" or child.find(("td", "th")))
                ):
                    lines.setdefault(id(child), [])
                    collect(child)
                elif isinstance(child, Tag) or type(child) is NavigableString:
                    outside.append(self.process_element(child, parent_tags).strip())  # type: ignore[attr-defined]

        collect(table)
        rows, merges = [], []
        covered_until: dict[int, int] = {}
        for top, cells in enumerate(lines.values()):
            row: list[str] = []
            for cell in cells:
                while covered_until.get(len(row), 0) > top:
                    row.append("")
                height = max(_whole(cell, "rowspan", 1), 0) or len(lines)
                width = min(max(_whole(cell, "colspan", 1), 1), WIDEST_TABLE)
                if height * width > 1:
                    merges.append(tables.MergedCells(top, len(row), height, width))
                    covered_until |= dict.fromkeys(range(len(row), len(row) + width), top + height)
                cell.name = "div"
                row += [self.process_tag(cell, parent_tags).strip(), *[""] * (width - 1)]
            rows.append(row)
        is_frame = table.find("table") is not None or table.get("role") == "presentation"
        blocks = [*outside, tables.laid_out(rows, merges, holds_tables=is_frame)]
        return "\n\n" + "\n\n".join(filter(None, blocks)) + "\n\n"

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return markup.list_item(self._labels.get(id(el), ""), text) + "\n"

    def convert_p(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        is_prose = not el.find(True) or el.get_text().lstrip().startswith((">", "#"))  # "> 5 mg" is no quotation
        written: str = super().convert_p(el, text, parent_tags)  # type: ignore[misc]
        return markup.as_prose(written) if is_prose and "_noformat" not in parent_tags else written

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return " " if "_inline" in parent_tags else "\n"

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address = str(el.get("href", ""))
        is_plain = "_noformat" in parent_tags or "\n\n" in text or not re.match("https?:|mailto:", address, re.I)
        return text if is_plain else markup.link(text, address)

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address, caption = str(el.get("src", "")), " ".join(str(el.get("alt", "")).split())
        if found := _inline_picture(address) or self._pictures(address):
            return markup.picture(self._figures, *found, caption)
        return f"![{re.sub(r'[][]', '', caption)}]({address.replace(' ', '%20')})" if address[:4] == "http" else caption

    def convert_input(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        kind = str(el.get("type", "")).lower()
        if kind in ("checkbox", "radio"):
            return markup.box(el.has_attr("checked"))
        return "" if kind in ("hidden", "password", "submit", "button", "reset") else f" {el.get('value', '')} "

    def convert_select(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        chosen = el.find_all("option", selected=True) or el.find_all("option", limit=1)
        return f" {', '.join(each.get_text().strip() for each in chosen)} "

    def convert_text(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text} "

    convert_button = convert_textarea = convert_text  # the first is a label in an SVG drawing

    def convert_rt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"({text})"

    def convert_tex(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return el.get_text()

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{markup.code_block(text)}\n\n" if text.strip() else ""


def _whole(element: Any, name: str, default: int) -> int:
    found = re.match(r"\s*(-?\d{1,9})", element.get(name, ""))
    return int(found[1]) if found else default


def _inline_picture(address: str) -> tuple[str, bytes] | None:
    try:
        return (found[1].lower(), base64.b64decode(found[2])) if (found := DATA_ADDRESS.match(address)) else None
    except binascii.Error:
        return None
