"""Records as spreadsheets and programs save them."""

import gzip
import random
import re

import pytest

from fst_gen.errors import FstGenError
from fst_gen.text.records import read_records

TABLE = 'city,code\n"Paris, Texas",007\nÅre,1.50\n'


def read(tmp_path, content, name="towns.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    records = read_records(tmp_path / name, expected=["city", "code"])
    rows = range(len(records))
    return list(zip(records.column("city", rows), records.column("code", rows), strict=True))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", TABLE),
        ("windows.csv", TABLE.replace("\n", "\r\n").encode("utf-8-sig")),
        ("unicode.txt", "city\tcode\nParis, Texas\t007\nÅre\t1.50".encode("utf-16")),
        ("semicolons.csv", "sep=;\nCity; CODE \nParis, Texas;007\nÅre;1.50\n"),
        ("declared.csv", "sep=^\ncity^code\nParis, Texas^007\nÅre^1.50\n"),
        ("huge.csv", f'city,code,note\n"Paris, Texas",007,{"x" * 131_073}\nÅre,1.50,\n'),
        ("packed.csv.gz", gzip.compress(TABLE.encode())),
        ("pasted.csv", f"```csv\n{TABLE}```\n"),
        ("titled.csv", "Towns, and their codes,\n\n" + TABLE + ",\n\n"),
        ("blank-columns.csv", ',city,code,\n0,"Paris, Texas",007,\n,,,\n1,Åre,1.50,\n'),
        ("array.json", '[{"city": "Paris, Texas", "code": "007"},\n{"City": "Åre", "code": 1.50}]'),
        (
            "wrapped.json",
            '{"n": 2, "rows": [{"city": "Paris, Texas", "code": "007"}, '
            '{"city": "Åre", "code": "1.50"}]}',
        ),
        ("lines.jsonl", '{"city": "Paris, Texas", "code": "007"}\n\n{"city": "Åre", "code": 1.50}'),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_every_form_gives_the_same_values(tmp_path, name, content):
    assert read(tmp_path, content, name) == [("Paris, Texas", "007"), ("Åre", "1.50")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", TABLE + "Rome, Ohio,3\n", "a.csv:4: the header has 2 cells, and this row 3"),
        (
            "a.csv",
            'city,code\n"two\nlines",1\nRome\n',
            "a.csv:4: the header has 2 cells, and this row 1",
        ),
        ("a.csv", TABLE + '"Rome,3\nEly,4\n', "a.csv:4: this row cannot be read"),
        ("a.csv", TABLE + TABLE, "a.csv:4: this row repeats the header"),
        ("a.csv", "city,City\na,b", "a.csv:1: two columns are named"),
        ("a.csv", "city,code\n", "there are no records"),
        ("a.jsonl", '{"city": "a"}\n{"city": b}', "a.jsonl:2:10: this is not JSON"),
        ("a.jsonl", '{"city": "a"}\n\n7', "a.jsonl:3: a record must have named fields"),
        ("a.json", '{"city": "\\ud800"}', "half a character"),
        ("a.json", '[{"city": "Ely"}, ]', "no comma before a closing bracket"),
        ("a.jsonl", '// towns\n{"city": "Ely"}', "no comments"),
        ("a.json", "[" * 100_000, "nested 20 deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_is_named(tmp_path, name, content, message):
    with pytest.raises(FstGenError, match=re.escape(message)):
        read(tmp_path, content, name)


@pytest.mark.parametrize("separator", ",\t;")
@pytest.mark.parametrize(
    "rows",
    [
        [("Bolt", '"'), ("Nut", '"')],
        [('"Weird Al" Yankovic', "1"), ("Bolt", '3"')],
        [("Ely", '"Old" and "new"'), ('The "Ark"', "2")],
    ],
)
def test_a_quotation_mark_that_quotes_no_cell_is_text(tmp_path, rows, separator):
    assert read(tmp_path, "\n".join(map(separator.join, [("city", "code"), *rows]))) == rows


def test_a_quoted_cell_of_a_tsv_file_may_still_span_lines(tmp_path):
    assert read(tmp_path, 'city\tcode\nEly\t"a\n""b"" c"\n') == [("Ely", 'a\n"b" c')]


def test_lines_above_the_header_get_a_notice(tmp_path, caplog):
    read(tmp_path, "Ely,3\n" + TABLE)
    assert "towns.csv:2: this is the header" in caplog.text


def test_python_values_become_text():
    (row,) = read_records({"a": 1.5, "b": None, "c": float("nan"), "d": [True, 2]}).rows
    assert row == {"a": "1.5", "b": "", "c": "", "d": ["true", "2"]}


@pytest.mark.parametrize(
    ("name", "whole"), [("a.csv", TABLE), ("a.json", '[{"city": ["a", {"b": 1}], "code": null}]')]
)
def test_damaged_files_give_a_message_or_work(tmp_path, name, whole):
    rng, refused = random.Random(2), 0
    for _ in range(150):
        data = bytearray(whole.encode())
        data[rng.randrange(len(data))] = rng.choice(b'",;\n{}[]\\\0\xff')
        try:
            read(tmp_path, bytes(data[: rng.choice([99, rng.randrange(len(data))])]), name)
        except FstGenError:
            refused += 1
    assert 30 < refused < 150


@pytest.mark.parametrize("mark", ["NA", "N/A", "NaN", "null", "#N/A"])
def test_a_mark_among_numbers_is_missing_throughout_the_file(tmp_path, mark, caplog):
    table = f"city,code\nEly,{mark}\n{mark},£3.50\n"
    assert read(tmp_path, table) == [("Ely", ""), ("", "£3.50")]
    assert "missing number in 'code', so it is read as empty in 'city' too" in caplog.text


def test_any_other_mark_is_text(tmp_path):
    towns = [("Windhoek", "NA"), ("Oslo", "NO")]
    assert read(tmp_path, "city,code,size\nWindhoek,NA,null\nOslo,NO,3\n") == towns
    assert read(tmp_path, "city,code\nWindhoek,NA\nRundu,NA\n")[1] == ("Rundu", "NA")


def test_a_missing_number_is_found_at_any_depth(tmp_path):
    assert read(tmp_path, '{"city": "Ely", "code": NaN}', "a.json") == [("Ely", "")]
    rows = read_records([{"a": {"b": ["NA", 2]}}, {"a": {"b": []}, "c": "NA"}]).rows
    assert rows == ({"a": {"b": ["", "2"]}}, {"a": {"b": []}, "c": ""})
