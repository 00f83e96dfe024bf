"""Flashcards that rest on quotes, kept in the vault and pushed to Anki."""
