"""Replace a page's equations with TeX."""

from xml.sax.saxutils import escape, quoteattr

import anydoc
from bs4 import BeautifulSoup, Tag

from loom.convert import looks
from loom.convert.office.package import zipped

MEANINGFUL = ("open", "close", "separators", "linethickness", "mathvariant", "notation", "accent", "accentunder")
# KaTeX, MathJax and MediaWiki show a drawing of the equation, and keep its MathML out of sight beside it.
HOLDERS = ("katex", "mwe-math-element", "MathJax")


def replace_math(page: BeautifulSoup) -> None:
    for math in page.find_all(_is_math):
        if math.decomposed:
            continue
        source = math if math.name == "script" else math.find("annotation", encoding="application/x-tex")
        tex = " ".join((source.get_text() if source else _converted(math)).split())
        sign = "$$" if math.get("display") == "block" or "display" in str(math.get("type")) else "$"
        holder = math.find_parent(class_=HOLDERS) or math
        holder.clear(decompose=True)
        holder.name, holder.attrs = "tex", {}
        holder.string = f"{sign}{tex}{sign}" if tex else looks.unread("an equation")


def _is_math(element: Tag) -> bool:
    if element.name == "script":
        return str(element.get("type")).startswith("math/tex")
    return element.name == "math" or element.name.endswith(":math")


def _converted(math: Tag) -> str:
    """Have anydoc convert MathML. It takes that only within a document, of which an e-book is the simplest."""
    book = {
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="b.opf"/></rootfiles></container>',
        "b.opf": '<package><manifest><item id="a" href="a.xhtml"/></manifest>'
        '<spine><itemref idref="a"/></spine></package>',
        "a.xhtml": f"<html><body><p>{_as_xml(math)}</p></body></html>",
    }
    try:
        blocks = anydoc.to_document(zipped({name: text.encode() for name, text in book.items()}), "epub").blocks
    except anydoc.ConvertError:
        return ""
    return "".join(inline.text or "" for block in blocks for inline in block.content or ())


def _as_xml(element: Tag) -> str:
    name = element.name.rpartition(":")[2]
    attributes = "".join(f" {key}={quoteattr(str(element[key]))}" for key in MEANINGFUL if element.has_attr(key))
    inner = "".join(
        _as_xml(child) if isinstance(child, Tag) else escape(child.get_text()) for child in element.children
    )
    return f"<{name}{attributes}>{inner}</{name}>"
