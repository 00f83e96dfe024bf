"""Decide what is private, for notes, files, queue items, records and events. Nothing else does."""
