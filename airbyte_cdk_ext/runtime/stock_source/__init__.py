"""Our components inside a source that is not ours."""
