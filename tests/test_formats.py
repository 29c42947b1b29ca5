"""The same prose in every format. The samples are model-written."""

import csv
import gzip
import html
import io
import json
import random
import subprocess
import sys
import zipfile

import pytest
from conftest import TERSE

import fst_gen
from fst_gen.text.corpus import Reading, read_source, tokenize_sources
from fst_gen.text.prose import render

PARAGRAPHS = [
    "The ferry left at six, and Zoë didn't wave. Fish & chips cost £3.",
    '"Come in. Sit down," said the cook.',
    "Note: we slept until the island came in sight.",
]
ESCAPED = [html.escape(paragraph) for paragraph in PARAGRAPHS]
BODY = "<h1>The <em>crossing</em></h1>" + "".join(f"<p>{text}</p>" for text in ESCAPED)


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in members.items():
            package.writestr(name, content)
    return data.getvalue()


def table(delimiter):
    rows = [[n, "2024-05-01 09:30", "Ann Lee", text] for n, text in enumerate(PARAGRAPHS)]
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([["id", "date", "who", "said"], *rows])
    return out.getvalue()


def each(form, texts=PARAGRAPHS):
    return "".join(form.format(text, n=n) for n, text in enumerate(texts, 1))


def word_document():
    heading = '<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Why go?</w:t></w:r></w:p>'
    struck = "<w:del><w:r><w:delText>Not this.</w:delText></w:r></w:del>"
    body = each("<w:p>" + struck + "<w:ins><w:r><w:t>{}</w:t></w:r></w:ins></w:p>", ESCAPED)
    ruby = "<w:rt><w:r><w:t>gloss</w:t></w:r></w:rt><w:rubyBase><w:r><w:t>ferry</w:t></w:r>"
    body = body.replace("ferry", f"</w:t><w:ruby>{ruby}</w:rubyBase></w:ruby><w:t>")
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{space}"><w:body>{heading}{body}</w:body></w:document>'
    return zipped({"word/document.xml": document})


def book(**more):
    page = '<?xml version="1.0"?><html><head><title/></head><body>{}</body></html>'.format
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="b/p.opf"/></container>',
            "b/p.opf": '<package><item id="n" href="n.xhtml" properties="nav"/>'
            '<item id="2" href="a.xhtml"/><item id="1" href="z%201.xhtml"/>'
            '<itemref idref="n"/><itemref idref="1"/><itemref idref="2"/></package>',
            "b/n.xhtml": page("<p>Go to the start.</p>"),
            "b/a.xhtml": page(f"<p><a id='p2'/>{ESCAPED[2]}</p>"),
            "b/z 1.xhtml": page("<h2>One</h2>" + each("<p>{}</p>", ESCAPED[:2])),
            **more,
        }
    )


TELEGRAM = [
    {"type": "service", "action": "pin_message", "text": "Pinned it."},
    *({"type": "message", "text": [t[:4], {"type": "bold", "text": t[4:]}]} for t in PARAGRAPHS),
]
DISCORD = [
    {"type": "GuildMemberJoin", "content": "Joined the server."},
    *({"type": "Default", "content": text, "author": {"name": "ann"}} for text in PARAGRAPHS),
]
WHATSAPP = (
    "1/2/24, 9:05\u202fPM - Messages and calls are end-to-end encrypted.\n"
    '1/2/24, 9:05\u202fPM - Ann changed the subject to "Re: boats"\n'
    + each("1/2/24, 9:0{n}\u202fPM - Ann Lee: {}\n1/2/24, 9:10\u202fPM - Bo: <Media omitted>\n")
)
FILES = {
    "posts.csv": table(","),
    "posts.tsv": table("\t"),
    "table.txt": table(";"),
    "posts.csv.gz": gzip.compress(table(",").encode()),
    "strings.json": json.dumps(PARAGRAPHS),
    "nested.json": json.dumps({"data": [{"tweet": {"id": 1, "full_text": t}} for t in ESCAPED]}),
    "posts.jsonl": "\n".join(json.dumps({"id": 7, "content": f"<p>{t}</p>"}) for t in ESCAPED),
    "page.html": "<!DOCTYPE html><title>Boats</title><style>p {}</style><nav>Go home.</nav>"
    f"{BODY}<script>var a;</script><p hidden>Not this.</p><footer>All rights.</footer>",
    "page.txt": f"<html><body><div>Sign in.</div><main>{BODY}</main>",
    "notes.md": "---\ntitle: A trip.\n---\n# Why go?\n\n```\ncode()\n```\n\n" + each("{}\n\n"),
    "hugo.md": '+++\ntitle = "A trip."\n+++\n' + each("<div>{}</div>\n\n"),
    "report.docx": word_document(),
    "book.epub": book(),
    "film.srt": each("{n}\r\n00:00:0{n},000 --> 00:00:09,000\r\n[rain]\r\n- <i>{}</i>\r\n\r\n"),
    "film.vtt": "WEBVTT\n\nNOTE Not this.\n\n"
    + each("cue-{n}\n00:0{n}.000 --> 00:09.000 align:start\n<v Ann>{}\n\n", ESCAPED),
    "android.txt": WHATSAPP,
    "whatsapp.zip": zipped({"_chat.txt": WHATSAPP, "photo.jpg": b"\xff\xd8\xff"}),
    "ios.txt": each("[01.02.24, 21:05:0{n}] Ann: {}\n\u200e[01.02.24, 21:06:00] Bo: \u200eBild\n"),
    "telegram.json": json.dumps({"type": "group", "id": 1, "messages": TELEGRAM}),
    "telegram.html": '<div class="history">'
    + each(
        '<div class="message default"><div class="body"><div class="from_name">Ann</div>'
        '<div class="text">{}</div></div></div>',
        ESCAPED,
    ),
    "discord.json": json.dumps({"guild": {"name": "Boats"}, "messages": DISCORD}),
    "discord.txt": f"{'=' * 62}\nGuild: Boats\nChannel: chat\n{'=' * 62}\n\n"
    + each("[1/2/2024 9:0{n} PM] ann\n{}\n\n{{Reactions}}\nwave\n\n"),
}


