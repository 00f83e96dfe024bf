"""Read Word, PowerPoint, OpenDocument and RTF files as Markdown. This runs in the child process."""

import anydoc

from loom.convert import looks
from loom.convert.formats import Extracted, Facts, Unreadable
from loom.convert.office import blocks, open_document, rtf, slides, word
from loom.convert.office.package import Package


def read_office(data: bytes) -> Extracted:
    package = Package(data)
    format: anydoc.Format
    if "content.xml" in package.names:
        format = "ods" if package.xml("content.xml").find("{*}body/{*}spreadsheet") is not None else "odt"
        rest = open_document.prepare(package)
    elif any(name.startswith("ppt/") for name in package.names):
        format, rest = "pptx", slides.prepare(package)
    else:
        format, rest = "docx", word.prepare(package)
    facts = package.facts()
    return _converted(package.packed(), format, facts, rest + package.losses())


def read_rtf(data: bytes) -> Extracted:
    return _converted(rtf.prepare(data), "rtf", rtf.facts(data))


def _converted(data: bytes, format: anydoc.Format, facts: Facts, rest: str = "") -> Extracted:
    try:
        writer = blocks.BlockWriter(anydoc.to_document(data, format), is_deck=format == "pptx")
    except anydoc.ResourceLimitError as error:
        raise Unreadable(f"It is too large or too deeply nested to read ({error.limit}). Split it.") from None
    return looks.finished(f"{writer.text()}\n\n{rest}", writer.figures, facts)
