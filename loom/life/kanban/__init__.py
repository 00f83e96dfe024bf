"""A task board of notes, whose folder is their state."""