@pytest.fixture
def file(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return write


def sentences(path, tokenizer="natural", **options):
    return render(tokenize_sources([read_source(path, Reading(**options))], tokenizer).passage)


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_model_of_the_plain_text(file, name):
    plain, other = file("plain.txt", "\n\n".join(PARAGRAPHS)), file(name, FILES[name])
    assert sentences(other) == sentences(plain)
    texts = [fst_gen.compose(fst_gen.compile_author(p)).sample(50, seed=1) for p in (plain, other)]
    assert texts[0] == texts[1]
    assert fst_gen.stats(other)[0].lengths == fst_gen.stats(plain)[0].lengths


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.md", "One<br>two, *three*[^1].\n\n[^1]: Four.", "One two, three.|Four."),
        (
            "a.md",
            "- [Top](#top)\n- Fast start\n- [ ] one `item`\n\n| a |\n|-|\n| b |",
            "Fast start|one item",
        ),
        ("a.md", "---\n\nIt rained.\n\n---\n\nIt ~~never~~ stopped.", "It rained.|It stopped."),
        ("a.md", "- [Top](#a)\n  - [Sub](#b)\n\nUse a <title> tag.\n\nGo.", "Use a tag.|Go."),
        ("a.json", '["on my way\\nsee you", "[deleted]"]', "on my way|see you"),
        ("a.html", "<p><ruby>朝<rp>(</rp><rt>あさ</rt><rp>)</rp></ruby>だ。", "朝だ。"),
        (
            "a.html",
            "<td>It was a <b>lo</b>ng\n\nday.<sup><a href='#n'>1</a></sup>",
            "It was a long day.",
        ),
        ("a.html", "<table><tr><td><h1>Top</h1><p>It rained<br><br>We left.", "It rained|We left."),
        ("a.html", "<pre>It rained\nall day.\n\nWe left</pre>", "It rained all day.|We left"),
        (
            "a.csv",
            'text\nGOOD MORNING\n"Well, it rained all day, as it does."',
            "GOOD MORNING|Well, it rained all day, as it does.",
        ),
        ("a.csv", "It rained all day.\nWe left at six.", "It rained all day.|We left at six."),
        (
            "a.srt",
            "1\n0:00:01,0 --> 0:00:02,0\nANN: We left\n2\n0:00:03,0 --> 0:00:04,0\nat six.",
            "We left at six.",
        ),
        (
            "a.vtt",
            "WEBVTT\n\n00:01.000 --> 00:02.000\n \nwe<00:01.500><c> left</c>\n\n"
            "00:02.000 --> 00:03.000\nwe left\nat<00:02.500><c> six</c>\n",
            "we left at six",
        ),
    ],
)
def test_markup_leaves_the_prose_alone(file, name, content, expected):
    assert sentences(file(name, content)) == expected.split("|")


def test_marked_headings_can_be_kept(file):
    path = file("a.md", "# Why go?\n\nIt rained.")
    assert sentences(path) == sentences(path, "lines") == ["It rained."]
    assert (
        sentences(path, keep_headings=True) == sentences(path, "paper") == ["Why go?", "It rained."]
    )


