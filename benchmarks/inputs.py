"""Generated texts of any size and shape, so that timings are not only of English novels."""

import numpy as np

LATIN, CYRILLIC = "abcdefghiklmnoprstuvwy", "абвгдежзиклмнопрстуфхя"


def synthetic_text(words, *, vocabulary=None, mean_length=20, alphabet=LATIN, ending=". ", seed=0):
    """Zipfian words, each of which mostly follows a few others, as in a natural language.

    The vocabulary grows with the text, by Heaps' law, unless it is given; then all of it is used.
    """
    rng = np.random.default_rng(seed)
    size = vocabulary or int(25 * words**0.5)

    def zipf(n):
        return (size ** rng.random(n)).astype(np.int64) - 1

    ids, habits = zipf(words), zipf(4 * size).reshape(size, 4)
    for phase in (1, 2, 3):
        follows = np.arange(phase, words, 4)
        follows = follows[rng.random(len(follows)) < 0.7]
        ids[follows] = habits[ids[follows - 1], rng.integers(4, size=len(follows))]
    if vocabulary:
        ids[rng.choice(words, vocabulary, replace=False)] = np.arange(vocabulary)

    names = [_spelled(number + len(alphabet) ** 2, alphabet) for number in range(size)]
    forms = np.array([name + mark for mark in (" ", ", ", ending) for name in names], object)
    chance = rng.random(words)
    mark = np.where(chance < 1 / mean_length, 2, chance > 0.93)
    mark[-1] = 2
    return "".join(forms[mark * size + ids].tolist())


def _spelled(number, alphabet):
    rest, letter = divmod(number, len(alphabet))
    return (_spelled(rest, alphabet) if rest else "") + alphabet[letter]
