"""Tuning: from a recording of the plant to a twin of it, and from the twin to a controller."""
