"""A plan for the day, laid out by code."""
