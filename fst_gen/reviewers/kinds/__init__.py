"""The kinds of reviewer that decoding knows. A new reviewer subclasses one of them."""
