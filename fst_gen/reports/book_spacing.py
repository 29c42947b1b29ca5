"""Spacing the paper's tokens as a book does.

That tokenizer keeps no spaces, so it cannot tell the apostrophe of "don't" from that of "'twere",
nor an opening quote from a closing one. The book can: it has had the mark between the same tokens.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from fst_gen.text.passage import Passage
from fst_gen.text.tokens import PAPER_ENDS, PAPER_TOKEN, clean, is_word

Sides = tuple[bool, bool]
"""Whether a space may stand before a token, and after it."""

_STOPS = PAPER_ENDS | {",", ";"}
_APART: Sides = True, True


class BookSpacing:
    def __init__(self, book: str) -> None:
        book = f" {clean(book)} "
        found = list(PAPER_TOKEN.finditer(book))
        self._seen: dict[tuple[str, ...], Counter[Sides]] = defaultdict(Counter)
        for token, contexts in zip(found, _contexts([token[0] for token in found]), strict=True):
            sides = book[token.start() - 1].isspace(), book[token.end()].isspace()
            # Among new neighbours, a mark must not join two words into one.
            for context in contexts if any(sides) else contexts[:-1]:
                self._seen[context][sides] += 1

    def prose(self, passage: Passage) -> str:
        tokens = [token for index in range(len(passage)) for token in passage.tokens(index)]
        parts, may_space = [], False
        for token, contexts in zip(tokens, _contexts(tokens), strict=True):
            known = (self._seen[c].most_common(1)[0][0] for c in contexts if c in self._seen)
            before, after = next(known, (False, True) if token in _STOPS else _APART)
            parts.append(" " * (may_space and before) + token)
            may_space = after
        return "".join(parts)


def _contexts(tokens: Sequence[str]) -> Iterator[list[tuple[str, ...]]]:
    """For each token whose spacing varies, what to look it up by; the most telling first."""
    for before, token, after in zip([".", *tokens], tokens, [*tokens[1:], ""], strict=False):
        is_fixed = token in _STOPS or is_word(token)
        before = "." if before in PAPER_ENDS else before  # any sentence may follow any other
        yield [] if is_fixed else [(before, token, after), (token, after), (token,)]
