"""Loading a manifest file, the schema that it must fit, and messages about it."""
