"""An agenda from Google Calendar and ICS feeds, and study blocks."""

from loom.core.feature import ALWAYS, DecisionKind, Feature

FEATURE = Feature(__name__, "", group="Life", hooks=[DecisionKind("study_blocks", "writing:KIND", switch=ALWAYS)])
