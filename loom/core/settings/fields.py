"""Every setting, from the one place where each is defined. A field `daily_budget` is the variable LOOM_DAILY_BUDGET."""

from functools import cache
from typing import Any

from loom.core import registry
from loom.core.errors import SettingError
from loom.core.settings.chat import ChatAddressSettings
from loom.core.settings.core import CoreSettings
from loom.core.settings.values import Field


class Settings(
    CoreSettings,
    ChatAddressSettings,
):
    """The settings that belong to no one feature. Any setting at all can be read by its name."""

    def value(self, name: str) -> Any:
        return all_fields()[name].__get__(self, Settings)

    def is_on(self, *switches: str) -> bool:
        """Tell whether any of these settings is on. With none, there is nothing to switch on."""
        return not switches or any(map(self.value, switches))

    def require(self, *switches: str) -> None:
        if not self.is_on(*switches):
            field = all_fields()[switches[0]]
            warning = f" Warning: {field.risk}" if field.risk else ""
            raise SettingError(f"That is switched off.{warning} Run: loom setup --yes --set {field.variable}=1")


@cache
def all_fields() -> dict[str, Field[Any]]:
    groups: list[Any] = [*Settings.__bases__, *(each.settings for each in registry.features() if each.settings)]
    return {name: field for group in groups for name, field in group.fields().items()}
