"""The match report and the story, read as a stickler would."""

import datetime
import json
import random
import re

import pytest
from document_oracles import GRAMMARS

import fst_gen

WORDS = "no one two three four five six seven eight".split()
TEAMS = ["Ely Town", "St. Anne's", "Rye F.C.", "Union 05"]


def random_match(rng):
    home, away = rng.sample(TEAMS, 2)
    minutes = rng.sample(range(1, 91), 14)

    def event():
        player = rng.choice(["Ames", "de Witt", "O'Hara"])
        return {"player": player, "team": rng.choice([home, away]), "minute": minutes.pop()}

    return {
        "competition": "Cup",
        "date": f"2031-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        "home": home,
        "away": away,
        "venue": rng.choice(["", "The Dell"]),
        "attendance": rng.choice([None, 7, 1500, 81_000]),
        "home_possession": rng.choice([None, 0.5, 0.305, 0.62]),
        "goals": [event() | {"penalty": rng.random() < 0.3} for _ in range(rng.randint(0, 6))],
        "cards": [
            event() | {"colour": rng.choice(["red", "yellow"])} for _ in range(rng.randint(0, 4))
        ],
    }


def assert_true_of(text, match):
    home, away = match["home"], match["away"]
    goals = sorted(match["goals"], key=lambda goal: goal["minute"])
    scored = {team: sum(goal["team"] == team for goal in goals) for team in (home, away)}
    loser, winner = sorted(scored, key=scored.get)
    most, fewest = scored[winner], scored[loser]
    title, dateline, result, play, *table = text.split("\n\n")
    day = datetime.date.fromisoformat(match["date"])
    assert title == f"# {home} {scored[home]}–{scored[away]} {away}"
    assert re.fullmatch(rf"\*{match['competition']}, {day:%A},? {day.day} {day:%B %Y}\*", dateline)

    if most == fewest:
        score = (
            f"(drew|shared the points at) {most}–{most}" if most else "played out a goalless draw"
        )
        claims = [f"{re.escape(home)} and {re.escape(away)} {score}"]
    else:
        verbs = ["came from behind to beat"] * (goals[0]["team"] == loser)
        verbs += ["routed", "swept aside"] * (most - fewest >= 3)
        margin = f"{WORDS[most - fewest]} goal{'s' * (most - fewest > 1)}"
        claims = [
            re.escape(f"{winner} {verb} {loser} {most}–{fewest}") for verb in verbs or ["beat"]
        ]
        claims += [re.escape(f"{loser} lost to {winner} by {margin}")] * (not verbs)
    assert re.match(rf"({'|'.join(claims)})(\.|,| at )", result)
    assert result.count(" at " + (match.get("venue") or "The")) == bool(match.get("venue"))
    crowd = re.findall(r"(?:crowd of|was) ([\d,]*\d)", result)
    assert crowd == [f"{match['attendance']:,}"] if match["attendance"] else not crowd

    told = re.findall(r"([^,.]*?(?:\. ?[AC]|\.)*?[^,.]*?)(?:in the|after) (\d+)", play)
    assert [int(minute) for _, minute in told] == [goal["minute"] for goal in goals]
    for goal, words in zip(goals, re.split(r"(?:in the|after) \d+", play), strict=False):
        assert goal["player"].lower() in words.lower() and goal["team"] in words
        assert "penalty" not in words or goal.get("penalty")
    assert ("Neither side" in play) == (not goals)
    assert bool(re.search("only goal|no more goals", play)) == (len(goals) == 1)
    colours = [card["colour"] for card in match["cards"]]
    yellow, red = colours.count("yellow"), colours.count("red")
    assert re.search(rf"showed {WORDS[yellow]} yellow card{'s' * (yellow != 1)}\b", play)
    assert re.findall(r"(was|were) sent off", play) == [["was", "were"][red > 1]] * bool(red)
    for card in (card for card in match["cards"] if card["colour"] == "red"):
        assert f"{card['player']} of {card['team']}".lower() in play.lower()
    if (share := match.get("home_possession") or 0.5) == 0.5:
        assert "%" not in play
    else:
        percent = int(max(share, 1 - share) * 100 + 0.500001)
        assert f"{home if share > 0.5 else away} had {percent}% of" in play

    lines = [
        f"- {g['minute']}′ **{g['player']}** ({g['team']}{', penalty' * bool(g.get('penalty'))})"
        for g in goals
    ]
    assert table == ["## Goals", "\n".join(lines)] * bool(goals)


def assert_well_punctuated(prose):
    assert re.fullmatch(r'["A-Z].*[.!?]"?', prose)
    assert not re.search(r"  | [,.]|,,|\.\.|,\.|(?<!St)(?<!\.C)\. [a-z]", prose)


@pytest.mark.parametrize("norm", [[], [fst_gen.MeanLength(8)]], ids=["no norm", "a norm"])
def test_each_match_report_is_true_and_well_punctuated(norm):
    rng, own = random.Random(1), json.loads((GRAMMARS / "match.json").read_text("utf-8"))
    matches = own * 20 + [random_match(rng) for _ in range(100)]
    author = fst_gen.compile_grammar(GRAMMARS / "match.grammar", data=matches)
    for text, match in zip(
        fst_gen.compose(author, *norm).sample(seed=1).lines, matches, strict=True
    ):
        assert_true_of(text, match)
        for prose in text.split("\n\n")[2:4]:
            assert_well_punctuated(prose)


@pytest.mark.parametrize("mean", [6, 12])
def test_a_story_keeps_to_its_hero_and_its_norm(mean):
    author = fst_gen.compile_grammar(GRAMMARS / "story.grammar")
    stories = fst_gen.compose(author, fst_gen.MeanLength(mean)).sample(200, seed=1)
    assert stories.passage.sentence_lengths.mean() == pytest.approx(mean, rel=0.03)
    for story in stories.lines:
        title, *paragraphs = story.split("\n\n")
        hero, creature = re.fullmatch(r"## (\w+) the (.*)", title).groups()
        assert creature in paragraphs[0] and all(hero in paragraph for paragraph in paragraphs)
        treasure = re.search(r"lost an? (.*?)(\.| and set)", story)[1]
        assert f"lay the {treasure}," in story
        assert len(set(re.findall(r" met an? (.*?)[,.]", story))) == 2
        assert not re.search(r"\ba ([aeio]|h(on|our)|u[mn][^i])|\ban (?!ho[nu])[^aeiou]", story)
        for paragraph in paragraphs:
            assert_well_punctuated(paragraph)
