"""Read a task's priority as people type it."""

from loom.core.errors import UsageError

PRIORITIES = HIGH, NORMAL, LOW = "high", "normal", "low"
OTHER_NAMES = {"urgent": HIGH, "highest": HIGH, "1": HIGH, "medium": NORMAL, "2": NORMAL, "3": LOW, "lowest": LOW}


def priority_in(text: str) -> str:
    word = text.strip().lower() or NORMAL
    if (word := OTHER_NAMES.get(word.removeprefix("p"), word)) not in PRIORITIES:
        raise UsageError(f"{text[:40]!r} is not a priority. Use high, normal or low.")
    return word
