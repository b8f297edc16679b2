"""The neural network, with no I/O. Start at forward.py, which is the whole forward pass in its plainest form."""
