"""Proofs that a network meets a requirement for all its inputs, and the inputs that break one."""
