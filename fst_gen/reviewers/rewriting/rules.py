"""Rules files, and the transducer that applies one: whole words, leftmost and longest.

At each place the transducer either copies a character, promising that no rule matches there, or
applies a rule, promising that no longer one does. A path dies when a promise is broken, so each
text is read in exactly one way.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile, zip_longest
from operator import eq
from typing import NamedTuple

import numpy as np

from fst_gen.errors import FstGenError
from fst_gen.machine.fstfile import PlainFst
from fst_gen.repertoire.printed import Alphabet
from fst_gen.text.tokens import WORD, clean, folded_tokens, is_word, usual_spacing
from fst_gen.text.vocabulary import Vocabulary

MAX_RULES = 20_000
_EXAMPLE = "as in: colour -> color"
_STARRED = re.compile(r"(.*?)(?:\[([^\]\s]+)\]|([^\s\[\]]+))\*")
_RANGE = re.compile(r"(\w)-(\w)")

Wordings = dict[str, float]
"""What a match may become, each with its weight."""

# A pattern is its characters, and then this if a word must end there. Matching goes on into one of
# the two others: whether a hyphen or an apostrophe ends the word depends on what follows it.
_WORD_END, _AFTER_JOINER, _MATCHED = "\0", "\1", ""
_JOINERS = "'’-‐‑"
_INNER_MARK, _PRIVATE = re.compile(r"[!-&(-,./:-@\[-`{-~]"), 0x10FF00


class InWholeWords(Alphabet):
    """Code points, but a mark inside a number, a link or a handle has a private one: a letter's."""

    def __init__(self) -> None:
        super().__init__("utf8")

    def spelled(self, text: str) -> str:
        return WORD.sub(lambda word: _INNER_MARK.sub(_as_letter, word[0]), text)

    def piece(self, label: int) -> bytes:
        return super().piece(label - _PRIVATE if 0 < label - _PRIVATE < 128 else label)


def _as_letter(mark: re.Match[str]) -> str:
    return chr(_PRIVATE + ord(mark[0]))


def parse_rules(text: str, source: str) -> dict[str, Wordings]:
    """Each pattern with its wordings, and the same with a capital first."""
    rules: dict[str, Wordings] = {}
    lines: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := " ".join(clean(re.sub(r"(^|\s)#(\s.*|$)|^\s*#.*", "", line)).split())):
            continue
        for pattern, wordings in _rule(line, f"{source}:{number}"):
            if lines.setdefault(pattern, number) != number:
                raise FstGenError(
                    f"{source}:{number}: line {lines[pattern]} has a rule for "
                    f"{pattern.rstrip(_WORD_END)!r} already. Join the two with |."
                )
            rules[pattern] = wordings
    if not 0 < len(rules) <= MAX_RULES:
        raise FstGenError(
            f"{source}: it has {len(rules):,} rules. Give from 1 to {MAX_RULES:,}, {_EXAMPLE}"
        )
    for change in (_capitalised, lambda text: text.replace("'", "’")):
        rules = {change(p): _changed(wordings, change) for p, wordings in rules.items()} | rules
    return rules


def _rule(line: str, place: str) -> Iterator[tuple[str, Wordings]]:
    left, *right = (side.strip() for side in re.split(r"->|→", line))
    if len(right) != 1 or not left:
        raise FstGenError(f"{place}: a rule is some words, -> and what they become, {_EXAMPLE}")
    wordings: Wordings = {}
    for option in right[0].split("|"):
        given = re.fullmatch(r"\s*(?:/([-\d.,]+)/)?\s*(.*?)\s*", option)
        assert given is not None
        weight = float(given[1]) if re.fullmatch(r"\d*\.?\d+", given[1] or "") else not given[1]
        if not 1e-30 < weight < 1e30:
            raise FstGenError(
                f"{place}: /{given[1]}/ is no weight. Use a number above 0, as /0.5/."
            )
        wordings[given[2]] = wordings.get(given[2], 0) + weight
    starred = _STARRED.fullmatch(left)
    if "|" in left or any(
        wording.endswith("*") != bool(starred)
        for wording in wordings
        if starred or "*" in left.strip("*")
    ):
        raise FstGenError(
            f"{place}: the left of a rule is one phrase. If it ends in *, so must each wording, "
            "as in: de [aeiou]* -> d'*"
        )
    if not starred:
        yield left + _WORD_END * _is_letter(left[-1]), wordings
        return
    for opening in _RANGE.sub(_letters_of, starred[2]) if starred[2] else [starred[3]]:
        for form in {opening, _capitalised(opening)}:
            yield starred[1] + form, _changed(wordings, lambda text, form=form: text[:-1] + form)


def _letters_of(span: re.Match[str]) -> str:
    return "".join(filter(str.isalnum, map(chr, range(ord(span[1]), ord(span[2]) + 1))))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _changed(wordings: Wordings, change: Callable[..., str]) -> Wordings:
    changed: Wordings = {}
    for wording, weight in wordings.items():
        changed[change(wording)] = changed.get(change(wording), 0) + weight
    return changed


def _is_letter(char: str) -> bool:
    """Whether it is part of a longer word. In a script with no spaces, no character is."""
    is_spaced_letter = char.isalnum() and bool(usual_spacing(char))
    return is_spaced_letter or unicodedata.category(char)[0] == "M" or ord(char) > _PRIVATE


