"""An agenda from Google Calendar and ICS feeds, and study blocks."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Life")
