"""A cost on saying things again. Held from ending a sentence, a small model goes round a loop."""

from collections import Counter, defaultdict

from fst_gen.authors.neural.scorer import Tokens

# The length of a run of tokens, and its cost for each time that it has stood before. Higher
# costs give a more varied text, and a less probable one.
_IN_TEXT, _IN_TEXT_COST, _MOST_IN_TEXT = 6, 2.0, 3
_IN_SENTENCE = {2: 0.5, 3: 2.0}


class Echoes:
    def __init__(self) -> None:
        self._recent: Tokens = ()
        self._followers: dict[Tokens, Counter[int]] = defaultdict(Counter)

    def write(self, sentence: Tokens) -> None:
        for token in sentence:
            self._followers[self._recent][token] += 1
            self._recent = (*self._recent, token)[1 - _IN_TEXT :]

    def costs(self, sentence: Tokens) -> dict[int, float]:
        """Of the tokens that would make an echo, after this much of the next sentence."""
        costs: dict[int, float] = defaultdict(float)
        run = (self._recent + sentence)[1 - _IN_TEXT :]
        for token, times in self._followers.get(run, {}).items():
            costs[token] += _IN_TEXT_COST * min(times, _MOST_IN_TEXT)
        for place in range(1, len(sentence)):
            for size, cost in _IN_SENTENCE.items():
                if sentence[max(place + 1 - size, 0) : place] == sentence[1 - size :]:
                    costs[sentence[place]] += cost
        return costs
