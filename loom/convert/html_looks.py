"""Apply to a page's text the tags and styles that change what it says: raised, hidden, struck or in a symbol font."""

import re

from bs4.element import NavigableString, Tag

from loom.convert import looks
from loom.convert.looks import Look

RULE = re.compile(r"(?<![^{}])([^{}]++)\{([^{}]*+)\}")
FOR_SOME_SCREENS = re.compile(r"/\*.*?\*/|@media[^{}]*+\{(?:[^{}]*+\{[^{}]*+\})*+[^{}]*+\}", re.DOTALL)
CLASS = re.compile(r"\.((?:[\w-]|\\.)++)")
SHIFT = re.compile(r"(-?)(?:0?\.[2-9]\d*r?em|[2-9]\d(?:\.\d+)?%)")  # of a fifth of the line or more
POSITIONS = {"sup": looks.RAISED, "super": looks.RAISED, "sub": looks.LOWERED}
KEPT_BREAK = "\u2028"  # where a style shows the line breaks of the markup, which are otherwise spaces
UNSEEN = ("script", "style", "template", "title", "rp", "datalist", "desc")
BODY_TEXT = ("p", "h1", "h2", "h3", "table", "tex")


class Styles:
    """The rules for one class, which is how word processors and e-books style their text."""

    def __init__(self, css: str) -> None:
        self._rules: dict[str, dict[str, str]] = {}
        for selectors, declarations in RULE.findall(FOR_SOME_SCREENS.sub("", css)):
            for selector in selectors.split(","):
                self._rules.setdefault(selector.strip(), {}).update(_declared(declarations))
        self._shown = {  # the classes that any rule shows, such as one for wide screens or for the open tab
            name.replace("\\", "")
            for selectors, declarations in RULE.findall(css)
            if _declared(declarations).get("display", "none") != "none"
            for name in CLASS.findall(selectors)
        }

    def counter_of(self, element: Tag) -> str:
        """Give the kind of number that a rule draws before a list's items, as in a page from Google Docs."""
        rules = (self._rules.get(f".{name}>li:before", {}) for name in element.get_attribute_list("class"))
        kinds = re.findall(r"counter\([^,()]*,?\s*([\w-]*)", "".join(rule.get("content", "") for rule in rules))
        return (kinds[-1] or "decimal") if kinds else ""

    def of(self, element: Tag) -> dict[str, str]:
        found: dict[str, str] = {}
        for name in element.get_attribute_list("class") if self._rules else ():
            found |= self._rules.get(f".{name}", {}) | self._rules.get(f"{element.name}.{name}", {})
        if found.get("display") == "none" and not self._shown.isdisjoint(element.get_attribute_list("class")):
            del found["display"]
        return found | _declared(str(element["style"])) if element.has_attr("style") else found


def mark_looks(element: Tag, styles: Styles, around: Look = Look()) -> None:  # noqa: B008
    for child in list(element.contents):
        if isinstance(child, Tag):
            style = styles.of(child) if child.attrs else {}
            if child.name in UNSEEN or _is_hidden(child, style):
                child.clear()
                child.name = "span"
            elif child.name != "tex":
                if style.get("white-space", "").startswith("pre") and child.name != "pre":
                    _keep_line_breaks(child)
                mark_looks(child, styles, _look(child, style, around))
                if child.name == "span" and style.get("display") == "block":
                    child.name = "div"
                if child.name in ("s", "del"):  # it has its marks now
                    child.name = "span"
        elif any(around) and type(child) is NavigableString and child.strip():
            child.replace_with(looks.as_seen(child, around))


def _keep_line_breaks(element: Tag) -> None:
    for text in list(element.strings):
        if "\n" in text and isinstance(text, NavigableString):
            text.replace_with(text.replace("\n", KEPT_BREAK))


def _is_hidden(element: Tag, style: dict[str, str]) -> bool:
    """Whole paragraphs that are hidden are kept, since they are a tab or a fold that a click would open."""
    is_hidden = element.has_attr("hidden") or style.get("display") == "none"
    if style.get("visibility") == "hidden" and element.name not in ("td", "th"):  # a cell would keep its place
        is_hidden = True
    return is_hidden and element.name not in ("html", "body") and not element.find(BODY_TEXT)


def _look(element: Tag, style: dict[str, str], look: Look) -> Look:
    shift = style.get("vertical-align", "") if element.name not in ("td", "th", "tr", "div") else ""
    if position := POSITIONS.get(element.name) or POSITIONS.get(shift):
        look = look._replace(position=position)
    elif moved := SHIFT.fullmatch(shift):
        look = look._replace(position=looks.LOWERED if moved[1] else looks.RAISED)
    if font := style.get("font-family") or element.get("face"):
        look = look._replace(font=looks.symbol_font(str(font)) or "")
    if element.name in ("strike", "s", "del") or "line-through" in style.get("text-decoration", ""):
        look = look._replace(is_struck=True)
    return look._replace(is_highlighted=True) if element.name == "mark" else look


def _declared(declarations: str) -> dict[str, str]:
    pairs = (each.lower().replace("!important", "").partition(":") for each in declarations.split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs}
