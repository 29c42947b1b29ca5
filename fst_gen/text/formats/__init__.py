"""A small reader for each kind of file. Each gives prose, with a blank line between paragraphs."""
