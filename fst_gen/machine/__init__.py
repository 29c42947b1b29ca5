"""Weighted acceptors as arrays, and the bridge to OpenFst. Knows no text."""
