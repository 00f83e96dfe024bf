"""Reach the strings in a JSON-like value, however deep they lie."""

from collections.abc import Callable, Iterator
from typing import Any


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)


def with_strings_changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: with_strings_changed(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [with_strings_changed(each, change) for each in value]
    return value
