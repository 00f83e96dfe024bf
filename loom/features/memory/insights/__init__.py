"""Lasting facts, each in a note of its own, with the time in which it holds."""
