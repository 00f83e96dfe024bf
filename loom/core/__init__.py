"""What every other package stands on: the declarations, the caller, results, settings and errors."""

__version__ = "0.1.0"
