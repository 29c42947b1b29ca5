"""Files as people bring them, and writing that loses nothing."""

import gzip
import json
import resource
import signal
import subprocess
import sys
import unicodedata

import pytest
from conftest import TERSE
from test_batch import started, wait_for

import fst_gen
from fst_gen.batch.jobs import read_jobs
from fst_gen.text.files import read_text
from fst_gen.text.word_lists import read_word_list

PROSE = "Él llegó al café. The naïve cat said “no” and sat down.\n\nThe dog didn’t run far.\n"
SAVED_AS = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
}
ENDLESS = ("fst_gen", "generate", TERSE, "-n", 10**10)


def said_by(path, **options):
    return fst_gen.compose(fst_gen.compile_author(path, **options)).sample(30, seed=1).lines


@pytest.fixture
def file(tmp_path):
    def write(data, name="file.txt"):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return write


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_every_kind_of_file_reads_the_same_however_it_was_saved(file, saved):
    assert said_by(file(saved(PROSE))) == said_by(file(PROSE))
    words = "# My words\ncafé au lait\n\n  naïve \n"
    assert read_word_list(file(saved(words))) == ["café au lait", "naïve"]
    toml = '[[job]]\nauthor = "a.txt"\nban = "café au lait"\n'
    assert read_jobs(file(saved(toml)))[0].settings.ban == ("café au lait",)
    norms = {"format": "fst-gen reviewer", "version": 1, "length": {"mean": 7}}
    assert fst_gen.load(file(saved(json.dumps(norms, indent=1)))).length.mean == 7


def test_wrapped_lines_and_decomposed_accents_change_nothing(file):
    wrapped = unicodedata.normalize("NFD", PROSE).replace("cat said", "cat\nsaid")
    assert said_by(file(wrapped)) == said_by(file(PROSE))


@pytest.mark.parametrize(
    "text", ["é", "€5", "😀😀 🎉", "猫在睡觉。", "→←↑ ★☆♠ ±×÷ §¶", "Мать спит."]
)
def test_short_and_unusual_utf8_is_read_as_it_is(file, text):
    assert read_text(file(text)) == text


def test_another_encoding_must_be_named_and_leaves_ascii_alone(file, cli):
    path = file("Мать любит спать дома. Отец читает книгу.".encode("cp1251"))
    assert "--encoding" in cli("generate", path, status=2).stderr
    like = file("One two three four.", "like.txt")
    result = cli("generate", path, "--encoding=cp1251", "--like", like, "-n1")
    assert result.stdout == "Мать любит спать дома.\n"


def test_a_short_table_in_windows_1252_is_read(file):
    table = "item,price\n" + "Tea,£3\nJam,£4\n" * 8
    assert read_text(file(table.encode("cp1252"))) == table


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Děda uvařil čaj.", "cp1250"), ("Ali yemeği yedi.", "cp1254"), ("It didn’t.", "mac_roman")],
)
def test_an_encoding_that_passes_for_windows_1252_gets_a_message(file, caplog, text, encoding):
    path = file(text.encode(encoding))
    assert read_text(path, encoding) == text
    assert not caplog.text
    read_text(path)
    assert "--encoding" in caplog.text


def test_damaged_utf8_is_not_taken_for_windows_1252(file):
    with pytest.raises(fst_gen.FstGenError, match="--encoding"):
        read_text(file("Un café, un thé".encode()[:-1]))


def test_gzip_is_unpacked_only_up_to_the_limit(file, monkeypatch):
    monkeypatch.setattr("fst_gen.text.files.MAX_FILE_BYTES", 10**6)
    with pytest.raises(fst_gen.FstGenError, match="once unpacked: over the limit of 1 MB"):
        read_text(file(gzip.compress(b"a " * 10**6)))


def test_joined_gutenberg_books_are_all_read_without_their_licences(file):
    mark = "\n\n*** {} OF THE PROJECT GUTENBERG EBOOK A TALE ***\n\n".format
    new = (
        "The Project Gutenberg eBook of A Tale\n\nIt is free." + mark("START") + "{}" + mark("END")
    )
    new += "Read the licence.\n"
    old = (
        "The Project Gutenberg Etext of A Tale\n\n***START**THE SMALL PRINT!**START***"
        "\nNo warranty.\n*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*"
        "\n\n{}\n\nEnd of Project Gutenberg Etext of A Tale\n"
    )
    joined = new.format("Cats sat.") + old.format("Dogs ran.") + new.format("Hens fed.")
    assert set(said_by(file(joined))) == {"Cats sat.", "Dogs ran.", "Hens fed."}


