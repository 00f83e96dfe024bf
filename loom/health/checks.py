"""The doctor's row for the skills."""
