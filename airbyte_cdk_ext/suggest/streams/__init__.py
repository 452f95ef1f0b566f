"""Turning each list into a stream: its extractor, key, cursor and schema."""
