"""Write into a Word document's text what its converter would lose."""

from lxml import etree

from loom.convert import looks
from loom.convert.looks import Look
from loom.convert.office import charts
from loom.convert.office.package import Element, Package, attribute, name_of, words_in
from loom.convert.office.word_forms import OFF, join_paragraphs, make_plain

POSITIONS = {"superscript": looks.RAISED, "subscript": looks.LOWERED}
PLAIN = Look()
LEAST_SHIFT = 4  # half points. Less only lines text up with a picture or an equation
TELLING = ("{*}vertAlign", "{*}position", "{*}rFonts", "{*}vanish", "{*}highlight", "{*}rStyle")
UNREADABLE = {
    "OLEObject": "an embedded object",
    "objectEmbed": "an embedded object",
    "altChunk": "an embedded document",
}


def prepare(package: Package) -> str:
    """Edit the parts. Returns what goes below the text, such as the headers, where a letter has its reference."""
    main = package.main_part("word/document.xml")
    styles = _style_looks(package, main)
    body = [package.xml(main), *package.parts(main, "footnotes", "endnotes")]
    margins = [package.xml(name) for name in package.names if name.startswith(("word/header", "word/footer"))]
    comments = list(package.parts(main, "comments"))
    for root in (*body, *margins, *comments):
        make_plain(root)
        _mark_runs(root, styles)
        join_paragraphs(root)
    said = {attribute(each, "id"): each for root in comments for each in root.iter("{*}comment")}
    for root in body:
        _mark_unreadable(root)
        for place in list(root.iter("{*}commentReference")):
            if (found := said.pop(attribute(place, "id"), None)) is not None:
                place.getparent().addnext(_run(root, _comment(found)))
    in_margins = (looks.between(looks.MARGIN, words_in(each)) for each in margins)
    return "".join([charts.prepare(package, main), *map(_comment, said.values()), *in_margins])


def _comment(element: Element) -> str:
    return looks.comment(attribute(element, "author"), words_in(element))


def _style_looks(package: Package, main: str) -> dict[str, Look]:
    styles = {
        attribute(style, "styleId"): style for root in package.parts(main, "styles") for style in root.iter("{*}style")
    }

    def look_of(name: str, seen: tuple[str, ...]) -> Look:
        if name not in styles or name in seen:
            return Look()
        inherited = look_of(attribute(styles[name].find("{*}basedOn"), "val"), (*seen, name))
        return _look(styles[name].find("{*}rPr"), inherited, {})

    return {name: look_of(name, ()) for name in styles}


def _look(properties: Element | None, look: Look, styles: dict[str, Look]) -> Look:
    for each in properties.iterchildren(*TELLING) if properties is not None else ():
        name, value = name_of(each), attribute(each, "val")
        if name == "rStyle":
            look = styles.get(value, look)
        elif name == "vertAlign":
            look = look._replace(position=POSITIONS.get(value, ""))
        elif name == "position" and value.removeprefix("-").isdecimal() and abs(int(value)) >= LEAST_SHIFT:
            look = look._replace(position=looks.RAISED if int(value) > 0 else looks.LOWERED)
        elif name == "rFonts" and (font := attribute(each, "ascii") or attribute(each, "hAnsi")):
            look = look._replace(font=looks.symbol_font(font) or "")
        elif name == "vanish":
            look = look._replace(is_hidden=value not in OFF)
        elif name == "highlight":
            look = look._replace(is_highlighted=value not in (*OFF, "white"))
    return look


def _mark_runs(root: Element, styles: dict[str, Look]) -> None:
    namespace = f"{{{etree.QName(root).namespace}}}"
    for symbol in root.iter(f"{namespace}sym"):
        code, font = attribute(symbol, "char"), attribute(symbol, "font")
        if len(code) <= 4 and code.strip("0") and not code.lower().strip("0123456789abcdef"):
            symbol.tag, symbol.text = f"{namespace}t", looks.in_font(chr(max(int(code, 16), 32)), font)
    of_paragraph = {
        style.getparent().getparent(): look
        for style in root.iter(f"{namespace}pStyle")
        if any(look := styles.get(attribute(style, "val"), PLAIN)) and name_of(style.getparent().getparent()) == "p"
    }
    of_run = {
        run: look
        for paragraph, look in of_paragraph.items()
        for run in paragraph.iter(f"{namespace}r")
        if next(run.iterancestors(paragraph.tag)) is paragraph  # and not in a text box
    }
    for properties in root.iter(f"{namespace}rPr"):
        run = properties.getparent()
        if any(look := _look(properties, of_run.get(run, PLAIN), styles)) or run in of_run:
            of_run[run] = look
    for run, look in of_run.items():
        for text in run.iterchildren(f"{namespace}t"):
            text.text = looks.as_seen(text.text or "", look)


def _mark_unreadable(root: Element) -> None:
    for part in list(root.iter(*(f"{{*}}{name}" for name in UNREADABLE))):
        run = _run(root, looks.unread(UNREADABLE[name_of(part)]))
        if (holder := next(part.iterancestors(run.tag), None)) is not None:
            holder.addnext(run)
        else:
            part.addnext(paragraph := etree.Element(etree.QName(etree.QName(root).namespace, "p")))
            paragraph.append(run)


def _run(root: Element, text: str) -> Element:
    namespace = etree.QName(root).namespace
    run = etree.Element(etree.QName(namespace, "r"))
    etree.SubElement(run, etree.QName(namespace, "t")).text = text
    return run
