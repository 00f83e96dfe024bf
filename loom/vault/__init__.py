"""Read and write the vault on disk: its layout, its notes and links, and writes that cannot damage a file."""
