"""Reminders and scheduled prompts."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Automate")
