"""The chunker must find what TextBlob finds when it is given each text whole."""

import numpy as np
import pytest
from conftest import FLOWING

from fst_gen.labels import BOUNDARY
from fst_gen.measures.chunker import noun_phrases
from fst_gen.text.corpus import tokenize
from fst_gen.text.passage import Passage
from fst_gen.text.vocabulary import Vocabulary

english = pytest.importorskip("textblob.en")


def one_text_at_a_time(passage):
    spans = []
    for index, start in enumerate(passage.offsets[:-1].tolist()):
        tokens = [passage.vocabulary.tokens[label] or "." for label in passage.item(index)]
        chunked = english.parser.find_chunks(english.parser.find_tags(tokens))
        for place, (_, _, chunk, *_) in enumerate(chunked, start):
            if chunk == "I-NP" and spans and spans[-1][1] == place:
                spans[-1][1] += 1
            elif chunk.endswith("-NP"):
                spans.append([place, place + 1])
    return spans


@pytest.mark.parametrize("tokenizer", ["natural", "paper"])
def test_prose(tokenizer):
    passage = tokenize(FLOWING.read_text("utf-8"), tokenizer)
    assert noun_phrases(passage).tolist() == one_text_at_a_time(passage)


def test_words_of_every_tag_in_any_order():
    word_with = {tag: word for word, tag in english.lexicon.items()}
    words = [*word_with.values(), *"the old very dog and Suddenly Running Zzyx 12 zzly".split() * 8]
    rng = np.random.default_rng(1)
    labels = rng.integers(2, len(words) + 2, 30_000)
    labels[5::6] = BOUNDARY
    passage = Passage(Vocabulary.of(words), labels, np.arange(0, len(labels) + 1, 12))
    assert noun_phrases(passage).tolist() == one_text_at_a_time(passage)


def test_a_text_with_no_phrase():
    assert noun_phrases(tokenize("went.")).shape == (0, 2)
