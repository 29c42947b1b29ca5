"""Headings, labels, directions and line ends in plain text. The samples are model-written."""

import pytest

import fst_gen
from fst_gen.text.corpus import Source, tokenize, tokenize_sources
from fst_gen.text.prose import render

STORY = [
    "The ferry left at six, and nobody on the quay looked up to see it go.",
    "We sat below with the mail and the hens until the island came in sight.",
]
PARAGRAPH = "\n".join(STORY)
SPEECHES = ["Who is there?", "Only the cook.", "Enter at once.", "I have the soup."]


def sentences(text, tokenizer="natural"):
    return render(tokenize(text, tokenizer))


@pytest.mark.parametrize(
    "heading",
    [
        "PREFACE\n\n",
        "THE CROSSING.\n\n",
        "The Crossing\n\nby\n\nA Passenger\n\n",
        "Getting to the island\n\n",
        "2.1 Results and discussion\n\n",
        "Chapter 3. In which we go to sea.\n\n",
        "CHAPTER IV\n",
        "Chapter Twelve\nThe Long Way Round\n\n",
        "XII.\n\n",
        "7\n\n",
        "IV. The Old Ferry.\n\n",
        "ГЛАВА ПЕРВАЯ\n\n",
        "The crossing\n============\n",
        "1. Why go?\n----------\n\n",
        "## The crossing\n\n",
        "Contents\n\nThe ferry . . . . 1\nOn the island . . . . 9\n\n",
        "CONTENTS\n\n  I. Who Goes There?\n\n  II. The ferry\n\n  III. Hens\n\n",
        "[Illustration: The ferry at\nthe quay.]\n\n",
    ],
)
def test_a_heading_is_no_sentence(heading, caplog):
    assert sentences(f"{heading}{PARAGRAPH}\n\n{PARAGRAPH}\n\n{PARAGRAPH}") == STORY * 3
    assert len(caplog.records) == 1


@pytest.mark.parametrize(
    "line",
    [
        '"TOM!"',
        "No answer.",
        "Poor Tom.",
        "Then he said:",
        "Chapter 3 describes the method.",
        "Act one part and you must act them all.",
        "HELP!",
        "Install '.[extra]' first.",
        "— Bonjour, Marie",
        "see you at https://example.org",
        'He wrote "teh" [sic] and [the mate] agreed [1].',
    ],
)
def test_a_short_paragraph_of_prose_stays(line, caplog):
    assert sentences(f"{PARAGRAPH}\n\n{line}\n\n{PARAGRAPH}") == [*STORY, line, *STORY]
    assert not caplog.text


@pytest.mark.parametrize(
    "posts",
    [
        ["Good Morning", "RAIN AGAIN", "Off to work", "Is it Friday?", "New Shoes"],
        ["I missed the bus again today.", "Off to work", "What a day it has been!", "so tired"],
        ["ARRIVE TUESDAY.", "SEND MONEY.", "ALL WELL."],
    ],
)
def test_a_text_with_little_punctuation_or_no_small_letters_has_no_headings(posts):
    assert sentences("\n\n".join(posts)) == posts


@pytest.mark.parametrize("between", ["\n\n", "\n"])
@pytest.mark.parametrize(
    "form",
    [
        "{NAME}.\n{speech}",
        "{NAME}: {speech}",
        "{NAME}. {speech}",
        "{NAME} (softly). {speech}",
        "{NAME}. [_Aside._] {speech}",
        "        {NAME} (V.O.)\n     (rising)\n  {speech}",
        "{name}: {speech}",
        "[00:12] {name}: {speech}",
    ],
)
def test_a_speaker_label_is_no_part_of_the_speech(form, between):
    turns = zip(["Old Queen", "Cook"] * 2, SPEECHES, strict=True)
    script = (form.format(name=n, NAME=n.upper(), speech=speech) for n, speech in turns)
    assert sentences(between.join(script)) == SPEECHES


PLAY = """THE SOUP

PERSONS OF THE PLAY

QUEEN, a widow.
A Cook.

ACT I.

SCENE I. A kitchen. Night.

Enter the Queen, with a lamp.

  Queen. Who is there? [Knocking.

  Cook. Only the cook. (He bows.) Enter at once.

[They sit, and the lamp
is put out.]

  Queen. Bring the bowl,

[A bell.]

And bring the spoon.

  Cook. I have the soup.        Exit.
"""


def test_a_play_gives_only_what_is_said_with_one_notice(caplog):
    said = [*SPEECHES[:3], "Bring the bowl, And bring the spoon.", SPEECHES[3]]
    assert sentences(PLAY) == said
    assert caplog.messages == [
        "the text: left out 6 headings or lines of contents, 4 speaker labels, 6 stage directions. "
        "--keep-headings keeps them."
    ]


def test_headings_can_be_kept_and_other_tokenizers_keep_them(caplog):
    text = f"PREFACE\n\n{STORY[0]}"
    kept = tokenize_sources([Source("a", text, keep_headings=True)], "natural").passage
    assert render(kept) == sentences(text, "lines") == ["PREFACE", STORY[0]]
    assert sentences(text, "paper") == [f"PREFACE {STORY[0]}"]
    assert not caplog.text


def test_replies_that_look_like_labels_are_kept():
    replies = ["Yes.", "I did.", "No.", "He left.", "Yes.", "We know.", "No.", "Not yet."]
    paragraphs = map(" ".join, zip(replies[::2], replies[1::2], strict=True))
    assert sentences("\n\n".join(paragraphs)) == replies


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The govern-\nment fell.", "The government fell."),
        ("A well-\n  known man.", "A well-known man."),
        ("An Anglo-\nSaxon king.", "An Anglo-Saxon king."),
        ("A tea-pot and a tea-\npot.", "A tea-pot and a tea-pot."),
        ("Both pre-\nand post-war.", "Both pre- and post-war."),
        ("Die Regie\xad\nrung fiel.", "Die Regierung fiel."),
        ("It opens on Monday.The gates close.", "It opens on Monday.|The gates close."),
        ("We waited.Rain fell.", "We waited.|Rain fell."),
        (
            "Call System.Console or java.util.List now.",
            "Call System.Console or java.util.List now.",
        ),
        ("Write to jane.Doe@example.org now.", "Write to jane.Doe@example.org now."),
        ("朝《あさ》の｜日差し《ひざし》だ。", "朝の日差しだ。"),
        ("我读《红楼梦》。", "我读《红楼梦》。"),
        ("Buy:\n- two eggs\n- some milk", "Buy:|- two eggs|- some milk"),
        ("1. Set it to 2. Wait.\n2. Serve it.", "1. Set it to 2.|Wait.|2. Serve it."),
        ("He lived at number\n12. She did not.", "He lived at number 12.|She did not."),
    ],
)
def test_what_typesetting_did_is_undone(text, expected):
    assert sentences(text) == expected.split("|")


def test_a_text_with_a_paragraph_to_a_line_is_read_as_one_with_blank_lines():
    long = " ".join(STORY * 2)
    assert sentences(f"The Crossing\n{long}\nOn the island\n{long}\n{long}") == STORY * 6


def test_a_song_gets_the_hint_and_wrapped_prose_does_not(caplog):
    fst_gen.compile_author(text="\n".join(STORY * 5))
    assert not caplog.text
    song = "Row me over the water\n" * 4 + "Who will row me home?\n" + "Down by the quay\n" * 4
    fst_gen.compile_author(text=song)
    assert "--tokenizer lines" in caplog.text
