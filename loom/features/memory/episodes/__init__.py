"""The nightly pass that turns older chat messages into episodes, insights and lasting facts."""
