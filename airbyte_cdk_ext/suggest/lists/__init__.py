"""Finding the lists of records in some responses."""
