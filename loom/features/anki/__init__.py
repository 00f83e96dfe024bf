"""Flashcards that rest on quotes, kept in the vault and pushed to Anki."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Study")
