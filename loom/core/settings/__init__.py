"""Settings: what they are (`fields`), and where their values come from (`sources`)."""

from loom.core.settings.fields import Settings
from loom.core.settings.sources import load_settings, user_folder

__all__ = ["Settings", "load_settings", "user_folder"]