def _with_deletions(rules: dict[str, Wordings], letters: Iterable[str]) -> dict[str, Wordings]:
    """A word that is left out takes a space along, and hands its capital on to the next."""
    more: dict[str, Wordings] = {}
    if any("" in wordings for wordings in rules.values()):
        for pattern, wordings in rules.items():
            more[f" {pattern}"] = _changed(wordings, lambda text: text and f" {text}")
            for letter in filter(
                str.islower, letters if "" in wordings and pattern[0].isupper() else ""
            ):
                next_word = f" {letter}"
                more[pattern.rstrip(_WORD_END) + next_word] = _changed(
                    wordings, lambda text, n=next_word: text + n if text else n[1].upper()
                )
    return more | rules


class _State(NamedTuple):
    unwanted: frozenset[str] = frozenset()  # what is left of the patterns that must not match
    wanted: str = _MATCHED  # and of the one that was applied
    in_word: int = 0  # 2 after a letter, 1 after a letter and a joiner, else 0

    def after(self, char: str) -> "_State | None":
        unwanted = {left for rest in self.unwanted if (left := _matching(rest, char)) is not None}
        wanted = self.wanted and _matching(self.wanted, char)
        if wanted is None or _MATCHED in unwanted:
            return None
        in_word = 2 if _is_letter(char) else int(self.in_word == 2 and char in _JOINERS)
        return _State(frozenset(unwanted), wanted, in_word)


def _matching(rest: str, char: str) -> str | None:
    """What is left of a pattern after one more character. None if that is not in it."""
    if rest not in (_WORD_END, _AFTER_JOINER):
        return rest[1:] if rest[0] == char else None
    if _is_letter(char):
        return None
    return _AFTER_JOINER if rest == _WORD_END and char in _JOINERS else _MATCHED


def compile_rules(rules: dict[str, Wordings], vocabulary: Vocabulary) -> tuple[PlainFst, Alphabet]:
    """The transducer for the texts of one vocabulary, and its alphabet."""
    alphabet = InWholeWords() if vocabulary.tokenizer in ("natural", "lines") else Alphabet("utf8")
    characters = set(alphabet.spelled(" ".join(vocabulary.tokens)))
    rules = {
        alphabet.spelled(old := pattern.rstrip(_WORD_END)) + pattern[len(old) :]: wordings
        for pattern, wordings in _within(rules, vocabulary).items()
    }
    rules = _with_deletions(rules, sorted(characters))
    by_first: dict[str, list[str]] = {char: [] for char in sorted(characters)}
    for pattern in rules:
        if characters >= set(pattern.rstrip(_WORD_END)):
            by_first[pattern[0]].append(pattern)
    numbers: dict[object, int] = {_State(): 0}
    states, arcs = [_State()], []

    def add(source: int, old: str, new: str, cost: float, target: _State) -> None:
        """A path that reads `old` and writes `new`. What they begin and end with lies opposite."""
        tail = sum(takewhile(bool, map(eq, reversed(old), reversed(new))))
        pairs = [*zip_longest(old[: len(old) - tail], new[: len(new) - tail], fillvalue="\0")]
        pairs += [(char, char) for char in old[len(old) - tail :]]
        if target not in numbers:
            numbers[target] = len(numbers)
            states.append(target)
        for read, written in pairs[:-1]:  # paths that begin alike share their arcs
            if (move := (source, ord(read), ord(written))) not in numbers:
                numbers[move] = len(numbers)
                arcs.append((*move, numbers[move], 0.0))
            source = numbers[move]
        read, written = pairs[-1]
        arcs.append((source, ord(read), ord(written), numbers[target], cost))

    for state in states:
        for char, starting in by_first.items():
            patterns = [] if state.in_word and _is_letter(char) else starting
            if copied := state._replace(unwanted=state.unwanted.union(patterns)).after(char):
                add(numbers[state], char, char, 0.0, copied)
            for pattern in patterns:
                old = pattern.rstrip(_WORD_END)
                if applied := _applied(state, pattern, patterns):
                    total = sum(rules[pattern].values())
                    for new, weight in rules[pattern].items():
                        add(numbers[state], old, new, math.log(total / weight), applied)

    final_cost = np.full(len(numbers), np.inf)
    ends = {_WORD_END, _AFTER_JOINER}
    final_cost[[numbers[state] for state in states if ends.isdisjoint(state.unwanted)]] = 0
    table = np.array(sorted(arcs)).reshape(-1, 5)
    source, read, written, target = table[:, :4].astype(np.int64).T
    return PlainFst(0, final_cost, source, written, target, table[:, 4], input_label=read), alphabet


def _applied(state: _State, pattern: str, rivals: list[str]) -> _State | None:
    """The state after a match, which is refused if a longer pattern matches there too."""
    old = pattern.rstrip(_WORD_END)
    for char in old:
        if (moved := state.after(char)) is None:
            return None
        state = moved
    longer = (
        rival[len(old) :]
        for rival in rivals
        if rival.startswith(old) and rival not in (old, pattern)
    )
    return _State(state.unwanted.union(longer), pattern[len(old) :], state.in_word)


def _within(rules: dict[str, Wordings], vocabulary: Vocabulary) -> dict[str, Wordings]:
    """Only the rules whose words an author has. Of a long list, that is as a rule a small part."""

    def may_match(pattern: str) -> bool:
        words = list(filter(is_word, folded_tokens(pattern, vocabulary.tokenizer)))
        whole = words if pattern.endswith(_WORD_END) else words[:-1]
        return vocabulary.labels_with.keys() >= set(whole)

    return {pattern: wordings for pattern, wordings in rules.items() if may_match(pattern)}
