"""The one redactor. Whatever Loom stores, prints or sends passes through it."""

import re
from collections.abc import Iterable
from typing import Any

from loom.core.nested import with_strings_changed

MASK = "[secret]"
SHORTEST_SECRET = 6  # anything shorter would blank out ordinary words


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        longest_first = sorted({secret for secret in secrets if len(secret) >= SHORTEST_SECRET}, key=len, reverse=True)
        self.pattern = re.compile("|".join(map(re.escape, longest_first)) or r"(?!)")
        self._secrets = longest_first

    def __call__(self, text: str) -> str:
        return self.pattern.sub(MASK, text) if self._secrets else text

    def finds_one_in(self, data: bytes) -> bool:
        """Look in a file's bytes. Windows may save text as UTF-16."""
        encodings = ("utf-8", "utf-16-le", "utf-16-be")
        return any(secret.encode(name, errors="replace") in data for secret in self._secrets for name in encodings)

    def deep(self, value: Any) -> Any:
        """Mask every string in a JSON-like value, before quoting or escaping can disguise a secret."""
        return with_strings_changed(value, self)
