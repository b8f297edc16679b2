"""Which model runs, how it is changed, and what it computes."""
