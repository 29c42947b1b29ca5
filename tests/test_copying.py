"""What --max-copy refuses, against every run of the source written out."""

import pytest
from conftest import FLOWING, TERSE

import fst_gen
from fst_gen.reviewers.kinds.base import LazyConstraint
from fst_gen.text.passage import Passage
from fst_gen.text.tokens import fold, is_word


@pytest.mark.parametrize("limit", [1, 2, 4, 6, 200])
def test_copies_are_found_alike_in_whole_texts_and_word_by_word(limit):
    author = fst_gen.compile_author(TERSE, FLOWING, order=2)
    texts = fst_gen.compose(author).sample(300, seed=1).passage
    source = Passage.of_sentences(author.vocabulary, author.source)

    def runs(passage, index):
        words = [fold(token) for token in passage.tokens(index) if is_word(token)]
        return {tuple(words[at : at + limit + 1]) for at in range(len(words) - limit)}

    known = set().union(*(runs(source, index) for index in range(len(source))))
    expected = [known.isdisjoint(runs(texts, index)) for index in range(len(texts))]
    constraint = fst_gen.MaxCopy(limit)
    acceptor = constraint.acceptor(author.whole())
    assert constraint.passes(acceptor, texts).tolist() == expected
    assert LazyConstraint.passes(constraint, acceptor, texts).tolist() == expected
