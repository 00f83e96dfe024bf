"""Work through complaints: repair what the notes lack, with proof, or ask the owner."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Repair gaps")
