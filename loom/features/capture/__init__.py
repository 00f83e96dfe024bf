"""Save what the owner sends, word for word, and then title and link it."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Ask and save")
