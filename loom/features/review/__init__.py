"""Say yes or no to what Loom proposes, and see or take back what it has changed."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Review")
