"""Reviewer files: norms as JSON that a person can read and edit."""

import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.measures.diversity import BIN_SIZE, check_bin_size
from fst_gen.measures.lengths import MAX_LENGTH
from fst_gen.measures.phrases import LONGEST_PHRASE
from fst_gen.reviewers.base import Reviewer
from fst_gen.reviewers.diversity import Diversity, TypeTokenRatio
from fst_gen.reviewers.length import LengthHistogram, MeanLength
from fst_gen.reviewers.norms import KINDS, Norms
from fst_gen.reviewers.phrases import PhraseLengths
from fst_gen.reviewers.rates import Rate
from fst_gen.text.tokens import Tokenizer, check_tokenizer

log = logging.getLogger("fst_gen")

FORMAT, VERSION = "fst-gen reviewer", 1
STYLES = Path(__file__).parent.parent / "data" / "styles"
_LARGEST_FIGURE = 1e15


def style_names() -> list[str]:
    return sorted({path.name.partition(".")[0] for path in STYLES.glob("*.json")})


def built_in_style(name: str, tokenizer: Tokenizer) -> Norms:
    """`natural` figures serve `lines` too, since both count words."""
    paper = STYLES / f"{name}.paper.json"
    path = paper if tokenizer == "paper" and paper.exists() else STYLES / f"{name}.json"
    return replace(from_json(path.read_text("utf-8"), name), tokenizer=tokenizer)


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'\s*\{\s*("|\}|$)', text))


def to_json(norms: Norms) -> str:
    tree: dict[str, Any] = {"format": FORMAT, "version": VERSION, "tokenizer": norms.tokenizer}
    for kind, measure in norms.kinds.items():
        try:
            for reviewer in measure():
                for key, figures in _figures(reviewer).items():
                    tree.setdefault(key, {}).update(figures)
        except FstGenError as error:
            log.warning("The reviewer has no norm for %s. %s", kind, error)
    text = json.dumps(tree, indent=2, ensure_ascii=False)
    return re.sub(r"\[\n\s+([\d.e-]+),\n\s+([\d.e-]+)\n\s+\]", r"[\1, \2]", text) + "\n"


def _figures(reviewer: Reviewer) -> dict[str, dict[str, Any]]:
    match reviewer:
        case LengthHistogram(counts, model):
            return {"length": {"model": model, "counts": _sparse(counts)}}
        case MeanLength(mean, sd):
            return {"length": {"mean": mean, "sd": sd}}
        case TypeTokenRatio(ratio, bin_size):
            return {"diversity": {"bin_size": bin_size, "ttr": ratio}}
        case Diversity(types_per_bin, distances, templates, keep_closed_class):
            figures = {
                "bin_size": reviewer.bin_size,
                "types_per_bin": _sparse(types_per_bin),
                "distances": _sparse(distances),
                "keep_closed_class": keep_closed_class,
                "templates": templates,
            }
            return {"diversity": figures}
        case Rate(name, rate, entries):
            return {"rates": {name: rate}, **({"lexicons": {name: entries}} if entries else {})}
        case PhraseLengths(counts):
            return {"phrases": _sparse([0, *counts])}
    raise FstGenError(f"{reviewer} cannot be kept in a reviewer file.")


def _sparse(counts: Sequence[float]) -> dict[str, float]:
    return {str(value): count for value, count in enumerate(counts) if count}


