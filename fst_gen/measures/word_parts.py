"""Finding phrases as a ban does: within possessives, compounds and elisions, and with wildcards."""

import fnmatch
import re
from collections.abc import Iterable, Mapping, Sequence

import regex

from fst_gen.labels import BOUNDARY
from fst_gen.machine.acceptor import Acceptor
from fst_gen.text.tokens import Tokenizer, clean, fold_letters, folded_tokens, is_word
from fst_gen.text.vocabulary import Vocabulary

Phrase = tuple[str, ...]

_ANY = "\u01c2"  # stands for a * while a phrase is tokenized, which takes it for a letter
_PART = regex.compile(r"(?:[\p{L}\p{N}\p{M}\u200c\u200d]|(?<=\d)[.,:](?=\d))+|.")
_HYPHENS = str.maketrans("‐‑", "--")


def in_parts(tokens: Iterable[str]) -> Phrase:
    """Folded tokens, with each word cut at the marks inside it: tom, ' and s."""
    cut = (
        _PART.findall(token.translate(_HYPHENS))
        if is_word(token) and not token.isalnum()
        else [token]
        for token in tokens
    )
    return tuple(part for parts in cut for part in parts)


def readings(phrase: str, tokenizer: Tokenizer) -> set[Phrase]:
    """With each * as itself and, beside any word, as a wildcard."""
    forms = {phrase, phrase.replace("*", _ANY) if is_word(phrase) else phrase}
    return {in_parts(folded_tokens(form, tokenizer)) for form in forms}


def wildcards_of(parts: Iterable[str], phrases: Iterable[Phrase]) -> Mapping[str, Sequence[str]]:
    """For each of an author's parts of words, the parts of phrases with a * that match it."""
    words, found = list(filter(is_word, parts)), dict[str, list[str]]()
    for wildcard in {part for phrase in phrases for part in phrase if _ANY in part}:
        longest = max(wildcard.split(_ANY), key=len)
        likely = [word for word in words if longest in word]
        for word in fnmatch.filter(likely, wildcard.replace(_ANY, "*")):
            found.setdefault(word, []).append(wildcard)
    return found


class SpelledAvoider(Acceptor[frozenset[str]]):
    """The same for an author whose tokens are letters. It remembers the phrases that have begun."""

    def __init__(self, phrases: Iterable[str], vocabulary: Vocabulary) -> None:
        self._letters = list(map(_folded, vocabulary.tokens))
        self._letters[BOUNDARY] = "\n"
        self._phrases = {re.sub(r"\*+", "*", _folded(" ".join(clean(p).split()))) for p in phrases}
        self._prefixes = {p[:end] for p in self._phrases for end in range(len(p) + 1)}
        self.start = self._with_stars({""})

    def step(self, memory: frozenset[str], label: int) -> tuple[frozenset[str], float] | None:
        for char in self._letters[label]:
            longer = {begun + char for begun in memory}
            if regex.match(r"[\w--_]", char, regex.V1):
                longer.update(begun for begun in memory if begun.endswith("*"))
            elif memory.isdisjoint(self._phrases):
                longer.add("")
            else:
                return None
            memory = self._with_stars(longer)
        return memory, 0.0

    def _with_stars(self, begun: set[str]) -> frozenset[str]:
        return frozenset((begun | {prefix + "*" for prefix in begun}) & self._prefixes)


def _folded(text: str) -> str:
    return fold_letters(text).translate(_HYPHENS)
