"""What every extractor offers, before and after its own work."""
