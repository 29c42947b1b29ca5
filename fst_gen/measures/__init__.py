"""Statistics of a text, shared by reviewers and reports."""
