"""Stored examples, and the job that trains on them."""
