"""Turn files into Markdown. Nothing here knows of the vault."""
