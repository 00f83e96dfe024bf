"""Every setting, from the one place where each is defined. A field `daily_budget` is the variable LOOM_DAILY_BUDGET."""

from loom.core.settings.anki import AnkiSettings
from loom.core.settings.calendar import CalendarSettings
from loom.core.settings.chat import ChatSettings
from loom.core.settings.core import CoreSettings
from loom.core.settings.fitness import FitnessSettings
from loom.core.settings.google import GoogleSettings
from loom.core.settings.loop import LoopSettings
from loom.core.settings.mail import MailSettings
from loom.core.settings.memory import MemorySettings
from loom.core.settings.planning import PlanningSettings
from loom.core.settings.platforms import PlatformSettings
from loom.core.settings.study import StudySettings
from loom.core.settings.values import CHAT_SERVICES, FIELDS, Field, as_list, folders
from loom.core.settings.web import WebSettings

__all__ = ["CHAT_SERVICES", "FIELDS", "GROUPS", "Field", "Settings", "as_list", "folders"]


class Settings(
    CoreSettings,
    ChatSettings,
    MemorySettings,
    LoopSettings,
    MailSettings,
    GoogleSettings,
    PlatformSettings,
    WebSettings,
    StudySettings,
    AnkiSettings,
    CalendarSettings,
    FitnessSettings,
    PlanningSettings,
):
    pass


GROUPS = Settings.__bases__
