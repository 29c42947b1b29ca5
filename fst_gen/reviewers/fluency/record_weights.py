"""Record-conditioned n-gram weights: what an n-gram model cannot see of how wording varies.

A record's traits are the fields that it has, and their values. Ridge regression on the traits
predicts the share of a record's texts that use each n-gram. An n-gram then costs less by the log
of how far that share is above its share of all the examples, or more if it is below.

It also costs by its rarity: the chance that none of a few texts for the record would use it. An
n-gram model charges for every choice among common wordings, and so favours any one writer's fixed
formula. Rarity charges only for what few would write.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import numpy as np

from fst_gen.arrays import Floats, Ints, number_distinct
from fst_gen.machine.backoff import BackoffModel
from fst_gen.storable import Storable
from fst_gen.text.records import Record, field_key, strings_in

T = TypeVar("T", bound=Hashable)

Gram = tuple[int, ...]

_RIDGE = 30.0  # a trait with this many examples gets about half of the effect that they show
_SMOOTHING = 0.02  # added to both shares, so that the ratio of two rare ones says little
_STRENGTH = 0.5  # below 1, since the n-grams that end at one word tell much the same
_WRITERS = 4  # with more, only the rarest n-grams would cost; with one, all but the commonest
_RARITY_COST = 2.0  # more makes the best text safer, and samples less varied
_BONUS_SHARE = 1 / 3  # of a word's mean rarity; with more, texts run longer than people's
_LEAST_EXAMPLES = 3
_MOST_TRAITS = 300
_MOST_GRAMS = 5_000
_NEW = ":"  # after a field, the trait of having a value that is not known


@dataclass(frozen=True, eq=False)
class RecordWeights(Storable):
    """A record's predicted shares are `base` plus the `effects` of the traits that it has."""

    traits: list[str]
    grams: Ints  # [grams, order]: words, padded in front with -1
    usual: Floats  # [grams]: the share of all the examples that use each
    base: Floats  # [grams]
    effects: Floats  # [grams, traits]
    # Files from before these two fields charge nothing for rarity.
    rarity_cost: float = 0.0  # of an n-gram that nobody uses
    word_bonus: float = 0.0  # what each word gets back of that

    def costs(self, model: BackoffModel, completed: Ints, records: Sequence[Record]) -> Floats:
        """[completed, records]: what a word adds to a record's text, given the model's longest
        n-gram that it completes. Each shorter one that it completes counts too."""
        number = np.zeros(len(self.grams), np.int64)  # in the model
        for words in self.grams.T:
            number[words >= 0] = model.match(number[words >= 0], words[words >= 0])[0]
        index = np.full(len(model.keys), -1)
        index[number] = np.arange(len(number))
        chains = [completed]  # each n-gram, then its suffixes
        while chains[-1].any():
            chains.append(model.suffix[chains[-1]])
        grams, which = number_distinct(index[np.concatenate(chains)] + 1)
        grams = grams[1:] - 1  # the empty n-gram, which every chain ends with, is not among them
        shares = (self.base[grams, None] + self.effects[grams] @ self._traits_had(records)).clip(
            0, 1
        )
        ratio = (shares + _SMOOTHING) / (self.usual[grams, None] + _SMOOTHING)
        savings = _STRENGTH * np.log(ratio) + self.rarity_cost * _chance_of_use(shares)
        savings = np.vstack([np.zeros(len(records)), savings])
        saved = sum(savings[some] for some in np.split(which, len(chains)))
        return np.asarray(self.rarity_cost * self.grams.shape[1] - self.word_bonus - saved)

    def _traits_had(self, records: Sequence[Record]) -> Floats:
        row = {trait: number for number, trait in enumerate(self.traits)}
        has = np.zeros((len(row), len(records)))
        for index, record in enumerate(records):
            for field, values in _fields(record).items():
                if field in row:
                    known = [value for value in values if value in row] or [field + _NEW]
                    has[[row[trait] for trait in (field, *known)], index] = 1
        return has


def _chance_of_use(shares: Floats) -> Floats:
    return np.asarray(1 - (1 - shares) ** _WRITERS)


def _fields(record: Record) -> dict[str, dict[str, None]]:
    """The traits of the fields, as "price", each with those of its values, as "price: high"."""
    fields: dict[str, dict[str, None]] = {}
    for name, field in record.items():
        for value in strings_in(field):
            fields.setdefault(key := field_key(name), {})[f"{key}: {value.casefold()}"] = None
    return fields


def learn_record_weights(
    records: Sequence[Record], texts: Sequence[Gram], order: int
) -> RecordWeights | None:
    """From examples: each a record, and the words of its text. None if nothing recurs."""
    all_traits = [[*fields, *chain(*fields.values())] for fields in map(_fields, records)]
    traits, traits_had = _recurring(all_traits, _MOST_TRAITS)
    all_grams = [_grams_in(text, order) for text in texts]
    grams, grams_used = _recurring(all_grams, _MOST_GRAMS)
    if not (traits and grams):
        return None
    # Sums of products over the examples, which is all that the regression needs of them.
    with_traits = np.zeros((len(traits), len(traits)))
    with_grams = np.zeros((len(traits), len(grams)))
    usual = np.zeros(len(grams))
    for had, used in zip(traits_had, grams_used, strict=True):
        with_traits[had[:, None], had] += 1
        with_grams[had[:, None], used] += 1
        usual[used] += 1 / len(texts)
    count = with_traits.diagonal()
    mean = count / len(texts)
    effects = np.linalg.solve(
        with_traits - np.outer(count, mean) + _RIDGE * np.eye(len(traits)),
        with_grams - np.outer(count, usual),
    ).T
    base = usual - effects @ mean

    # A new value tells nothing, so it has the mean effect of its field's values.
    fields = [trait for trait in traits if ":" not in trait]
    is_value = np.array([[trait.startswith(f"{field}:") for field in fields] for trait in traits])
    of_new = effects @ (is_value * count[:, None] / count[[traits.index(f) for f in fields]])
    traits += [field + _NEW for field in fields]
    padded = np.array([(-1,) * (order - len(gram)) + gram for gram in grams], np.int32)
    effects = np.hstack([effects, of_new], dtype=np.float32)
    # With one text to a record, no writers can be seen to agree, and samples keep their variety.
    rarity_cost = _RARITY_COST * (1 - len(set(map(repr, records))) / len(records))
    mean_rarity = order * (1 - usual @ _chance_of_use(usual) / np.mean(list(map(len, all_grams))))
    bonus = float(_BONUS_SHARE * rarity_cost * mean_rarity)
    return RecordWeights(traits, padded, usual, base, effects, rarity_cost, bonus)


def _grams_in(text: Gram, order: int) -> list[Gram]:
    sizes = range(1, order + 1)
    return list(dict.fromkeys(text[i : i + n] for n in sizes for i in range(len(text) - n + 1)))


def _recurring(examples: list[list[T]], most: int) -> tuple[list[T], list[Ints]]:
    """The commonest items that several examples have, and each example's numbers."""
    counts = Counter(item for items in examples for item in items).most_common()
    kept = [item for item, count in counts if count >= _LEAST_EXAMPLES][:most]
    number = {item: index for index, item in enumerate(kept)}
    return kept, [np.array([number[i] for i in items if i in number], int) for items in examples]
