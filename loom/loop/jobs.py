from loom.work.tasks import TaskKind

KINDS: dict[str, TaskKind] = {}
