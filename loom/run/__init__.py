"""Keep Loom running: set-up, the workers, their service units, and the doctor."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "Set Loom up, and keep it running.", group="Run")
