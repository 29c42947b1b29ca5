"""Drawing a wording from the top down, with no lattice."""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple

from fst_gen.authors.grammar.modifiers import modified
from fst_gen.authors.grammar.spelling import spelled
from fst_gen.authors.grammar.syntax import (
    Call,
    Choice,
    Grammar,
    Item,
    Literal,
    Modified,
    Modifier,
    Pop,
    Recall,
    Save,
    Sign,
    Wording,
)
from fst_gen.errors import TooLargeError

MAX_STEPS = 1_000_000

Steps = Sequence[Any]
"""Strings, signs, forks and the instructions below."""


class Fork:
    """A choice. Its options are made when they are first taken, since most never are."""

    __slots__ = ("bounds", "costs", "made", "make")

    def __init__(self, weights: Sequence[float], make: Callable[[int], Steps]) -> None:
        total = math.fsum(weights)
        self.bounds = [bound / total for bound in accumulate(weights[:-1])]
        self.costs = [math.log(total / weight) for weight in weights]
        self.make, self.made = make, [None] * len(weights)  # each in reverse, for the stack


BEGIN = object()  # the words that a Change or a Kept refers to start here


class Change(NamedTuple):
    modifiers: tuple[Modifier, ...]


class Kept(NamedTuple):
    name: str
    texts: int


class Recalled(NamedTuple):
    name: str
    otherwise: Steps


def drawn(root: Any, rng: Random) -> tuple[str, float]:
    """A text, and −ln of the probability of the choices that made it."""
    stack, said, cost, has_signs = [root], list[Any](), 0.0, False
    begun, saved = list[int](), dict[str, list[list[list[Any]]]]()
    pop, say, random = stack.pop, said.append, rng.random
    for _ in range(MAX_STEPS):
        if not stack:
            return spelled(map(_as_item, said)) if has_signs else "".join(said), cost
        if (kind := type(step := pop())) is str:
            say(step)
        elif kind is Fork:
            option = bisect(step.bounds, random())
            if (steps := step.made[option]) is None:
                steps = step.made[option] = step.make(option)[::-1]
            stack += steps
            cost += step.costs[option]
        elif step is BEGIN:
            begun.append(len(said))
        elif kind is Change:
            start = begun.pop()
            said[start:] = (modified("".join(said[start:]), step.modifiers),)
        elif kind is Recalled:
            if not (pushed := saved.get(step.name)):
                stack += step.otherwise[::-1]
            elif len(texts := pushed[-1]) == 1:
                said += texts[0]
            else:
                said += texts[int(random() * len(texts))]
                cost += math.log(len(texts))
            if len(said) > MAX_STEPS:
                break
        elif kind is Kept:
            saved.setdefault(step.name, []).append(texts := [])
            for _ in range(step.texts):
                texts.append(said[(start := begun.pop()) :])
                del said[start:]
        elif kind is Pop:
            del saved.get(step.name, [])[-1:]
        else:
            say(step)
            has_signs = True
    raise TooLargeError(f"One text has over {MAX_STEPS:,} parts. Use fewer nested rules.")


def _as_item(said: str | Sign) -> Item:
    return Literal(said) if isinstance(said, str) else said


class Forks:
    """The steps that draw any wording of a grammar that reads no record."""

    def __init__(self, grammar: Grammar) -> None:
        self._rules, self._forks = grammar.rules, dict[int, tuple[Choice, Fork]]()

    def steps(self, wording: Wording) -> Steps:
        return [step for item in wording for step in self._steps(item)]

    def fork(self, choice: Choice) -> Fork:
        if id(choice) not in self._forks:
            fork = Fork(choice.weights, lambda option: self.steps(choice.options[option]))
            self._forks[id(choice)] = choice, fork
        return self._forks[id(choice)][1]

    def _steps(self, item: Item) -> Steps:
        match item:
            case Literal(text):
                return [text]
            case Call(name):
                return [self.fork(self._rules[name].body)]
            case Choice():
                return [self.fork(item)]
            case Modified(body, modifiers):
                return [BEGIN, *self.steps(body), Change(modifiers)]
            case Save(name, options):
                recorded = (step for option in options for step in (BEGIN, *self.steps(option)))
                return [*recorded, Kept(name, len(options))]
            case Recall(name, otherwise):
                return [Recalled(name, self.steps(otherwise))]
        return [item]
