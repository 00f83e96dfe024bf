"""A plan for the day, laid out by code."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Life")
