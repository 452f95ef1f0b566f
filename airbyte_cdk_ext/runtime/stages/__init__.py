"""The stages that every extractor offers: JSON text before its work, lookups and moves after."""
