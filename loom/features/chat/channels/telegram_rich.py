"""A Telegram rich message, which is a tree of blocks, as Markdown and the blocks that hold files."""

from collections.abc import Iterator, Sequence
from typing import Any

Json = dict[str, Any]


def markdown_of(blocks: Sequence[Json]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def every_block(blocks: Sequence[Json]) -> Iterator[Json]:
    for block in blocks:
        yield block
        yield from every_block([*block.get("blocks", ()), *block.get("items", ())])


def _block(block: Json) -> str:
    """A kind that is not known here still gives its words."""
    text, inner = _inline(block.get("text")), markdown_of(block.get("blocks", ()))
    match block.get("type"):
        case "heading":
            text = f"{'#' * min(block.get('size', 1), 6)} {text}"
        case "pre":
            text = f"```{block.get('language', '')}\n{text}\n```"
        case "divider":
            text = "---"
        case "mathematical_expression":
            text = f"$${block.get('expression', '')}$$"
        case "list":
            text = "\n".join(map(_item, block.get("items", ())))
        case "table":
            text = _table(block.get("cells", ()))
        case "map":
            text = f"Location: {block['location']['latitude']}, {block['location']['longitude']}"
        case "blockquote" | "expandable_blockquote" | "pullquote":
            text, inner = "\n".join(f"> {line}".rstrip() for line in (text or inner).splitlines()), ""
    parts = (_inline(block.get("summary")), text, inner, _inline(block.get("caption")), _inline(block.get("credit")))
    return "\n\n".join(filter(None, parts))


def _item(item: Json) -> str:
    mark = f"{item['value']}. " if "value" in item else "- "
    box = ""
    if item.get("has_checkbox"):
        box = "[x] " if item.get("is_checked") else "[ ] "
    lines = "\n".join(filter(None, map(_block, item.get("blocks", ()))))
    return mark + box + lines.replace("\n", "\n" + " " * len(mark))


def _table(cells: Sequence[Sequence[Json]]) -> str:
    rows = [[text for cell in row for text in _columns(cell)] for row in cells]
    if not rows:
        return ""
    width = max(map(len, rows))
    rows.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows)


def _columns(cell: Json) -> list[str]:
    text = " ".join(_inline(cell.get("text")).split()).replace("|", "\\|")
    return [text, *[""] * (min(cell.get("colspan", 1), 100) - 1)]


def _inline(text: Any) -> str:
    """Rich text is a string, a list of rich text, or an object that wraps some."""
    if isinstance(text, list):
        return "".join(map(_inline, text))
    if not isinstance(text, dict):
        return str(text or "")
    if "expression" in text:
        return f"${text['expression']}$"
    words = _inline(text.get("text") or text.get("alternative_text") or text.get("button"))
    if text.get("type") == "strikethrough":  # the one style without which the words mean something else
        return f"~~{words}~~"
    aside = text.get("url") or text.get("email_address") or text.get("phone_number") or _inline(text.get("credit"))
    return f"{words} ({aside})" if aside and aside != words else words
