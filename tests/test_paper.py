import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import FLOWING, ROOT, TERSE

from fst_gen import FstGenError
from fst_gen.measures.overlap import unseen_trigram_share
from fst_gen.reports import paper
from fst_gen.reports.book_spacing import BookSpacing
from fst_gen.reports.books import download_books
from fst_gen.reports.brute_force import with_random_boundaries, with_swapped_words
from fst_gen.reports.paper_books import read_books
from fst_gen.text.corpus import tokenize

read = partial(tokenize, tokenizer="paper")


def sentences(passage):
    return [" ".join(passage.tokens(index)) for index in range(len(passage))]


def test_unseen_trigrams_know_case_punctuation_and_the_start_of_a_sentence():
    source = read("a b c d. x b c e.")
    assert unseen_trigram_share(read("x b c d. a b c e."), source) == 0
    assert unseen_trigram_share(read("b c d."), source) == 2 / 4
    assert unseen_trigram_share(read("a b c d!"), source) == 1 / 5
    assert unseen_trigram_share(read("A b c d."), source) == 3 / 5


def test_random_boundaries_keep_the_words_and_take_the_norms_lengths():
    rng = np.random.default_rng(1)
    cut = with_random_boundaries(read("a b c. d, e f."), read("x y! z z!"), rng)
    assert sentences(cut) == ["a b !", "c d !", ", e !"]
    cut = with_random_boundaries(read("a. " * 4000), read("x? y y y!"), rng)
    assert set(sentences(cut)) == {"a ?", "a a a !"}
    assert cut.sentence_lengths.mean() == pytest.approx(2, abs=0.1)


def test_words_are_swapped_by_rank():
    swapped = with_swapped_words(read("b a, a a b c."), read("y x x!"))
    assert sentences(swapped) == ["y x , x x y c ."]


def test_samples_are_spaced_as_their_book_is():
    book = """Don't go, and 'twere best. "Why?" said the boys' aunt--twice. "I fac'd it." [Exit.]"""
    spacing = BookSpacing(book + " End.")
    assert spacing.prose(read(book + " End.")) == book + " End."
    assert (
        spacing.prose(read("go , and ' twere fac ' d ; Don ' t ."))
        == "go, and 'twere fac'd; Don't."
    )
    assert len(spacing.prose(read("best ' aunt ' go .")).split()) == 3


def test_table_1_and_the_transfers_on_the_books(books, monkeypatch):
    monkeypatch.setattr(paper, "LENGTH_SENTENCES", 5_000)
    shelf = read_books(books["twain"].parent)
    rows = {row[0]: row[1:] for row in paper.table_1(shelf).tables[0].rows}
    assert rows["Twain, text"] == ["16.62", "16.50", "236.58", "214.83", "292.92", "288.62"]
    for name, book in shelf.items():
        figures = [float(cell.replace(",", "")) for cell in rows[f"{name}, unigram"]]
        assert figures[2] == pytest.approx(figures[4], rel=0.1)
        assert 100_000 <= len(book.imitation(1, 100_000).bin_tokens()) < 100_500

    (table,) = paper.length_transfers(shelf).tables
    assert len(table.rows) == 9
    for row in table.rows:
        apart = {
            h: float(c.split()[-1].strip("()"))
            for h, c in zip(table.header[1:], row[1:], strict=True)
        }
        assert apart["exact"] < 0.02 and min(apart["arc"], apart["product"]) > 0.07


def test_the_whole_page_on_small_books(tmp_path, monkeypatch):
    terse, flowing = TERSE.read_text("utf-8"), FLOWING.read_text("utf-8")
    texts = {"shakespeare": terse + flowing[:9000], "twain": terse + flowing, "lamb": flowing}
    for name, text in texts.items():
        (tmp_path / f"{name}.txt").write_text(text, "utf-8")
    for name in ("SAMPLE_TOKENS", "LENGTH_SENTENCES", "DIVERSITY_SENTENCES"):
        monkeypatch.setattr(paper, name, 300)
    monkeypatch.setattr("fst_gen.decoding.writer._FITTING_WORDS", 3_000)
    paper.write_paper(tmp_path, tmp_path / "paper.html")
    page = (tmp_path / "paper.html").read_text("utf-8")

    def cells(label):
        rows = re.findall(f'<th scope="row">{re.escape(label)}</th>(.*)', page)
        return [re.findall("<td>(.*?)</td>", row) for row in rows]

    assert page.count("<h2>") == page.count("What it shows.") == 6
    exact = [
        cell[2].split("(")[1][:-1]
        for a, b in product(texts, repeat=2)
        for cell in cells(f"{a} → {b}".title())
    ]
    assert f"distance from the norm is {min(exact)} to {max(exact)}." in page
    assert [row[0] for row in cells("composition (exact)")] == ["0.0%"] * 6
    assert all(float(row[0][:-1]) > 10 for row in cells("boundaries at random"))
    assert [row[-1] for row in cells("length and diversity")] == ["0.0%"] * 6
    before, after = (
        [float(r[5]) for r in cells(name)] for name in ("length", "length and diversity")
    )
    assert sum(after) < sum(before)
    with pytest.raises(FstGenError, match="replace an input"):
        paper.write_paper(tmp_path, tmp_path / "lamb.txt")


