"""The fast forward pass: folded matrices and recorded numpy calls. It is tested against network/forward.py."""
