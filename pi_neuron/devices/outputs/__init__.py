"""The output drivers."""
