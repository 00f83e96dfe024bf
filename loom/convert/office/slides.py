"""Write into a PowerPoint deck's text what its converter would lose, the slides' numbers among it."""

import math
import re

from lxml import etree

from loom.convert import looks
from loom.convert.formats import Unreadable
from loom.convert.looks import Look
from loom.convert.office import charts
from loom.convert.office.package import Element, Package, attribute, relation_id, words_in

DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"
SYMBOLS = re.compile("[\uf020-\uf0ff]+")


def prepare(package: Package) -> str:
    """Edit the parts. Returns the footers, and a mark for each slide that is missing."""
    main = package.main_part("ppt/presentation.xml")
    slides, missing = package.related(main, "slide"), []
    if not slides:
        raise Unreadable("It has no slides, or it is damaged.")
    margins: list[str] = []
    people = (each for root in package.parts(main, "commentAuthors", "authors") for each in root)
    authors = {each.get("id"): each.get("name", "") for each in people}
    for number, entry in enumerate(package.xml(main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        name = slides.get(relation_id(entry), "")
        slide = package.xml(name)
        if (shapes := slide.find("{*}cSld/{*}spTree")) is None:
            missing.append(looks.unread(f"slide {number}"))
            continue
        for root in (slide, *package.parts(name, "notesSlide", "diagramData")):
            _mark_runs(root)
        state = " (hidden)" if slide.attrib.pop("show", "") in ("0", "false") else ""
        for hidden in [each for each in shapes.iter("{*}cNvPr") if each.get("hidden") in ("1", "true")]:
            hidden.getparent().getparent().clear()
        for group in [shapes, *shapes.iter("{*}grpSp")]:
            group[:] = sorted(group, key=_place)
        footers = (each.getparent().getparent().getparent() for each in shapes.iterfind(".//{*}ph[@type='ftr']"))
        margins += [looks.between(looks.MARGIN, words_in(footer)) for footer in footers]
        shapes.insert(0, _shape(shapes, looks.between(looks.SLIDE, f"{number}{state}")))
        if slide.find(".//{*}oleObj") is not None:
            shapes.append(_shape(shapes, looks.unread("an embedded object")))
        shapes.append(_shape(shapes, charts.prepare(package, name)))
        for root in package.parts(name, "comments"):
            for each in root.iter("{*}cm", "{*}reply"):
                body = each.find("{*}txBody")
                text = each.findtext("{*}text") or (words_in(body) if body is not None else "")
                shapes.append(_shape(shapes, looks.comment(authors.get(each.get("authorId"), ""), text)))
    return "\n\n".join(missing) + "".join(margins)


def _place(shape: Element) -> tuple[float, float]:
    """Order shapes from the top down. A title or body that has its layout's place comes first."""
    corner = shape.find(".//{*}xfrm/{*}off")
    try:
        return int(attribute(corner, "y")), int(attribute(corner, "x"))
    except ValueError:
        return -math.inf, 0


def _mark_runs(root: Element) -> None:
    for properties in root.iterfind(".//{*}r/{*}rPr"):
        if (text := properties.getparent().find("{*}t")) is not None and text.text:
            text.text = _as_seen(text.text, properties)


def _as_seen(text: str, properties: Element) -> str:
    shift = properties.get("baseline", "")
    position = "" if not shift.strip("0%") else looks.LOWERED if shift[0] == "-" else looks.RAISED
    for_symbols = attribute(properties.find("{*}sym"), "typeface")
    text = SYMBOLS.sub(lambda found: looks.in_font(found[0], for_symbols), text)
    font = attribute(properties.find("{*}latin"), "typeface")
    return looks.as_seen(text, Look(position, font, is_highlighted=properties.find("{*}highlight") is not None))


def _shape(shapes: Element, text: str) -> Element:
    namespace = etree.QName(shapes).namespace
    shape = etree.Element(etree.QName(namespace, "sp"))
    inner = etree.SubElement(shape, etree.QName(namespace, "txBody"))
    for name in ("p", "r", "t"):
        inner = etree.SubElement(inner, etree.QName(DRAWING, name))
    inner.text = text
    return shape
