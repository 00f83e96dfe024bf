"""Find notes by their words, their meaning and their links."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Ask and save")
