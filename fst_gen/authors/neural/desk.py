"""What the search for a sentence works with."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.authors.neural.echoes import Echoes
from fst_gen.authors.neural.guide import Guide
from fst_gen.authors.neural.lookahead import Lookahead
from fst_gen.authors.neural.page import Line, Page
from fst_gen.authors.neural.scorer import Reader, Tokens


class Effort(NamedTuple):
    width: int  # branches
    choices: int  # the likeliest tokens that each may go on with
    range: float  # how far their log probabilities may lie below the best
    least_end: float  # an end to which the model gives less is abrupt, and is not offered
    is_tidy: bool = True  # whether a text must not end inside a quotation


@dataclass
class Desk:
    """What lasts from one sentence to the next."""

    reader: Reader
    guide: Guide
    lookahead: Lookahead
    rng: np.random.Generator
    page: Page = field(default_factory=Page)
    written: Tokens = ()
    echoes: Echoes = field(default_factory=Echoes)


@dataclass(slots=True)
class Branch:
    tokens: Tokens
    line: Line
    owed: tuple[str, ...]  # phrases
    log_weight: float = 0.0
    cost: float = 0.0  # −ln of its probability under the model
    forced: Tokens = ()  # the rest of a phrase that it has begun
    end_chance: float = 0.0  # that the model gave to stopping where it has
    promise: float = 0.0  # from the look-ahead
    verdict: float = 0.0  # the reviewers' cost so far
    following: Floats | None = None  # at an exit: the log probabilities of the next token
