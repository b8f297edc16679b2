"""The quick forward pass: folded matrices and recorded numpy calls."""
