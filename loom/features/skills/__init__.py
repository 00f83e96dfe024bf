"""Skills that the owner runs by name: the shipped ones, and their own in ops/skills/."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Automate")
