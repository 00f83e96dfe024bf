"""Wording that notes, chats and the terminal share."""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: list[str], most: int = 5) -> str:
    """Name the first few, and count the rest."""
    named = ", ".join(sorted(names)[:most])
    return f"{named} and {len(names) - most} more" if names[most:] else named
