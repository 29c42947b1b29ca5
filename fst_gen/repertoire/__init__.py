"""What an author offers, and the way to and from the text as it is printed."""

from fst_gen.repertoire.base import Repertoire

__all__ = ["Repertoire"]
