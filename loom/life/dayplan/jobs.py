from loom.work.tasks import TaskKind
from loom.work.upkeep import Upkeep

KINDS: dict[str, TaskKind] = {}
UPKEEP: dict[str, Upkeep] = {}
