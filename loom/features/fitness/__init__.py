"""Sleep and training as monthly notes, and the load that they add up to."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Life")
