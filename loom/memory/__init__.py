"""Typed notes under memory/, queried through the index, with their use taken from the event log."""
