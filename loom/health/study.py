from loom.health.feature import Feature

FEATURES: tuple[Feature, ...] = ()
