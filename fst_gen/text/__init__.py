"""Files to tokens to sentences, and back to prose. Knows no automata."""
