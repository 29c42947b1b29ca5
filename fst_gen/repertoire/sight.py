"""How closely reviewers look at an author's texts. What none of them sees need not be expanded."""

from typing import NamedTuple


class Sight(NamedTuple):
    lengths: bool = False
    # The phrases that it tells from all other words; None if it may tell any two words apart.
    phrases: frozenset[str] | None = frozenset()

    def union(self, other: "Sight") -> "Sight":
        is_listed = self.phrases is not None and other.phrases is not None
        phrases = self.phrases | other.phrases if is_listed else None  # type: ignore[operator]
        return Sight(self.lengths or other.lengths, phrases)


BLIND, LENGTHS, EVERYTHING = Sight(), Sight(lengths=True), Sight(True, None)
