"""Composition of an author with reviewers, and the picking of paths."""
