"""Every setting, from the one place where each is defined. A field `daily_budget` is the variable LOOM_DAILY_BUDGET."""

from loom.settings.chat import ChatSettings
from loom.settings.core import CoreSettings
from loom.settings.memory import MemorySettings
from loom.settings.values import CHAT_SERVICES, FIELDS, Field, as_list, folders

__all__ = ["CHAT_SERVICES", "FIELDS", "GROUPS", "Field", "Settings", "as_list", "folders"]


class Settings(CoreSettings, ChatSettings, MemorySettings):
    pass


GROUPS = Settings.__bases__
