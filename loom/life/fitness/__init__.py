"""Sleep and training as monthly notes, and the load that they add up to."""
