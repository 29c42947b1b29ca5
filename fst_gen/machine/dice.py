"""Random numbers as part of a path, for what is decided only when the path is printed."""

import numpy as np

from fst_gen.arrays import Ragged, offsets_of
from fst_gen.machine.lattice import FINAL, Lattice

_DICE, _FACES = 8, 256  # 64 bits


def with_dice(lattice: Lattice, first_face: int) -> Lattice:
    """Each path goes on through a row of dice, whose faces have the labels from `first_face`."""
    throws = np.arange(_DICE * _FACES)
    die, face = np.divmod(throws, _FACES)
    onward = np.where(die + 1 < _DICE, lattice.states + die + 1, FINAL)
    return Lattice(
        first_arc=offsets_of(np.append(lattice.degree, [_FACES] * _DICE)),
        target=np.append(np.where(lattice.target == FINAL, lattice.states, lattice.target), onward),
        cost=np.append(lattice.cost, np.full(len(throws), np.log(_FACES))),
        author_cost=np.append(lattice.author_cost, np.zeros(len(throws))),
        step=np.append(lattice.step, np.zeros(len(throws), lattice.step.dtype)),
        run_start=np.append(lattice.run_start, len(lattice.labels) + face),
        run_size=np.append(lattice.run_size, np.ones(len(throws), lattice.run_size.dtype)),
        labels=np.append(lattice.labels, first_face + np.arange(_FACES, dtype=np.int32)),
        starts=lattice.starts,
    )


def thrown(labels: Ragged, first_face: int) -> tuple[Ragged, list[int]]:
    """The labels of whole paths without their dice, and the number that each has thrown."""
    is_face = labels.values >= first_face
    numbers = (labels.values[is_face] - first_face).astype(np.uint8).view("<u8").tolist()
    return Ragged(labels.values[~is_face], offsets_of(labels.sizes - _DICE)), numbers
