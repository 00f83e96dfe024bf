"""The notes as SQL tables, as one caller may see them."""
