"""Keep a file as it came, and extract its text into a raw note."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Grow a wiki")
