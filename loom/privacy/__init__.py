"""The one place that decides what is private, for notes, files, queue items, records and events."""