def make(target, *settings):
    """Runs a target with the tests' own environment, and installs nothing."""
    if not shutil.which("make"):
        pytest.skip("needs make")
    environment = f"BIN={Path(sys.executable).parent}"
    command = ["make", "-f", ROOT / "Makefile", "-o", "install", target, environment, *settings]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_make_paper_says_how_to_get_the_books(tmp_path):
    result = make("paper", f"CORPORA={tmp_path}", f"OUT={tmp_path}")
    assert result.returncode and "Run `make corpora`" in result.stderr


def wrapped(book):
    edge = "*** {} OF THE PROJECT GUTENBERG EBOOK X ***"
    lines = ["\ufeffHeader", edge.format("START"), "", book, "", edge.format("END"), "Licence"]
    return "\r\n".join(lines).encode()


@contextmanager
def serving(handler):
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def pauses(monkeypatch):
    seconds = []
    monkeypatch.setattr("fst_gen.reports.books.time", SimpleNamespace(sleep=seconds.append))
    return seconds


@pytest.fixture
def mirror(tmp_path, monkeypatch, pauses):
    """A server on loopback with three tiny books: its URL, and each one's file by number."""
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    files = {n: tmp_path / f"site/cache/epub/{n}/pg{n}.txt" for n in (1521, 74, 573)}
    for number, file in files.items():
        file.parent.mkdir(parents=True)
        file.write_bytes(wrapped(f"Book {number}, “whole”."))
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as url:
        yield url, files


def test_make_corpora_fetches_only_the_missing_books(mirror, tmp_path):
    folder = tmp_path / "my $(books) 'x'; y"
    folder.mkdir()
    (folder / "twain.txt").write_text("Mine.")
    result = make("corpora", f"CORPORA={folder}", f"CORPORA_URL={mirror[0]}/")
    assert result.returncode == 0, result.stderr
    assert {path.name: path.read_bytes().decode() for path in folder.iterdir()} == {
        "shakespeare.txt": "Book 1521, “whole”.\n",
        "twain.txt": "Mine.",
        "lamb.txt": "Book 573, “whole”.\n",
    }


@pytest.mark.parametrize(
    ("served", "message"),
    [
        (None, "404"),
        (b"<html>Sign in</html>", "not a whole"),
        (wrapped("Cut off here")[:70], "not a whole"),
        (b"\xff\xfe", "cannot download"),
    ],
)
def test_a_bad_download_leaves_no_file(mirror, tmp_path, served, message):
    url, files = mirror
    files[74].unlink()
    if served:
        files[74].write_bytes(served)
    with pytest.raises(FstGenError, match=f"pg74.txt: .*{message}.*CORPORA_URL"):
        download_books(tmp_path / "books", url)
    assert [path.name for path in (tmp_path / "books").iterdir()] == ["shakespeare.txt"]


def test_the_base_url_must_be_a_web_address(tmp_path):
    with pytest.raises(FstGenError, match="give an http"):
        download_books(tmp_path, str(tmp_path))


def test_there_is_a_pause_between_requests(mirror, pauses, tmp_path):
    download_books(tmp_path / "books", mirror[0])
    assert [seconds >= 2 for seconds in pauses] == [False, True, True]


@pytest.mark.parametrize("redirected", [False, True])
def test_the_main_site_is_never_asked(mirror, tmp_path, monkeypatch, redirected):
    """The server on loopback plays the main site, under its other name."""
    monkeypatch.setattr("fst_gen.reports.books._MAIN_SITE", {"localhost"})
    main_site = mirror[0].replace("127.0.0.1", "LocalHost")

    class Redirecting(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_response(302)
            self.send_header("Location", main_site + self.path)
            self.end_headers()

    with serving(Redirecting) as url, pytest.raises(FstGenError, match="does not allow programs"):
        download_books(tmp_path / "books", url if redirected else main_site)
    assert not list((tmp_path / "books").iterdir())
