"""Connect the owner's accounts at outside services, and check them."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="The Loop")
