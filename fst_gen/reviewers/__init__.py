"""Reviewers: norms and constraints, stated without reference to any author."""
