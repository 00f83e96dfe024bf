from loom.work.upkeep import Upkeep

UPKEEP: dict[str, Upkeep] = {}
