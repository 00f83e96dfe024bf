"""Search the vault through a disposable index, kept in the cache folder and brought up to date before every query."""
