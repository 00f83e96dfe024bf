"""What is going on: the status, the pages that Obsidian shows, and the log as a story."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Review")
