"""`loom serve`: the page and the API, on loopback."""
