import re
import textwrap
import unicodedata

import numpy as np
import pytest
from conftest import FLOWING, TERSE
from hypothesis import given
from hypothesis import strategies as st

import fst_gen
from fst_gen.text.corpus import read_source, tokenize
from fst_gen.text.prose import WIDTH, paragraphs, render
from fst_gen.text.typecase import Typecase


def sentences(text, tokenizer="natural"):
    return render(tokenize(text, tokenizer))


@pytest.mark.parametrize(
    "expected",
    [
        ["We left (quietly) at dawn.", 'He said "no" [sic].'],
        ["Мать любит спать дома."],
        ["Él llegó.", "Ángela salió."],
        ["So did I.", "We stayed."],
        ["the cat sat.", "the dog ran."],
        ["did it work?", "yes it did."],
        ["Dr. Lee paid $3.50 at 5 p.m. on Monday."],
        ["J. R. Smith Jr. left the U.S. in May.", "It was 5 p.m.", "We ate."],
        ["See No. 5 for more.", "No.", "Not that."],
        ['"Stop!" said the pilot.', "Oh! how it rained.", '"Why?"', "Nobody knew."],
        ["She waited... and waited.", "Then it came."],
        ["'Tis the boys' boat.", "She said 'go' twice."],
        ["« Bonjour ! » dit-il.", "Ça va ?"],
        ["Er sagte „nein“ und ging.", "¿Dónde está?"],
        ["यह हिन्दी है।", "वह घर है।"],
        [r"The <eps> </s> a\b end."],
        ["That was good :) really."],
        ["'Where is the boys' dog?'", "‘Tell ’em I’m comin’ home,’ said Joe."],
        ["Er kam z. B. mit ‚nein‘ zurück.", "Он ушёл, т. е. исчез."],
    ],
)
def test_sentences_end_where_a_reader_would_say_and_print_back_the_same(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("Мать любит спать дома.", 4),
        ("Don't re-read 1,000.5 pages -- ever!", 5),
        ("यह हिन्दी है।", 3),
    ],
)
def test_length_counts_words(text, length):
    assert tokenize(text).sentence_lengths.tolist() == [length]


def test_chinese_is_printed_without_spaces():
    assert sentences("猫在睡觉。狗在叫。") == ["猫在睡觉。", "狗在叫。"]
    assert paragraphs(tokenize("猫在睡觉。狗在叫。")) == "猫在睡觉。狗在叫。"


def test_accents_wrapping_and_line_ends_change_nothing():
    text = "Él llegó tarde. Ángela salió."
    for variant in (unicodedata.normalize("NFD", text), text.replace(" ", "\r\n")):
        assert sentences(variant) == sentences(text)


def test_a_paragraph_ends_a_sentence():
    assert sentences("CHAPTER I\n\n* * *\n\nIt rained.") == ["CHAPTER I", "It rained."]


def test_marks_unpaired_in_their_sentence_are_dropped():
    assert sentences('"Come in. Sit down," she said (at last.') == [
        "Come in.",
        "Sit down, she said at last.",
    ]


def test_an_unpaired_single_quote_is_dropped_but_an_elision_is_not():
    assert sentences("He said, 'do you weep? Tell 'em.'") == ["He said, do you weep?", "Tell 'em."]


def test_only_the_prose_of_markdown_is_read(tmp_path):
    (tmp_path / "a.md").write_text(
        "# Title\n- one *item*\n- [two](x.html)\n\n"
        "```\ncode()\n```\n\n| a |\n|---|\n| b |\n\nIt\nends."
    )
    assert sentences(read_source(tmp_path).text) == ["Title", "one item", "two", "It ends."]


@pytest.mark.parametrize("text", ["Ada,€5\n" * 3, "It was −5 outside.", "x ≥5"])
def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, "utf-8")
    assert read_source(tmp_path).text == text


def test_lines_tokenizer_ends_sentences_at_line_ends_only():
    assert sentences("One. Two\n\nthree", "lines") == ["One. Two", "three"]


def test_paper_tokenizer_splits_every_mark_and_drops_the_tail():
    passage = tokenize('He said: "don\'t go, Tom"! And then', "paper")
    assert passage.tokens(0) == ["He", "said", ":"]
    assert passage.tokens(1) == ['"', "don", "'", "t", "go", ",", "Tom", '"', "!"]
    assert passage.sentence_lengths.tolist() == [2, 8]
    assert render(passage) == ["He said:", '"don\'t go, Tom"!']


def test_a_long_text_with_no_marks_names_the_lines_tokenizer():
    with pytest.raises(fst_gen.FstGenError, match="--tokenizer lines"):
        tokenize("hello there you\n" * 100)


scraps = st.lists(st.sampled_from([*"ab B.!?,\"'()[]“”_-…\n", " ", " ", "猫", "。"]), max_size=40)


@given(scraps.map("".join), st.sampled_from(["natural", "lines"]), st.integers(1, 3))
def test_any_text_keeps_its_words_and_gives_paired_marks(scrap, tokenizer, order):
    text = f"x {scrap}"
    passage = tokenize(text, tokenizer)
    assert re.findall("[abBx猫]", "".join(render(passage))) == re.findall("[abBx猫]", text)
    author = fst_gen.compile_author(text=text, tokenizer=tokenizer, order=order)
    for sentence in fst_gen.compose(author).sample(30, seed=1):
        assert_paired(sentence.text)
        is_mark = [not token[0].isalnum() for token in sentence.tokens]
        assert not any(map(min, is_mark, is_mark[1:]))


def assert_paired(text):
    assert text.count('"') % 2 == 0, text
    for opening, closing in ("()", "[]", "“”"):
        depth = 0
        for char in text:
            depth += (char == opening) - (char == closing)
            assert depth >= 0, text
        assert depth == 0, text


@pytest.mark.parametrize("book", ["twain", "shakespeare"])
def test_no_sentence_of_a_book_has_an_unmatched_mark(books, book):
    for line in fst_gen.compose(fst_gen.compile_author(books[book])).sample(5000, seed=1).lines:
        assert_paired(line)


@given(st.lists(st.integers(1, 100), min_size=1, max_size=40))
def test_lines_break_where_textwrap_would(sizes):
    text = " ".join("w" * size for size in sizes)
    expected = textwrap.fill(text, WIDTH, break_long_words=False)
    assert paragraphs(tokenize(f"{text}\n\n{text}.")).startswith(f"{expected}\n\nw")


@given(st.lists(st.text(max_size=70), min_size=1), st.lists(st.integers(0, 99)))
def test_the_typecase_joins_as_str_join_does(tokens, picks):
    pieces = [*tokens, *(f" {token}" for token in tokens), "\n", "\0"]
    picks = np.array(picks, int) % len(pieces)
    assert Typecase(tokens).join(picks) == "".join(pieces[pick] for pick in picks)


def test_prose_is_wrapped_and_reads_back_as_the_same_sentences():
    text = fst_gen.compose(fst_gen.compile_author(TERSE, FLOWING)).sample(500, seed=1)
    assert max(map(len, str(text).splitlines())) <= WIDTH
    assert sentences(str(text)) == text.lines
