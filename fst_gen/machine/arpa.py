"""Reading back-off models in the ARPA format, as SRILM, KenLM and OpenGrm write them."""

import math
import re
from collections.abc import Iterator

import numpy as np

from fst_gen.errors import FstGenError
from fst_gen.machine.backoff import MAX_ORDER, SPECIAL_WORDS, UNKNOWN, BackoffModel, Grams

MAX_GRAMS = 5_000_000

_DATA = re.compile(r"^[ \t]*\\data\\[ \t]*$", re.MULTILINE)
_COUNT = re.compile(r"ngram\s+(\d{1,9})\s*=\s*(\d{1,12})")
_BLANKS = re.compile(r"[ \t]+")  # a word may hold a no-break space
_LOG10_ZERO = -99.0  # by convention

_Entries = dict[tuple[str, ...], tuple[float, float]]
"""For each n-gram, its log10 probability and back-off weight."""


def parse_arpa(text: str, source: str) -> BackoffModel:
    """The model in an ARPA file. With no <unk>, a new word is 1/10 as likely as the rarest."""
    if variant := re.match(r"\s*([iq]ARPA)\b", text):
        raise FstGenError(
            f"{source}: this is IRSTLM's {variant[1]} format, whose numbers mean something else. "
            "Convert it to ARPA, with compile-lm --text=yes."
        )
    if SPECIAL_WORDS[UNKNOWN] not in text:  # CMU's tools write it in capitals
        text = text.replace("<UNK>", SPECIAL_WORDS[UNKNOWN])
    unigrams, *longer = _sections(text, source)
    rarest = min((prob for prob, _ in unigrams.values() if prob > _LOG10_ZERO), default=0.0)
    special: _Entries = {(word,): (0.0, 0.0) for word in SPECIAL_WORDS}
    unigrams = special | {(SPECIAL_WORDS[UNKNOWN],): (rarest - 1, 0.0)} | unigrams
    word_ids = {word: number for number, (word,) in enumerate(unigrams)}

    orders = []
    numbers: dict[tuple[str, ...], int] = {(): 0}
    for entries in (unigrams, *longer):
        try:
            keys = np.array(
                [numbers[g[:-1]] * len(word_ids) + word_ids[g[-1]] for g in entries], int
            )
        except KeyError as error:
            (part,) = error.args
            shown = part if isinstance(part, str) else " ".join(part)
            raise _damaged(source, f"{shown!r} is in a longer n-gram but has no entry") from None
        order = np.argsort(keys)
        costs = -math.log(10) * np.array(list(entries.values())).reshape(-1, 2)[order]
        orders.append(Grams(keys[order], costs[:, 0], costs[:, 1]))
        numbers = dict(zip(entries, np.argsort(order).tolist(), strict=True))
    return BackoffModel.of_grams(list(word_ids), orders)


def _sections(text: str, source: str) -> list[_Entries]:
    lines = _lines(text, source)
    counts: list[int] = []
    place, line = next(lines)
    while (match := _COUNT.fullmatch(line)) and int(match[1]) == len(counts) + 1:
        counts.append(int(match[2]))
        place, line = next(lines)
    if not 0 < len(counts) <= MAX_ORDER:
        raise _damaged(place, f"\\data\\ must list from 1 to {MAX_ORDER} orders, as ngram 1=COUNT")

    if sum(counts) > MAX_GRAMS:
        raise FstGenError(
            f"{source}: it lists {sum(counts):,} n-grams, and the limit is {MAX_GRAMS:,}. Prune it."
        )

    sections = []
    for size, count in enumerate(counts, 1):
        if line != f"\\{size}-grams:":
            raise _damaged(place, f"\\{size}-grams: should come here")
        entries: _Entries = {}
        place, line = next(lines)
        while not line.startswith("\\"):
            fields = _BLANKS.split(line)
            if len(fields) - size not in (1, 2):
                raise _damaged(place, f"this is not a log probability and {size} words")
            backoff = _number(fields[-1], place) if len(fields) == size + 2 else 0.0
            entries[tuple(fields[1 : size + 1])] = (_number(fields[0], place), backoff)
            place, line = next(lines)
        if len(entries) != count:
            raise _damaged(
                place, f"{count:,} {size}-grams were promised, and {len(entries):,} given"
            )
        sections.append(entries)
    if line != "\\end\\":
        raise _damaged(place, "\\end\\ should come here")
    return sections


def _lines(text: str, source: str) -> Iterator[tuple[str, str]]:
    """The lines after \\data\\ that are not blank. To ask for one past the last is an error."""
    if not (data := _DATA.search(text)):
        raise _damaged(source, "it has no \\data\\ line")
    first = text.count("\n", 0, data.end()) + 1
    for number, line in enumerate(text[data.end() :].split("\n"), first):
        if line := line.strip(" \t"):
            yield f"{source}:{number}", line
    raise _damaged(source, "it stops before \\end\\")


def _number(field: str, place: str) -> float:
    try:
        number = float(field)
    except ValueError:
        number = math.nan
    if not number < -_LOG10_ZERO:
        raise _damaged(place, f"{field[:40]!r} is not a log10 probability")
    return max(number, _LOG10_ZERO)


def _damaged(place: str, cause: str) -> FstGenError:
    return FstGenError(f"{place}: not a whole ARPA file: {cause}. Export or copy the model again.")
