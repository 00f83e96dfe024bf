"""Load and dump YAML so that every value is text and stays on its line."""

import re
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

TEXT_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Dumper(yaml.SafeDumper):
    """Keeps each value on one line, so that no text can pose as a key or as the closing rule."""

    def choose_scalar_style(self) -> str:
        return '"' if re.search("[\n\r\x85\u2028\u2029]", self.event.value) else super().choose_scalar_style()  # type: ignore[union-attr]


def load(source: str) -> Any:
    """Parse YAML, or give None if it is not valid."""
    try:
        return YAMLHandler().load(source, Loader=TEXT_LOADER) or {}
    except (yaml.YAMLError, ValueError, RecursionError):
        return None


def dump(values: dict[str, Any]) -> str:
    return f"{YAMLHandler().export(values, Dumper=_Dumper, sort_keys=False, width=1 << 30)}\n"
