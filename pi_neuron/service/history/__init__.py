"""What the loop did: in memory, in files, and in totals."""
