"""From one saved response to a manifest, with a stream for each list in it."""
