"""Turn raw sources into linked notes in which each claim has its quote."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Grow a wiki")