def test_a_gutenberg_wrapper_is_left_out_with_a_notice(file, caplog):
    mark = "\n\n*** {} OF THE PROJECT GUTENBERG EBOOK A TALE ***\n\n".format
    download = f"This eBook is free.{mark('START')}{PROSE}{mark('END')}Read the licence."
    assert said_by(file(download.replace("\n", "\r\n").encode("utf-8-sig"))) == said_by(file(PROSE))
    assert caplog.text.count("left out the Project Gutenberg") == 1


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"%PDF-1.7\nSome words.", "a PDF"),
        (b"PK\x03\x04word/document.xml", "a Word"),
        (gzip.compress(b"Some words.", mtime=0)[:-9], "gzip file is damaged"),
        (bytes(range(256)) * 4, "binary"),
    ],
    ids=["pdf", "docx", "gzip", "other"],
)
def test_a_binary_file_is_refused_by_name(file, data, kind):
    with pytest.raises(fst_gen.FstGenError, match=rf"file\.txt.*{kind}"):
        said_by(file(data))


def test_a_bundled_grammar_is_found_from_any_folder(cli):
    assert cli("generate", "grammars/weather.grammar", "--data", "grammars/weather.csv").stdout


@pytest.mark.parametrize(
    "command",
    [
        ["generate", "file.txt"],
        ["generate", TERSE, "--like", "file.txt"],
        ["compose", TERSE, "--ban", "file.txt"],
        ["compile", "author", "."],
        ["compile", "reviewer", "file.txt"],
        ["report", "file.txt"],
        ["draw", "file.txt"],
    ],
    ids=lambda command: command[0],
)
def test_an_output_never_replaces_an_input(file, cli, tmp_path, command):
    (tmp_path / "link").symlink_to(file(PROSE))
    assert "would replace an input" in cli(*command, "-o", "link", status=2).stderr
    assert (tmp_path / "file.txt").read_text() == PROSE


@pytest.mark.parametrize("command", [["generate", TERSE, "-n999"], ["compose", TERSE]], ids=str)
def test_a_full_disk_leaves_the_old_file_whole(file, cli, tmp_path, command):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    old = file("Old.")
    assert "cannot write" in cli(*command, "-o", old, status=2, preexec_fn=fill_disk).stderr
    assert (old.read_text(), list(tmp_path.iterdir())) == ("Old.", [old])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stop_in_mid_write_is_quiet_and_leaves_the_old_file_whole(file, tmp_path, stop):
    old = file("Old.")
    with started(*ENDLESS, "-o", old, stderr=subprocess.PIPE) as process:
        wait_for(lambda: any(part.stat().st_size for part in tmp_path.glob(".*.partial")))
        process.send_signal(stop)
        assert not process.communicate(timeout=60)[1].strip()
    assert process.returncode != 0
    assert old.read_text() == "Old."
    assert stop == signal.SIGKILL or list(tmp_path.iterdir()) == [old]


def test_a_closed_pipe_ends_the_command_quietly():
    with started(*ENDLESS, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(10)
        process.stdout.close()
        process.wait(60)
        assert process.stderr.read() == b""


@pytest.mark.parametrize("command", ["generate", "stats", "info"])
def test_control_characters_do_not_reach_the_terminal(file, cli, command):
    path = file("The \x1b[31mred\x1b[0m cat\x07 sat \x1b]0;x\x07 \x9b2J down.", "a\x1b[2J.txt")
    result = cli(command, path, "--encoding=utf-8")
    assert result.stdout
    assert not set(result.stdout + result.stderr) & set("\x1b\x07\x9b")


def test_control_characters_in_an_openfst_file_do_not_reach_the_terminal(tmp_path, cli):
    import pynini

    symbols, fst = pynini.SymbolTable(), pynini.accep("\x01")
    for symbol in ("<eps>", "red\x1b[2J"):
        symbols.add_symbol(symbol)
    fst.set_input_symbols(symbols).set_output_symbols(symbols).write(str(tmp_path / "a.fst"))
    command = [sys.executable, "-m", "fst_gen", "generate", tmp_path / "a.fst"]
    result = subprocess.run(command, capture_output=True)
    assert b"red" in result.stdout + result.stderr
    assert b"\x1b" not in result.stdout + result.stderr
