"""Tracery's JSON as an author, held against pytracery."""

import json
import random
import re
from collections import Counter

import numpy as np
import pytest
import tracery
from document_oracles import assert_drawn_as, listed
from tracery.modifiers import base_english

import fst_gen
from fst_gen.authors.grammar import author as grammar_author
from fst_gen.decoding.panel import Panel
from fst_gen.decoding.pipeline import Pipeline
from fst_gen.errors import FstGenError
from fst_gen.repertoire.sight import BLIND, LENGTHS

MODIFIED = {
    "origin": [
        "#thing.a.capitalize# met #thing.s# and #verb.ed# them.",
        "#place.capitalizeAll#: #thing.uppercase#, #Loud.lowercase#, #place.firstS#!",
        "#place.replace(l,LL)# has #thing.replace(o,0).a#.",
    ],
    "thing": ["owl", "unicorn", "city", "fox", "key", "old bus"],
    "verb": ["chase", "carry", "kick"],
    "place": ["isle of man", "port"],
    "Loud": ["HEY", "Oh No"],
}
SAVED = {
    "origin": ["#[#cast#][hero:#name#][pet:#animal#,#animal#]story#"],
    "cast": ["[they:she][them:her]", "[they:they][them:them]"],
    "name": ["Ida", "Bo Peep", "Ugo"],
    "animal": ["emu", "cat", "ox"],
    "story": ["#hero# fed #pet.a#. #aside# #they.capitalize# kept the #pet.s#, said #hero#."],
    "aside": ["[hero:#name#]#hero# saw #them#.[hero:POP]", "[name:Nobody]#name# came.[name:POP]"],
}
RECURSIVE = {
    "origin": ["#list.capitalize#. #more#"],
    "more": ["", "", "#origin#"],
    "list": ["#thing#", "#thing#, #list#"],
    "thing": ["salt", "rope", "tar", "#thing# and #thing#"],
}
ODD = {
    "origin": ["  #a#\\#1 \\[x\\]  #n# ,#a#\n\n#a.capitalize#"],
    "a": ["", "é", '"q"', "🎉"],
    "n": "7",
}
GRAMMARS = {"modified": MODIFIED, "saved": SAVED, "recursive": RECURSIVE}


def author_of(symbols):
    return fst_gen.compile_grammar(text=json.dumps(symbols))


def by_pytracery(symbols, n):
    random.seed(0)
    texts = []
    for _ in range(n):
        grammar = tracery.Grammar(symbols)
        grammar.add_modifiers(base_english | {"capitalize": lambda s: s[:1].upper() + s[1:]})
        texts.append(grammar.flatten("#origin#").rstrip())
    return texts


def in_form(symbols, sight, n, monkeypatch):
    monkeypatch.setattr(grammar_author, "_SMALL", 0)
    author = author_of(symbols).form_for(sight)
    assert author.hides_words
    return next(Pipeline(author, Panel(), {}).sample(n, 1)).lines


@pytest.mark.parametrize("symbols", [MODIFIED, SAVED, ODD], ids=["modified", "saved", "odd"])
def test_every_form_has_the_texts_of_pytracery(symbols, monkeypatch):
    truth = listed(author_of(symbols))[0]
    assert_drawn_as(by_pytracery(symbols, 4000), truth)
    for sight in (BLIND, LENGTHS):
        assert_drawn_as(in_form(symbols, sight, 4000, monkeypatch), truth)


@pytest.mark.parametrize("name", GRAMMARS)
@pytest.mark.parametrize("sight", [BLIND, LENGTHS], ids=["whole", "parts"])
def test_word_frequencies_match_pytracery(name, sight, monkeypatch):
    samples = by_pytracery(GRAMMARS[name], 3000), in_form(GRAMMARS[name], sight, 3000, monkeypatch)
    theirs, ours = ([Counter(text.split()) for text in texts] for texts in samples)
    for word in {word for counts in theirs + ours for word in counts}:
        a, b = (np.array([counts[word] for counts in side]) for side in (theirs, ours))
        assert abs(a.mean() - b.mean()) <= 4.5 * np.sqrt((a.var() + b.var()) / 3000), word


def test_norms_and_constraints_work_on_it():
    reviewers = fst_gen.MeanLength(5), fst_gen.Contains("tar"), fst_gen.Ban("salt and")
    text = fst_gen.compose(author_of(RECURSIVE), *reviewers[:1]).sample(2000, seed=1)
    assert text.passage.sentence_lengths.mean() == pytest.approx(5, rel=0.05)
    for line in fst_gen.compose(author_of(RECURSIVE), *reviewers[1:]).sample(200, seed=1).lines:
        assert "tar" in line.lower() and "salt and" not in line.lower()
    short = fst_gen.compose(author_of(RECURSIVE), fst_gen.MaxChars(12)).sample(200, seed=1)
    assert max(map(len, short.lines)) <= 12


