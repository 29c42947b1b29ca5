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
        ["Gov. Ames of Calif. spoke at noon.", "Ames and co. left by Elm st. at one."],
        ["Am 18. Mai kam der Bote.", "Er kam zum 3. Mal.", "Es regnete."],
        ["I am 18.", "May is 20.", "We met in 1990.", "Rain fell."],
        ["Přišel 18. května domů.", "Pak spal."],
        ["1. Boil the water.", "2. Add the tea."],
        ['1.2. "Tea" means any leaf.'],
        ["Do this.", "1. Boil the water."],
        ["1) Boil the water", "2) Add the tea"],
        ["a. Boil it", "b. Pour it", "c. Drink it"],
        ["• 7. Boil the water", "• 8. Add the tea"],
        ["It is Ray Jr.'s hat.", "He met Mary I. Hale.", "So did I.", "Hale left."],
        ["We flew to the U.K.", "Where did you go?", "The U.K. Treasury paid."],
        ["It is at N°. 12 on the left.", "Knock twice!!", "Why?!", "Ask Yahoo! for help."],
        ['"The tide [...] turned [...]" (Hale 12).', "It was . . . I forget . . . .", "Go on."],
        ["She sang (He had asked her to.) at the fair."],
        ["We won! 🎉", "It was fun. :)", "Come again."],
        *([f"یہ گھر ہے{end}", f"وہ باغ ہے{end}"] for end in "۔؟"),
        ["Սա տուն է։", "Դա այգի է։"],
        ["ይህ ቤት ነው።", "ያ ዛፍ ነው።"],
        ["ဒါ အိမ် ပါ။", "ဟို မှာ ပါ။"],
        ["रामः गच्छति॥", "सीता पठति॥"],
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


@pytest.mark.parametrize("end", "．｡")
def test_other_wide_stops_end_sentences_too(end):
    assert sentences(f"猫は３．５歳{end}犬だ{end}") == [f"猫は３．５歳{end}", f"犬だ{end}"]


def test_accents_wrapping_and_line_ends_change_nothing():
    text = "Él llegó tarde. Ángela salió."
    for variant in (unicodedata.normalize("NFD", text), text.replace(" ", "\r\n")):
        assert sentences(variant) == sentences(text)


def test_a_paragraph_ends_a_sentence():
    assert sentences("He said:\n\n* * *\n\nIt rained.") == ["He said:", "It rained."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Come in. Sit down," she said (at last.', '"Come in."|"Sit down," she said at last.'),
        ("He said, 'do you weep? Tell 'em.'", "He said, 'do you weep?'|'Tell 'em.'"),
        ("“Go. Now. Run!” He ran.", "“Go.”|“Now.”|“Run!”|He ran."),
        ("„Komm. Setz dich.“ Er kam.", "„Komm.“|„Setz dich.“|Er kam."),
        ("« Entre. Assieds-toi. » Il entra.", "« Entre. »|« Assieds-toi. »|Il entra."),
        ("「来た。見た。」と言った。", "「来た。」|「見た。」|と言った。"),
        ("“She said ‘Stay. Eat.’ So I did.”", "“She said ‘Stay.’”|“‘Eat.’”|“So I did.”"),
        ('"It began. It grew.\n\n"It ended."', '"It began."|"It grew."|"It ended."'),
        ('A stray " mark. More.\n\nIt ended."', "A stray mark.|More.|It ended."),
        ("(It was late. We slept.) Dawn came.", "(It was late.)|(We slept.)|Dawn came."),
        ("'Twas late. The boys' lamp shone.", "'Twas late.|The boys' lamp shone."),
        ('"Take the 27" one. It fits," he said.', '"Take the 27" one."|"It fits," he said.'),
        ('"I am 27" was all. "Oh," I said.', '"I am 27" was all.|"Oh," I said.'),
    ],
)
def test_each_sentence_of_a_quotation_is_a_quotation(text, expected):
    assert sentences(text) == expected.split("|")


