import os
import re
import shutil
import sys
from xml.etree import ElementTree

import pytest
from conftest import FLOWING, TERSE
from selectolax.lexbor import LexborHTMLParser

import fst_gen
from fst_gen.api.stats import stats_of
from fst_gen.machine.openfst import as_symbol
from fst_gen.options import Measuring, Settings
from fst_gen.reports import plots
from fst_gen.reports.page import plot_svg
from fst_gen.reports.plots import Line, histogram_plot

NAME = "<script>document.title=1<img src=x>" + "long" * 30 + ".txt"
PROSE = "We typed </blockquote><script>document.title=2</script> & left."


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


def test_the_page_in_a_browser(browser, cli, tmp_path):
    (tmp_path / NAME).write_text(PROSE)
    cli("report", NAME, TERSE, "--like", FLOWING, "--source", TERSE, "-o", "r.html")
    page, requests, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto((tmp_path / "r.html").as_uri())

    assert (requests, complaints) == ([page.url], [])
    assert page.locator("script, img").count() == 0
    assert page.title().startswith(NAME)
    assert page.locator("blockquote").first.inner_text() == PROSE

    def cells(label):
        return page.locator(f"tr:has(th:text-is('{label}')) td").all_inner_texts()

    terse = fst_gen.stats(TERSE, like=FLOWING)[0]
    assert cells("sentence lengths")[1:] == [f"{terse.distances['lengths']:.3f}", "–"]
    assert cells("TTR in bins of 25")[:2] == ["undefined", f"{terse.ttr:.3f}"]
    assert cells("runs of 5 words") == ["0.0%", "100.0%", "–"]
    assert "needs a whole bin of 25 words" in page.inner_text("body")
    for title, lines in (("Sentence length", 3), ("Types per bin", 2), ("within bins", 2)):
        assert page.locator("figure", has_text=title).locator("polyline").count() == lines

    for width in (1280, 340):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert 280 < page.locator("figure > svg").first.bounding_box()["width"] < width


def test_stats_in_a_notebook(tmp_path):
    (tmp_path / NAME).write_text(PROSE)
    comparison = fst_gen.stats(tmp_path / NAME, TERSE, like=FLOWING, lexicons={"<b>": ["we"]})
    shown = LexborHTMLParser(comparison._repr_html_())

    assert not shown.css("script, img, b")
    assert [cell.text() for cell in shown.css("thead th")][1:3] == [NAME, "terse.txt"]
    rows = [[cell.text() for cell in row.css("th, td")] for row in shown.css("tr")]
    assert ["mean", *(f"{s.mean_length:.2f}" for s in (*comparison, comparison.norm))] in rows
    assert len(shown.css_first("figure").css("polyline")) == 3
    # No style may reach the rest of the notebook.
    rules = re.findall(r"([^{}]+)\{[^{}]*\}", shown.css_first("style").text())
    assert {selector.split()[0] for rule in rules for selector in rule.split(",")} == {".fst-gen"}


def test_figures_have_short_reprs():
    comparison = fst_gen.stats(text=["We ran home. Go."] * 5, like="tentative")
    assert max(len(repr(thing)) for thing in (comparison, comparison[0], comparison.norm)) < 80
    assert "4 words" in repr(comparison[0])


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_a_small_author_is_drawn_with_its_words_as_text():
    text = 'a <script> b &amp; c \\N d "e" f'
    author = fst_gen.compile_author(text=text, tokenizer="lines")
    drawing = ElementTree.fromstring(author._repr_svg_())
    shown = {element.text for element in drawing.findall(".//{*}text")}
    assert {as_symbol(token) for token in author.vocabulary.tokens if token} < shown
    assert fst_gen.compile_grammar(text="<a> = (yes | no).")._repr_svg_().startswith("<svg")


def test_other_authors_are_not_drawn(monkeypatch):
    assert fst_gen.compile_author(TERSE)._repr_svg_() is None
    records = [{"x": "a"}, {"x": "b"}]
    assert fst_gen.compile_grammar(text="<a> = {x}.", data=records)._repr_svg_() is None
    monkeypatch.setenv("PATH", "")
    assert fst_gen.compile_author(text="We ran.")._repr_svg_() is None


@pytest.mark.parametrize("role", ["TEXT", "--like", "--source", "--lexicon"])
def test_a_report_never_replaces_an_input(cli, tmp_path, role):
    (tmp_path / "mine.txt").write_text("We ran home.")
    named = "mine=mine.txt" if role == "--lexicon" else "mine.txt"
    arguments = [named] if role == "TEXT" else [TERSE, role, named]
    assert "replace an input" in cli("report", *arguments, "-o", "./mine.txt", status=2).stderr
    assert (tmp_path / "mine.txt").read_text() == "We ran home."


def test_a_report_needs_no_extra(monkeypatch, tmp_path):
    for module in ("textblob", "textblob.en", "matplotlib"):
        monkeypatch.setitem(sys.modules, module, None)
    found = stats_of([str(TERSE)], Settings(like="lamb"), Measuring(), phrases_if_possible=True)
    fst_gen.write_report(found, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "Types per bin" in page and "noun" not in page.lower()
    with pytest.raises(fst_gen.FstGenError, match="'phrases' extra"):
        fst_gen.stats(TERSE, phrases=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are any bytes")
def test_a_file_name_that_is_not_unicode(tmp_path):
    path = shutil.copy(TERSE, tmp_path / os.fsdecode(b"caf\xe9.txt"))
    fst_gen.write_report(fst_gen.stats(path), tmp_path / "r.html")
    assert "caf?.txt" in (tmp_path / "r.html").read_text("utf-8")


def test_a_plot_puts_shares_where_its_axes_say():
    plot = histogram_plot("a <b>", "x", "things", [Line("one", [0, 0, 1, 0, 3], 0)])
    x, y = ({label: at for at, label in ticks} for ticks in (plot.x_ticks(), plot.y_ticks()))
    assert (y["0%"], y["80%"]) == (plots.BOTTOM, plots.TOP)
    height = y["0%"] - y["80%"]
    assert plot.points(plot.lines[0]) == [
        (x["2"], pytest.approx(y["0%"] - height * 25 / 80, abs=0.1)),
        (x["3"], y["0%"]),
        (x["4"], pytest.approx(y["0%"] - height * 75 / 80, abs=0.1)),
    ]
    assert ElementTree.fromstring(plot_svg(plot)).find("{*}title").text == "a <b>"


def test_a_wide_histogram_is_banded_and_loses_only_its_far_tail():
    plot = histogram_plot("", "words", "", [Line("", [*[10] * 100, *[0] * 5000, 1], 0)])
    assert plot.x_label == "words, in bands of 4"
    assert plot.lines[0].values == pytest.approx([40 / 1001] * 25)
