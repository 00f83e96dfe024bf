"""Wording that notes, chats and the terminal share."""

import re


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: list[str] | list[int], most: int = 5) -> str:
    """Name the first few, and count the rest."""
    named = ", ".join(map(str, sorted(names)[:most]))
    return f"{named} and {len(names) - most} more" if names[most:] else named


def fence_for(code: str) -> str:
    """Give a Markdown fence that nothing in the code can close."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
