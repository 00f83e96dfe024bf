"""Learning from the vault: the tutor, the examiner, exam readiness and cards."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Study")