def test_an_unclear_column_must_be_named(file):
    path = file("a.csv", "id,Question,Answer\n1,Where is the boat?,It is at sea.\n")
    with pytest.raises(fst_gen.FstGenError, match="--column one of 'Question', 'Answer'"):
        sentences(path)
    with pytest.raises(fst_gen.FstGenError, match="Did you mean 'Answer'"):
        sentences(path, column="Anwser")
    assert sentences(path, column="answer") == ["It is at sea."]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", "<a>It rained.</a>", "an XML file"),
        ("a.txt", '<?xml version="1.0"?><a>It rained.</a>', "an XML file"),
        ("a.yaml", "text: It rained.", "a YAML file"),
        ("a.ipynb", '{"cells": []}', "a notebook"),
        ("a.xlsx", zipped({"xl/workbook.xml": ""}), "an Excel workbook"),
        ("a.zip", zipped({"a.txt": "It rained."}), "a zip archive"),
        ("a.epub", book(**{"META-INF/encryption.xml": "b/a.xhtml"}), "DRM"),
        ("a.srt", "It rained.", "no cues"),
        ("a.json", '[{"a": 1, "b": 2}]', "--column"),
        ("a.md", "# Only a title", "--keep-headings"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_no_prose_is_refused_by_name(file, name, content, message):
    with pytest.raises(fst_gen.FstGenError, match=f"{name}: .*{message}"):
        sentences(file(name, content))


def test_a_package_is_not_unpacked_past_the_limit(file, monkeypatch):
    monkeypatch.setattr("fst_gen.text.formats.packages.MAX_UNPACKED_BYTES", 10**6)
    with pytest.raises(fst_gen.FstGenError, match="over the limit of 1 MB"):
        sentences(file("a.docx", zipped({"word/document.xml": " " * 2 * 10**6})))


def test_a_folder_names_what_it_skips(file, tmp_path, caplog):
    file("a.docx", FILES["report.docx"])
    file("b.txt.gz", gzip.compress(b"It rained."))
    file("c.pdf", "%PDF-1.7")
    file("d.json", '{"made": "by some other program"}')
    file("~$a.docx", b"\0")
    assert sentences(tmp_path)[-2:] == [PARAGRAPHS[2], "It rained."]
    assert "skipped c.pdf, d.json." in caplog.text


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_a_message_or_sentences(file, name):
    rng, whole = random.Random(1), FILES[name]
    for _ in range(25):
        data = bytearray(whole.encode() if isinstance(whole, str) else whole)
        data[rng.randrange(len(data))] = rng.choice(b'",<>\n{}[]\\\0\xff')
        try:
            assert sentences(file(name, bytes(data)))
        except fst_gen.FstGenError as error:
            assert name in str(error)


def test_plain_text_loads_no_reader():
    code = f"import sys, fst_gen; fst_gen.compile_author({str(TERSE)!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"selectolax", "mammoth", "markdown_it", "fst_gen.text.formats.tables"} & {*loaded}


def test_every_command_reads_through_the_same_stage(cli, tmp_path):
    posts = [{"id": "x", "a": "Cats nap all day.", "b": "Dogs bark."}] * 3
    (tmp_path / "posts.json").write_text(json.dumps(posts))
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    (tmp_path / "pets.grammar").write_text("<text> = Cats nap. | Dogs bark.")
    for name in ("posts.json", "posts.jsonl"):
        column = "--column", "b"
        assert cli("generate", name, *column, "--like", name, "-n", 1).stdout == "Dogs bark.\n"
        assert json.loads(cli("stats", name, *column, "--json").stdout)[0]["mean_length"] == 2
        best = "generate", "pets.grammar", "--decode", "best", "--rank-with", name, *column
        assert cli(*best).stdout == "Dogs bark.\n"
        cli("compile", "author", name, *column, "-o", "a.model")
        cli("compile", "reviewer", name, *column, "-o", "r.json")
    (tmp_path / "book.md").write_text("# The Start\n\nCats nap all day.\n")
    assert cli("count", "book.md").stdout == "1\n"
    assert cli("count", "book.md", "--keep-headings").stdout == "2\n"


def test_prose_about_options_is_no_file_of_alternatives(cli, tmp_path):
    (tmp_path / "posts.jsonl").write_text('{"text": "Options are few."}\n' * 2)
    assert cli("generate", "posts.jsonl", "-n", 1).stdout == "Options are few.\n"
