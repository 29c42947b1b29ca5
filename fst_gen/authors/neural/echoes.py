"""A cost on saying things again. Held from ending a sentence, a small model goes round a loop."""

from collections import Counter, defaultdict

from fst_gen.authors.neural.scorer import Tokens

# The length of a run of tokens, and its cost for each time that it has stood before. Higher
# costs give a more varied text, and a less probable one.
_IN_TEXT, _IN_SENTENCE = {3: 0.4, 4: 0.3, 6: 1.5}, {2: 0.5, 3: 2.0}
_RECENT, _MOST_TIMES = 768, 4  # the tokens of the text that count; and the most times that do


class Echoes:
    def __init__(self) -> None:
        self._recent: Tokens = ()
        self._followers: dict[Tokens, Counter[int]] = {}

    def write(self, sentence: Tokens) -> None:
        self._recent = recent = (self._recent + sentence)[-_RECENT:]
        self._followers = defaultdict(Counter)
        for size in _IN_TEXT:
            for place in range(size - 1, len(recent)):
                self._followers[recent[place + 1 - size : place]][recent[place]] += 1

    def costs(self, sentence: Tokens) -> dict[int, float]:
        """Of the tokens that would make an echo, after this much of the next sentence."""
        costs: dict[int, float] = defaultdict(float)
        text = self._recent[-max(_IN_TEXT) :] + sentence
        for size, cost in _IN_TEXT.items():
            for token, times in self._followers.get(text[1 - size :], {}).items():
                costs[token] += cost * min(times, _MOST_TIMES)
        for place in range(1, len(sentence)):
            for size, cost in _IN_SENTENCE.items():
                if sentence[max(place + 1 - size, 0) : place] == sentence[1 - size :]:
                    costs[sentence[place]] += cost
        return costs
