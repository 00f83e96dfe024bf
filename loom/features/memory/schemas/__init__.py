"""Named sets of domains and fields, filled from conversation and recalled whole."""
