"""The input drivers."""
