"""The one redactor. Whatever Loom stores, prints or sends passes through it."""

import re
from collections.abc import Iterable
from typing import Any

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
        return any(secret.encode(errors="replace") in data for secret in self._secrets)

    def deep(self, value: Any) -> Any:
        """Mask every string in a JSON-like value, before quoting or escaping can disguise a secret."""
        if isinstance(value, str):
            return self(value)
        if isinstance(value, dict):
            return {key: self.deep(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.deep(item) for item in value]
        return value
