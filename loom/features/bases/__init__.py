"""Run Obsidian's bases without the app."""

from loom.core.feature import Adds, Feature, Hook, Op

FEATURE = Feature(
    __name__,
    "Run an Obsidian base, and list its rows.",
    group="Ask and save",
    needs=["query"],
    operations=[Op("ops:base", cli="base", chat="/base", tool="base", read_only=True, for_skills=True)],
    hooks=[Adds(Hook.READING, "reading:rows_for_reader")],
)
