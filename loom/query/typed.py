"""Give a note's properties with the types that Obsidian's YAML reader gives them, which bases compare by."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from loom.vault.note import Note
from loom.vault.properties import ENTRY, is_safe_to_load
from loom.vault.yaml_text import TEXT_LOADER

# YAML 1.2, in which `no` is a word and `012` is twelve. PyYAML's own types are those of 1.1.
WORDS = dict.fromkeys(("", "~", "null", "Null", "NULL"), None) | {
    spelt: word == "true" for word in ("true", "false") for spelt in (word, word.title(), word.upper())
}
NUMBER = re.compile(r"[-+]?(?:\d{1,200}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?", re.ASCII)
MOST_VALUES, MOST_CHARACTERS = 10_000, 1_000_000  # a YAML alias can repeat a list without end
DEEPEST = 10


def typed_properties(note: Note) -> dict[str, Any]:
    """Read the properties, with their keys as they are written. A number is a float, and a date is still text."""
    block = note.text[note.front.start : note.front.end]
    sources = [entry[0] for entry in ENTRY.finditer(block)] if note.front.problem else [block]
    properties: dict[str, Any] = {}
    reader = _Reader()
    for source in filter(is_safe_to_load, filter(None, sources)):
        with suppress(yaml.YAMLError, ValueError, RecursionError):
            if isinstance(entries := reader.value(yaml.compose(source, TEXT_LOADER), 0), dict):
                properties |= entries
    return properties


class _Reader:
    def __init__(self) -> None:
        self._values, self._characters = 0, 0

    def value(self, node: yaml.Node | None, depth: int) -> Any:
        self._values += 1
        if isinstance(node, yaml.ScalarNode):
            text = self._text(node)
            return text if node.style else WORDS.get(text, float(text) if NUMBER.fullmatch(text) else text)
        if node is None or depth > DEEPEST:
            return None
        if isinstance(node, yaml.MappingNode):
            named = (pair for pair in self._within_limits(node) if isinstance(pair[0], yaml.ScalarNode))
            return {self._text(key): self.value(each, depth + 1) for key, each in named}
        match node.value:
            case [yaml.SequenceNode(value=[yaml.ScalarNode() as target], flow_style=True)] if node.flow_style:  # type: ignore[attr-defined]
                return f"[[{self._text(target)}]]"  # a link with no quotes around it
        return [self.value(each, depth + 1) for each in self._within_limits(node)]

    def _text(self, node: yaml.ScalarNode) -> str:
        self._characters += len(node.value)
        return str(node.value)

    def _within_limits(self, node: yaml.Node) -> Iterator[Any]:
        for each in node.value:
            if self._values > MOST_VALUES or self._characters > MOST_CHARACTERS:
                return
            yield each
