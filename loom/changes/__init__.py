"""Stage, check, journal and undo every write to a knowledge note."""