def from_json(text: str, name: str) -> Norms:
    advice = "Correct it, or compile the reviewer again."
    try:
        tree = json.loads(text, object_pairs_hook=partial(_without_repeats, name))
    except json.JSONDecodeError as error:
        raise FstGenError(f"{name}:{error.lineno}:{error.colno}: {error.msg}. {advice}") from error
    except (ValueError, RecursionError) as error:
        raise FstGenError(f"{name}: this is not JSON that can be read. {advice}") from error
    if not isinstance(tree, dict) or tree.get("format") != FORMAT:
        raise FstGenError(f'{name}: a reviewer file needs "format": "{FORMAT}". {advice}')
    if type(version := tree.get("version")) is not int or version < 1:
        raise FstGenError(f'{name}: a reviewer file needs "version": {VERSION}. {advice}')
    if version > VERSION:
        raise FstGenError(
            f"{name}: version {version} of the reviewer format is newer than this "
            f"fst-gen, which reads version {VERSION}. Upgrade fst-gen."
        )
    part = "the file"
    kinds: dict[str, Callable[[], list[Reviewer]]] = {}
    try:
        _check_keys(tree, "format", "version", "tokenizer", "lexicons", *KINDS)
        tokenizer = check_tokenizer(tree["tokenizer"]) if tree.get("tokenizer") else None
        for part in (kind for kind in KINDS if kind in tree):
            kinds[part] = partial(list, _reviewers(part, tree, name))
    except FstGenError as error:
        raise FstGenError(f"{name}: in {part}: {error}") from error
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FstGenError(f"{name}: in {part}: {problem}. {advice}") from error
    if not kinds:
        raise FstGenError(f"{name}: it holds no norm. Add one of {', '.join(KINDS)}.")
    return Norms(name, tokenizer, kinds)


def _reviewers(kind: str, tree: dict[str, Any], name: str) -> list[Reviewer]:
    part = tree[kind]
    if kind == "rates":
        lexicons = tree.get("lexicons", {})
        for entries in lexicons.values():
            if not isinstance(entries, list) or not all(isinstance(e, str) for e in entries):
                raise TypeError("a lexicon must be a list of strings")
        return [Rate(listed, _number(part, listed), lexicons.get(listed)) for listed in part]
    if kind == "phrases":
        return [PhraseLengths(_dense(part, LONGEST_PHRASE)[1:])]
    if kind == "length" and "mean" in part:
        _check_keys(part, "mean", "sd")
        sd = None if part.get("sd") is None else _number(part, "sd")
        return [MeanLength(_number(part, "mean"), sd)]
    if kind == "length":
        _check_keys(part, "model", "counts")
        longest = min(max(map(int, part["counts"]), default=0), MAX_LENGTH)
        return [
            LengthHistogram(_dense(part["counts"], longest), part.get("model", "empirical"), name)
        ]
    check_bin_size(size := part.get("bin_size", BIN_SIZE))
    if "ttr" in part:
        _check_keys(part, "ttr", "bin_size")
        return [TypeTokenRatio(_number(part, "ttr"), int(size))]
    _check_keys(part, "bin_size", "types_per_bin", "distances", "keep_closed_class", "templates")
    types, distances = _dense(part["types_per_bin"], size), _dense(part["distances"], size - 1)
    if not isinstance(kept := part.get("keep_closed_class", False), bool):
        raise TypeError("keep_closed_class must be true or false")
    return [Diversity(types, distances, part.get("templates", {}), kept)]


def _without_repeats(name: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep only the last of two figures with one key."""
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise FstGenError(f"{name}: {key!r} is given {times} times. Keep one.")
    return dict(pairs)


def _number(part: Mapping[str, Any], key: str) -> float:
    number: float = part[key]
    if type(number) not in (int, float) or not abs(number) <= _LARGEST_FIGURE:
        raise ValueError(f'"{key}" is {json.dumps(number):.40}, not a number up to 10^15')
    return number


def _dense(counts: Mapping[str, float], largest: int) -> list[float]:
    dense: list[float] = [0] * (largest + 1)
    for value in counts:
        if not 0 <= int(value) <= largest:
            raise ValueError(f"{value} is not from 0 to {largest:,}")
        dense[int(value)] = _number(counts, value)
    return dense


def _check_keys(part: Mapping[str, Any], *allowed: str) -> None:
    for key in sorted(part.keys() - set(allowed)):
        raise FstGenError(
            f"{key!r} does not belong here.{did_you_mean(key, allowed)} "
            f"Keep to {', '.join(allowed)}."
        )
