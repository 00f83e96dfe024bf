"""Rewrite a Word document's controls, fields and special letters as the plain runs that a reader sees."""

from lxml import etree

from loom.convert.office import fields
from loom.convert.office.package import Element, attribute, words_in

OFF = ("0", "false", "off", "none")
RUBY = ("rubyBase", "rt")


def make_plain(root: Element) -> None:
    w = f"{{{etree.QName(root).namespace}}}"
    # The converter would skip a table's rows in a content control, which is how a form repeats them.
    etree.strip_elements(root, f"{w}sdtPr", f"{w}sdtEndPr", f"{w}customXmlPr")
    for moved in root.iter(f"{w}moveFrom"):
        moved.tag = f"{w}del"
    etree.strip_tags(root, f"{w}sdt", f"{w}sdtContent", f"{w}customXml")
    for hyphen in root.iter(f"{w}noBreakHyphen"):
        hyphen.tag, hyphen.text = f"{w}t", "-"
    for ruby in list(root.iter(f"{w}ruby")):
        base, above = ("".join(each.text or "" for each in ruby.iterfind(f"{w}{part}//{w}t")) for part in RUBY)
        ruby.clear()
        ruby.tag, ruby.text = f"{w}t", fields.ruby(base, above)
    for art in root.iter("{*}textpath"):
        if art.get("string") and (run := next(art.iterancestors(f"{w}r"), None)) is not None:
            etree.SubElement(run, f"{w}t").text = art.get("string")
    _write_fields(root, w)


def join_paragraphs(root: Element) -> None:
    """Join a paragraph whose end is deleted to the next one, so that it takes no number of a list."""
    w = f"{{{etree.QName(root).namespace}}}"
    holders = dict.fromkeys(each.getparent() for each in root.iter(f"{w}del", f"{w}vanish"))
    marks = [each for each in holders if each.tag == f"{w}rPr" and each.getparent().tag == f"{w}pPr"]
    for mark in reversed(marks):  # from the end, so that nothing moves twice
        paragraph = mark.getparent().getparent()
        is_deleted = mark.find(f"{w}del") is not None
        is_hidden = _is_on(mark.find(f"{w}vanish")) and not words_in(paragraph).strip()
        following = next(paragraph.itersiblings(f"{w}p", f"{w}tbl"), None)
        if (is_deleted or is_hidden) and following is not None and following.tag == f"{w}p":
            start = 0 if following.find(f"{w}pPr") is None else 1
            following[start:start] = [each for each in paragraph if each.tag not in (f"{w}pPr", f"{w}del")]
            paragraph.getparent().remove(paragraph)
        elif is_deleted and not words_in(paragraph).strip():
            paragraph.remove(mark.getparent())


def _write_fields(root: Element, w: str) -> None:
    if next(root.iter(f"{w}fldChar", f"{w}fldSimple"), None) is None:
        return
    begun: list[tuple[Element, list[str]]] = []  # with the pieces of each field's instruction
    for each in list(root.iter(f"{w}fldChar", f"{w}instrText", f"{w}t", f"{w}fldSimple")):
        step = each.get(f"{w}fldCharType")
        if each.tag == f"{w}fldSimple" and each.find(f".//{w}t") is None:
            etree.SubElement(etree.SubElement(each, f"{w}r"), f"{w}t").text = fields.drawn(attribute(each, "instr"))
        elif step == "begin":
            begun.append((each, []))
        elif begun and each.tag == f"{w}instrText":
            begun[-1][1].append(each.text or "")
        elif begun and each.tag == f"{w}t":  # it has a stored result
            begun[-1][1].clear()
        elif begun and step == "end":
            start, instruction = begun.pop()
            entries = [attribute(entry, "val") for entry in start.iter(f"{w}listEntry")]
            if text := fields.drawn("".join(instruction), _choice(start, w), entries):
                each.getparent().addnext(run := etree.Element(f"{w}r"))
                etree.SubElement(run, f"{w}t").text = text


def _choice(field: Element, w: str) -> int:
    for name in ("checked", "result", "default"):
        if (chosen := field.find(f".//{w}{name}")) is not None:
            value = attribute(chosen, "val")
            return int(value) if value.isdecimal() else int(_is_on(chosen))
    return 0


def _is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in OFF
