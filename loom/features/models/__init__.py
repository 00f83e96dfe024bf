"""List and fetch the small models that run on this machine. Only the terminal can start a download."""

from loom.core.feature import Check, Feature, Op

FEATURE = Feature(
    __name__,
    "List or fetch the small models that run on this machine.",
    group="Run",
    operations=[
        Op("ops:list_models", cli=("models list", "models"), read_only=True),
        Op("ops:get", cli="models get"),
    ],
    doctor=[Check("models", "ops:check")],
)