@pytest.mark.parametrize("tokenizer", ["natural", "lines"])
@pytest.mark.parametrize(
    "text",
    [
        "1) Mix it",
        "Pick b) or c) today.",
        'He is 5\'10" and has a 27" screen.',
        "thanks:)",
        "Oh no:( it broke (again) ;-)",
        "So cute ^_^ and -_- too ¯\\_(ツ)_/¯",
        "Ask @_mira and @oskar_ now.",
        "See /Fig_(fruit) there.",
        "Call _private or fill in ____ here.",
        "We won! 🎉",
        'He said "...and so on" twice.',
        "请看 https://example.org/a 谢谢 @ann 了",
        "Our 👨‍👩‍👧 flew to 🇳🇴 👍🏽 on day 1️⃣.",
        "Look (at https://example.org/a_(b)), please.",
    ],
)
def test_marks_that_pair_with_nothing_by_nature_survive(text, tokenizer):
    assert sentences(text, tokenizer) == [text]


@pytest.mark.parametrize(
    "token",
    [
        "https://example.org/wiki/Fig_(fruit)?a=1&b=C.D#top",
        "www.example.org/A.b",
        "example.org/a/b-c",
        "Ann.O'Neil+news@mail.example.org",
        "@_mira",
        "@oskar_",
        "@ann@social.example",
        "@ann.example.social",
        "#Día_2",
        "r/python",
        "<:cat:111>",
        "<a:wave:22>",
        "<@!333>",
        ":tada:",
    ],
)
def test_a_link_or_a_handle_is_one_word(token):
    passage = tokenize(f'Try {token}. "See {token}," I said.')
    assert passage.tokens(0) == ["Try", token, "."]
    assert render(passage) == [f"Try {token}.", f'"See {token}," I said.']
    assert passage.sentence_lengths.tolist() == [2, 4]


def test_no_link_is_spliced_from_two():
    links = {"https://a.example/x/1", "https://b.example/x/2", "@ann_lee", "@bo_lee"}
    author = fst_gen.compile_author(text=[f"see {link}" for link in sorted(links)], order=2)
    assert {line[4:] for line in fst_gen.compose(author).sample(99, seed=1).lines} == links


def test_letters_make_new_names_and_length_counts_them():
    names = "Mara\nTarin\n\n Zoe\u0308  Ann \nराम\n"
    passage = tokenize(names, "letters")
    assert render(passage) == ["Mara", "Tarin", "Zoë Ann", "राम"]
    assert passage.sentence_lengths.tolist() == [4, 5, 6, 2]
    author = fst_gen.compile_author(text="Mara\nTarin", tokenizer="letters")
    assert set(str(fst_gen.compose(author).sample(99, seed=1)).split("\n")) == {
        *("Mara", "Marin", "Tara", "Tarin")
    }
    for reviewer, expected in [
        (fst_gen.MaxCopy(3), {"Tara"}),
        (fst_gen.Ban(["mara", "tarin"]), {"Tara", "Marin"}),
        (fst_gen.Length(5), {"Tarin", "Marin"}),
    ]:
        assert set(fst_gen.compose(author, reviewer).sample(99, seed=1).lines) == expected
    assert fst_gen.stats(text=names, tokenizer="letters")[0].unit == "letters"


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


scraps = st.lists(st.sampled_from([*"mn B.!?,\"'()[]“”_-…\n", " ", " ", "猫", "。"]), max_size=40)


@given(scraps.map("".join), st.sampled_from(["natural", "lines"]), st.integers(1, 3))
def test_any_text_keeps_its_words_and_gives_paired_marks(scrap, tokenizer, order):
    text = f"mx {scrap}"
    passage = tokenize(text, tokenizer)
    assert re.findall("[mnBx猫]", "".join(render(passage))) == re.findall("[mnBx猫]", text)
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
    pieces = [*tokens, *(f" {token}" for token in tokens), "\n\n", "\0"]
    picks = np.array(picks, int) % len(pieces)
    assert Typecase(tokens).join(picks) == "".join(pieces[pick] for pick in picks)


def test_prose_is_wrapped_and_reads_back_as_the_same_sentences():
    text = fst_gen.compose(fst_gen.compile_author(TERSE, FLOWING)).sample(500, seed=1)
    assert max(map(len, str(text).splitlines())) <= WIDTH
    assert sentences(str(text)) == text.lines
