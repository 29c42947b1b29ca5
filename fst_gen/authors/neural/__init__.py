"""A neural language model as the author."""
