"""Sleep and training as monthly notes, and the load that they add up to."""

from loom.core.feature import ALWAYS, Adds, Feature, Hook

FEATURE = Feature(
    __name__,
    "",
    group="Life",
    needs=["accounts"],
    hooks=[Adds(Hook.ACCOUNT, "accounts:ACCOUNTS", switch=ALWAYS)],
)
