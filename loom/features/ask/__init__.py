"""Answer a question from the notes, with citations that code has checked."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Ask and save")
