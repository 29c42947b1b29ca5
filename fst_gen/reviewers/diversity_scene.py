"""Candidates laid out in the bins that they would fill, so that their repeats can be counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Floats, Ints, offsets_of, owners
from fst_gen.measures.diversity import Repeats
from fst_gen.reviewers.kinds.features import Context
from fst_gen.text.passage import Passage


class Events(NamedTuple):
    """Things to count: each in a bin, and for one of `width` features. Others are passed over."""

    bins: Ints
    features: Ints
    width: int


@dataclass(frozen=True)
class Scene:
    """Each item has bins of its own. Its first starts with the text before, not counted."""

    repeats: Repeats
    item: Ints  # [bins]
    sizes: Ints  # [items]: the tokens that each adds

    @classmethod
    def of(cls, items: Passage, context: Context, bin_size: int) -> "Scene":
        before, sizes = context.position % bin_size, items.bin_sizes()
        first_bin = offsets_of(-(-(before + sizes) // bin_size))
        item = owners(first_bin)
        # For each bin, how far into its item it starts: below 0, if it starts in the text before.
        start = (np.arange(len(item)) - first_bin.take(item)) * bin_size - before.take(item)
        position = np.arange(bin_size, dtype=np.int8)[:, None]
        is_before = position < (-start).clip(0).astype(np.int8)
        is_within = position < (sizes.take(item) - start).clip(max=bin_size).astype(np.int8)

        own = _windows(items.bin_tokens(), offsets_of(sizes).take(item) + start, bin_size)
        earlier = _windows(context.tokens, (context.end - before).take(item), bin_size)
        tokens = own + (earlier - own) * is_before
        return cls(Repeats.find(tokens, is_within & ~is_before), item, sizes)

    def tabulate(self, kinds: Sequence[Events]) -> Floats:
        """How often each item has each feature, with the kinds side by side."""
        firsts = offsets_of(np.array([kind.width for kind in kinds])).tolist()
        counts = np.zeros((len(self.sizes), firsts[-1]), np.float32)
        for (bins, features, width), first in zip(kinds, firsts, strict=False):
            kept = np.flatnonzero((features >= 0) & (features < width))
            cells = self.item.take(bins.take(kept)) * firsts[-1] + first + features.take(kept)
            np.add.at(counts.ravel(), cells, np.float32(1))
        return counts


def _windows(tokens: Ints, starts: Ints, size: int) -> Ints:
    """The tokens from each start on, [size, starts]. Anything may stand beyond their ends."""
    padding = np.zeros(size, np.int32)
    padded = np.concatenate([padding, tokens, padding], dtype=np.int32)
    return padded.take(starts + np.arange(size, 2 * size)[:, None])
