"""Model files: our own JSON, and Nielsen's."""