def test_a_constraint_sees_a_word_that_a_modifier_makes(monkeypatch):
    monkeypatch.setattr(grammar_author, "_SMALL", 0)
    model = fst_gen.compose(author_of(MODIFIED), fst_gen.Contains("cities"), fst_gen.Ban("carried"))
    truth = listed(author_of(MODIFIED))[0]
    allowed = {text: p for text, p in truth.items() if "cities" in text and "carried" not in text}
    assert_drawn_as(model.sample(1000, seed=1).lines, allowed)


def test_texts_that_were_hidden_whole_are_measured_like_any(monkeypatch):
    monkeypatch.setattr(grammar_author, "_SMALL", 0)
    symbols = {"origin": "Dr. #a# came. It rained! #b#", "a": ["Lee", "Lee"], "b": ["🎉", "🎉"]}
    text = fst_gen.compose(author_of(symbols)).sample(2)
    assert text.passage.sentence_lengths.tolist() == [3, 2, 3, 2]
    assert text[1:].lines == ["Dr. Lee came. It rained! 🎉"]


def test_endless_texts_are_not_counted_as_if_they_ended():
    model = fst_gen.compose(author_of(RECURSIVE))
    assert model.count() == float("inf")
    with pytest.raises(FstGenError, match="endlessly many"):
        fst_gen.compose(author_of({"origin": ["a", "a #origin#"]})).all()


def test_a_grammar_that_tends_to_grow_for_ever_is_cut_short(caplog):
    model = fst_gen.compose(author_of({"origin": ["x", "#origin# #origin# #origin#"]}))
    assert set(str(model.sample(50, seed=1)).split()) == {"x"}
    assert re.search(r"Its texts go \d+ deep", caplog.text)


@pytest.mark.parametrize(
    ("symbols", "text"),
    [
        ({"origin": "We are #1 [sic"}, "We are #1 [sic"),
        ({"origin": "[u:http://a.org/b]#u#"}, "http://a.org/b"),
        ({"origin": "#v.ed# #v.inQuotes.comma#", "v": "play"}, 'played "play",'),
        ({"origin": "<b>{x} | (a/an) ^</b>"}, "<b>{x} | (a/an) ^</b>"),
        ({"origin": "a", "spare": "#missing#"}, "a"),
        ({"origin": [1.50]}, "1.5"),
    ],
)
def test_what_pytracery_would_garble(symbols, text):
    assert set(listed(author_of(symbols))[0]) == {text}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"origin": "#nmae#", "name": "x"}', r"grammar:2:1: .*#nmae#.*Did you mean 'name'"),
        ('{"origin": "#a.capitalise#", "a": "x"}', "Did you mean 'capitalize'"),
        ('{"origin": "#a.replace(x)#", "a": "x"}', "wrong arguments"),
        ('{"Origin": "x"}', "starts at \"origin\".*Did you mean 'Origin'"),
        ('{"origin": ["a",]}', "grammar:1:1[67]: this is not JSON"),
        ('{"origin": [["a"]]}', "must be a list of texts"),
        ('{"origin": "#origin#"}', "cannot come to an end"),
        ('{"origin": "\\u001b[2J"}', "cannot be printed"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(FstGenError, match=message):
        fst_gen.compile_grammar(text=text)


def test_a_grammar_that_was_pasted_with_its_fence(cli, tmp_path):
    (tmp_path / "a.json").write_text('```json\n{"origin": ["#a# ran"], "a": ["Bo"]}\n```\n')
    assert cli("generate", "a.json").stdout == "Bo ran\n"


def test_a_bracket_with_no_partner_leaves_later_tags_alone():
    author = fst_gen.compile_grammar({"origin": "oh :] [a:#b#]:[ said #a#", "b": "Bo"})
    assert fst_gen.compose(author).sample().lines == ["oh :] :[ said Bo"]


def test_words_that_a_replace_parts_are_counted():
    names = [f"{a}{b}-{c}" for a in "bdfgklmnpr" for b in "aeiou" for c in range(50)]
    symbols = {"origin": ["#x.replace(-, )# ran.", "It ran far away."], "x": names}
    model = fst_gen.compose(fst_gen.compile_grammar(symbols), fst_gen.MeanLength(3.2))
    assert all(re.fullmatch(r"\w+ \d+ ran\.|It ran far away\.", x) for x in model.sample(9).lines)
    assert model.sample(500, seed=1).passage.sentence_lengths.mean() == pytest.approx(3.2, abs=0.05)
