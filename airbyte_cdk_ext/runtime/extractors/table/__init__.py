"""Records from names and cells."""
