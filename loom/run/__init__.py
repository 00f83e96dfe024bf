"""Keep Loom running: set-up, the workers, their service units, and the doctor."""

from loom.core.feature import Feature, Steps

FEATURE = Feature(
    __name__,
    "Set Loom up, and keep it running.",
    group="Run",
    steps=[
        Steps("tasks", "workers:file_due_tasks", first=True),
        Steps("tasks", "workers:do_tasks"),
        Steps("tasks", "workers:sweep_private_files", closing=True),
    ],
)
