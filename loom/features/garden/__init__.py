"""Keep the vault tidy: find what is amiss, and propose what to do about it."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Tend")
