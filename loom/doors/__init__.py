"""The ways in: the shell, the REPL, MCP, HTTP and Python. Each is made from the declarations, and names no feature."""

from loom.core.feature import Feature, Op

FEATURE = Feature(
    __name__,
    "Reach Loom from other programs.",
    group="Automate",
    operations=[Op("completion:completion", cli="completion", group="Run")],
)
