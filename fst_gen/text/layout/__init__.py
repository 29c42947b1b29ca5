"""Telling the running text from what the page adds: headings, labels and line ends."""
