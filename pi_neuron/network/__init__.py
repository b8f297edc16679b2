"""The neural network, with no I/O. Start at forward.py, which is the whole forward pass in its plainest form."""

# Here, so that the loop's shared memory can be sized without importing numpy.
MOST_MEMORIES = 64
