"""UNDECLARED: the doctor's rows that no feature declares yet."""

from functools import partial
from operator import attrgetter

from loom.core.settings.fields import all_fields
from loom.features.chat.channels import SWITCHES
from loom.health import chat
from loom.health.feature import Feature

FEATURES = (
    *(
        Feature(name, [partial(chat.service, name=name)], attrgetter(switch), all_fields()[switch].variable)
        for name, switch in SWITCHES.items()
    ),
    Feature("code sessions", [chat.code_sessions], lambda settings: settings.code_sessions, "LOOM_CODE_SESSIONS=1"),
    Feature("full agent", [chat.full_agent], lambda settings: settings.full_agent, "LOOM_FULL_AGENT=1"),
)
