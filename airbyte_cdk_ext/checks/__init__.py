"""Checking a manifest file offline: no request, none of the user's code, no credentials."""
