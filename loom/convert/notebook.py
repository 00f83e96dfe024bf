"""Read a Jupyter notebook. markitdown reads the cells, and what they printed or drew is put in as cells of text."""

import base64
import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from loom.convert import looks, markup
from loom.convert.formats import Extracted, Facts, Figure, Unreadable
from loom.convert.text import COLOUR_CODE, decoded

LONGEST_OUTPUT = 20_000
PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif")


def read_notebook(data: bytes) -> Extracted:
    from markitdown import StreamInfo
    from markitdown.converters import IpynbConverter

    notebook = orjson.loads(decoded(data))
    if "cells" not in notebook:
        raise Unreadable("It is not a notebook of format 4. Open it in Jupyter, and save it again.")
    figures: list[Figure] = []
    cells = []
    for number, cell in enumerate(notebook["cells"], 1):
        try:
            cells += _with_outputs(cell, figures)
        except (TypeError, ValueError, LookupError, AttributeError):
            cells.append(_text_cell(looks.unread(f"cell {number}")))
    text = IpynbConverter().convert(io.BytesIO(orjson.dumps({"cells": cells})), StreamInfo(charset="utf-8")).markdown
    return looks.finished(text, figures, _facts(notebook))


def _with_outputs(cell: Any, figures: list[Figure]) -> list[dict[str, Any]]:
    source = "".join(cell["source"])
    for name, shown in (cell.get("attachments") or {}).items():
        source = source.replace(f"(attachment:{name})", f"({_picture(shown, figures).partition('(')[2][:-1]})")
    outputs = [_text_cell(text) for each in cell.get("outputs", ()) for text in _output(each, figures) if text]
    return [{"cell_type": cell["cell_type"], "source": [source]}, *outputs] if source.strip() else outputs


def _output(output: Any, figures: list[Figure]) -> Iterator[str]:
    shown = output.get("data", {})
    if picture := _picture(shown, figures):
        yield picture
    elif written := shown.get("text/markdown") or shown.get("text/latex"):
        yield "".join(written)
    elif "image/svg+xml" in shown:
        yield markup.picture(figures, "image/svg+xml", "".join(shown["image/svg+xml"]).encode(), "")
    elif any("plotly" in kind or "vega" in kind for kind in shown):
        yield looks.unread("a chart")
    elif "<table" in (page := "".join(shown.get("text/html", ""))) or (page and _has_only_a_name(shown)):
        from loom.convert.html import marked_markdown

        yield marked_markdown(page, figures)
    else:
        error = f"{output['ename']}: {output['evalue']}" if "ename" in output else ""
        printed = COLOUR_CODE.sub("", "".join(output.get("text") or shown.get("text/plain") or error))
        if printed.strip():
            yield f"Output:\n{markup.code_block(printed[:LONGEST_OUTPUT])}"
        if len(printed) > LONGEST_OUTPUT:
            yield looks.unread(f"an output past its first {LONGEST_OUTPUT:,} characters")


def _has_only_a_name(shown: Any) -> bool:
    """Whether an output's plain text is missing, or is only such as <IPython.core.display.HTML object>."""
    return "".join(shown.get("text/plain", "<")).startswith("<")


def _picture(shown: Any, figures: list[Figure]) -> str:
    kind = next((each for each in PICTURE_TYPES if each in shown), None)
    return markup.picture(figures, kind, base64.b64decode("".join(shown[kind])), "") if kind else ""


def _text_cell(text: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "source": [text]}


def _facts(notebook: Any) -> Facts:
    """Date a notebook by the last run of a cell, if Jupyter recorded that."""
    with suppress(TypeError, LookupError, AttributeError):
        known = notebook.get("metadata", {})
        runs = [str(at) for cell in notebook["cells"] for at in cell.get("metadata", {}).get("execution", {}).values()]
        authors = [str(each["name"]) for each in known.get("authors", ())]
        return Facts(str(known.get("title", "")), authors, max(runs, default=""))
    return Facts()
