"""Read the declarations of all features. The doors, the workers, the doctor and the settings are made from these."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from loom.core.feature import Adds, Code, DecisionKind, Feature, Hook, Op

if TYPE_CHECKING:
    from loom.core.settings import Settings


@cache
def features() -> tuple[Feature, ...]:
    """Import each declaration by its name. This is the one place where a low package reaches up."""
    packages = [f"loom.features.{name}" for name in import_module("loom.features").NAMES]
    return tuple(import_module(package).FEATURE for package in (*packages, "loom.doors", "loom.run"))


def operations() -> list[Op]:
    return [op for feature in features() for op in feature.operations]


def added_to(hook: Hook) -> list[Adds]:
    """List what is declared for a hook, switched on or not."""
    return [each for feature in features() for each in feature.hooks if each.hook is hook]


def hooked(hook: Hook, settings: "Settings") -> list[Any]:
    """Load what the features that are switched on give to a hook."""
    return [each.load() for each in added_to(hook) if settings.is_on(*each.switch)]


@cache
def decision_kinds() -> dict[str, DecisionKind]:
    """List the kinds of proposal by name, switched on or not, since their notes stay in the vault."""
    return {each.kind: each for feature in features() for each in feature.hooks if isinstance(each, DecisionKind)}


def all_code() -> list[Code]:
    """List all that the declarations name."""
    parts = [part for feature in features() for part in feature.parts() if part.target]
    parts += [steps.listener for feature in features() for steps in feature.steps if steps.listener]
    return parts + [upkeep.has_work for feature in features() for upkeep in feature.upkeep]
