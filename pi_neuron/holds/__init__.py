"""Stops, latches and trips: what holds outputs across crashes and restarts."""
