"""The Loop's kinds of task."""

from loom.work.payloads import CARD
from loom.work.tasks import TaskKind, lazily

KINDS: dict[str, TaskKind] = {CARD: TaskKind(lazily("loom.features.loop.card_jobs", "go_on"))}
