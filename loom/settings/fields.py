"""Every setting, from the one place where each is defined. A field `daily_budget` is the variable LOOM_DAILY_BUDGET."""

from loom.settings.anki import AnkiSettings
from loom.settings.calendar import CalendarSettings
from loom.settings.chat import ChatSettings
from loom.settings.core import CoreSettings
from loom.settings.fitness import FitnessSettings
from loom.settings.google import GoogleSettings
from loom.settings.loop import LoopSettings
from loom.settings.mail import MailSettings
from loom.settings.memory import MemorySettings
from loom.settings.planning import PlanningSettings
from loom.settings.platforms import PlatformSettings
from loom.settings.study import StudySettings
from loom.settings.values import CHAT_SERVICES, FIELDS, Field, as_list, folders
from loom.settings.web import WebSettings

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
