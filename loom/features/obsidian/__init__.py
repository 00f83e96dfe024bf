"""The conversation inside Obsidian, with no plugin: questions in any note, and requests in Loom.md."""

from loom.core.feature import Feature, Steps

FEATURE = Feature(
    __name__,
    "Answer what you type in Obsidian.",
    needs=["ask", "capture", "conversation"],
    steps=[Steps("retrieve", "steps:steps", first=True)],
)
