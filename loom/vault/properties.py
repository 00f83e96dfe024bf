"""Read a note's properties as text and edit them in place, because loading and dumping YAML changes values."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from loom.core.patterns import compiled_on_use

TEMPLATE_CODE = compiled_on_use(r"\{\{|<%|\$\{")
BLOCK = compiled_on_use(r"\A---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)
# A top-level key, with the indented or listed lines that belong to it and the comments among them.
ENTRY = compiled_on_use(
    r"""^["']?([^\s#:"'-][^:\n]{0,200}?)["']?[ \t]*:(?=\s).*\n"""
    r"(?:(?:[ \t]*+\r?\n|#.*\n)*+(?:[ \t]++\S|-(?=\s)|\]).*\n)*+",
    re.MULTILINE,
)
MAX_BLOCK = 100_000


class Frontmatter(NamedTuple):
    values: dict[str, Any]  # keys in lower case; every scalar is a string
    start: int = 0  # the span of the YAML between the rules
    end: int = 0
    body_start: int = 0
    problem: str | None = None
    bad_line: str = ""  # the start of the first entry that is not valid YAML


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Make the splices in one pass. They are in order, and their offsets are into the text as it is given."""
    parts, position = [], 0
    for start, end, new in splices:
        parts += [text[position:start], new]
        position = max(position, end)
    return "".join([*parts, text[position:]])


class Scalar(NamedTuple):
    start: int  # the span includes its quotes
    end: int
    value: str
    style: str  # a quote, `|` or `>`, or empty for a plain one


def scalars(text: str, start: int, end: int) -> list[Scalar]:
    """Each key and value in a stretch of YAML, as far as it is valid."""
    import yaml

    found = []
    with suppress(yaml.YAMLError, ValueError):
        for token in yaml.scan(text[start:end], yaml.BaseLoader) if end - start <= MAX_BLOCK else ():
            if isinstance(token, yaml.ScalarToken):
                span = (start + token.start_mark.index, start + token.end_mark.index)
                found.append(Scalar(*span, token.value, token.style or ""))
    return found


def parse(text: str) -> Frontmatter:
    block = BLOCK.match(text)
    if not block:
        return Frontmatter({})
    place = (block.start(1), block.end(1), block.end())
    values = _load(block[1])
    if values is not None:
        return Frontmatter(values, *place)
    entries = [entry[0] for entry in ENTRY.finditer(block[1])]
    if not entries:
        return Frontmatter({})  # prose between two rules
    # One bad line, as templates have, must not hide the aliases beside it.
    loaded = [(entry, _load(entry)) for entry in entries]
    readable = {key: value for _, values in loaded for key, value in (values or {}).items()}
    bad_line = next((entry.splitlines()[0][:60] for entry, values in loaded if values is None), "")
    where = f" at `{bad_line}`" if bad_line else ""
    problem = f"its properties are not valid YAML{where}; its text is still searched"
    return Frontmatter(readable, *place, problem, bad_line)


def is_safe_to_load(source: str) -> bool:
    """The C parser recurses on nesting, and enough of it would kill the process."""
    return len(source) <= MAX_BLOCK and not re.search(r"(?:[\[{]\s*){50}|(?:- ){50}", source)


def _load(source: str) -> dict[str, Any] | None:
    if not is_safe_to_load(source):
        return None
    from loom.vault import yaml_text  # slow to import, and many notes have no properties

    loaded = yaml_text.load(source)
    return {key.lower(): value for key, value in loaded.items()} if isinstance(loaded, dict) else None


def as_list(value: Any) -> list[str]:
    """The strings in a property, whether it holds one or a list."""
    items = value if isinstance(value, list) else [value]
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def render(values: Mapping[str, Any]) -> str:
    from loom.vault import yaml_text

    given = {key: value for key, value in values.items() if value is not None}
    return yaml_text.dump(given) if given else ""


def compose(values: Mapping[str, Any], body: str) -> str:
    return f"---\n{render(values)}---\n{body}"


def entry_of(text: str, front: Frontmatter, key: str) -> re.Match[str] | None:
    found = [entry for entry in ENTRY.finditer(text, front.start, front.end) if entry[1].lower() == key]
    return found[-1] if found else None


def setting(text: str, front: Frontmatter, key: str, value: Any) -> Splice:
    """Make the splice that sets one property, or removes it when `value` is None."""
    entry = entry_of(text, front, key.lower())
    line = render({entry[1] if entry else key: value})
    if not front.body_start:
        return Splice(0, 0, f"---\n{line}---\n" if line else "")
    if not entry:
        return Splice(front.end, front.end, line)
    return Splice(*entry.span(), line.replace("\n", f"{_comment_on(entry[0])}\n", 1))


def _comment_on(entry: str) -> str:
    """The comment that ends an entry's first line. Only the parser can tell it from a `#` in a quoted value."""
    first, _, rest = entry.replace("\r", "").partition("\n")
    starts = (found.start() for found in islice(re.finditer(r"(?<![ \t])[ \t]+#", first), 20))
    return next((first[at:] for at in starts if _load(f"{first[:at]}\n{rest}") == (_load(entry) or {})), "")


def adding(text: str, front: Frontmatter, key: str, item: str) -> Splice:
    """Make the splice that adds to a list property, in the style in which the list is written."""
    entry = entry_of(text, front, key)
    if not entry:
        return setting(text, front, key, [item])
    quoted = json.dumps(item, ensure_ascii=False)
    value_start = text.index(":", entry.end(1)) + 1
    value = text[value_start : entry.end()]
    if flow := re.match(r"\s*\[(.*?)\s*\][ \t]*(?:#.*)?\s*\Z", value, re.DOTALL):
        end = value_start + flow.end(1)
        return Splice(end, end, f"{', ' if flow[1] and not flow[1].endswith(',') else ''}{quoted}")
    if re.match(r"[ \t]*(#.*)?\r?\n", value):
        bullet = re.search(r"^[ \t]*-(?=\s)", value, re.MULTILINE)
        return Splice(entry.end(), entry.end(), f"{bullet[0] if bullet else '  -'} {quoted}\n")
    return Splice(value_start, entry.end(), f"\n  -{value}  - {quoted}\n")
