"""UNDECLARED: the doctor's rows that no feature declares yet."""

from loom.health.feature import Feature

FEATURES: tuple[Feature, ...] = ()
