"""Read the vault's own Obsidian settings, of which any file or key may be missing, and make obsidian:// addresses."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from loom.vault.names import fold


class ObsidianSettings:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.problems: dict[str, str] = {}

    def read(self, name: str) -> dict[str, Any]:
        path = f".obsidian/{name}.json"
        try:
            values = json.loads((self._root / path).read_bytes())
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            self.problems[path] = f"these Obsidian settings cannot be read, so the defaults apply ({error})"
            return {}
        return values if isinstance(values, dict) else {}

    @cached_property
    def app(self) -> dict[str, Any]:
        return self.read("app")

    @cached_property
    def _ignore_filters(self) -> list[re.Pattern[str]]:
        patterns = []
        rules = self.app.get("userIgnoreFilters")
        for rule in rules if isinstance(rules, list) else [rules]:
            if isinstance(rule, str) and rule.strip():
                is_regex = len(rule) > 2 and rule[0] == rule[-1] == "/"
                try:
                    patterns.append(re.compile(rule[1:-1] if is_regex else f"^{re.escape(fold(rule))}", re.IGNORECASE))
                except re.error as error:
                    self.problems[".obsidian/app.json"] = f"Loom cannot read {rule} in “Excluded files” ({error.msg})"
        return patterns

    def excludes(self, path: str) -> bool:
        return any(pattern.search(fold(path)) for pattern in self._ignore_filters)


def obsidian_uri(root: Path, path: str, heading: str = "") -> str:
    from urllib.parse import quote

    file = f"{path}#{heading}" if heading else path
    return f"obsidian://open?vault={quote(root.name, safe='')}&file={quote(file, safe='')}"
