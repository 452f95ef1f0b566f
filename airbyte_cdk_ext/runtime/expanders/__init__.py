"""Turning a parent into the records of a list that it holds."""
