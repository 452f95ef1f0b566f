"""One module for each type of extractor, named after it."""
