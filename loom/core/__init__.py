"""What every other package stands on: the declarations, the caller, results, settings and errors."""
