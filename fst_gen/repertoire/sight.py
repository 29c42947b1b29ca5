"""How closely reviewers look at an author's texts. What none of them sees need not be expanded."""

from collections.abc import Iterable
from typing import NamedTuple


class Sight(NamedTuple):
    lengths: bool = False
    letters: bool = False  # all of them, but with no regard to the words that they make
    # The phrases that it tells from all other words; None if it may tell any two words apart.
    phrases: frozenset[str] | None = frozenset()

    @classmethod
    def of_all(cls, sights: Iterable["Sight"]) -> "Sight":
        lengths, letters, phrases = zip(BLIND, *sights, strict=True)
        listed = None if None in phrases else frozenset().union(*phrases)
        return cls(any(lengths), any(letters), listed)

    @property
    def allows_hiding(self) -> bool:
        return not self.letters and self.phrases is not None


BLIND, LENGTHS, LETTERS = Sight(), Sight(lengths=True), Sight(letters=True)
EVERYTHING = Sight(True, True, None)
