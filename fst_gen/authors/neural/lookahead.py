"""A backward table of the last token, learnt from the model's own scores as it writes."""

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints

_REACH = 5  # words; the last token says little about an end that is further off
_USUAL_CHANCE = 0.05  # of ending after any one word, for a token that has not been met


class Lookahead:
    """B[t, r]: the chance that a sentence ends exactly r words after the one that holds token t."""

    def __init__(self, tokens: int) -> None:
        self._table = np.full((tokens, _REACH), _USUAL_CHANCE, np.float32)
        self._visits = np.full(tokens, 0.5)

    def learn(
        self, last: int, stopping: float, following: Ints, probs: Floats, starts_word: Bools
    ) -> None:
        """One step of the sweep, given the chance of a stop and of some other tokens after one."""
        ahead = self._table[following]
        seen = (probs * ~starts_word) @ ahead
        seen[1:] += (probs * starts_word) @ ahead[:, :-1]
        seen[0] += stopping
        self._visits[last] += 1
        self._table[last] += (seen - self._table[last]) / self._visits[last]

    def promise(self, tokens: Ints, words: Ints, length_weights: Floats) -> Floats:
        """ln of the weight that a sentence can expect for its length, after so many words."""
        weights = np.append(length_weights, np.zeros(_REACH + 1))
        words = np.minimum(words, len(length_weights))
        near = (self._table[tokens] * weights[words[..., None] + np.arange(_REACH)]).sum(axis=-1)
        from_here = np.cumsum(weights[::-1])[::-1] * _USUAL_CHANCE
        # The table may be wrong, so nothing that is allowed has a promise of 0.
        return np.asarray(np.log(near + from_here[words + _REACH] + from_here[words] / 50 + 1e-300))
