"""Records whose values have types: frames, workbooks, Parquet files and Python's own."""

import dataclasses
import io
import random
import re
import sqlite3
import subprocess
import sys
import zipfile
from collections import namedtuple
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fst_gen
from fst_gen.errors import FstGenError
from fst_gen.text.records import read_records

COLUMNS = {
    "city": ["Åre", "007"],
    "size": [3, None],
    "share": [0.1 + 0.2, 2.0],
    "tiny": [1e-7, 1e16],
    "day": [datetime(2024, 5, 1), None],
    "seen": [datetime(2024, 5, 1), datetime(2024, 5, 2, 9, 30)],
    "open": [True, False],
}
ROWS = [
    ["Åre", "3", "0.3", "0.0000001", "2024-05-01", "2024-05-01T00:00:00", "true"],
    ["007", "", "2", "10000000000000000", "", "2024-05-02T09:30:00", "false"],
]
TOWNS = [["city", "code"], ["Ely", 7], ["Åre", 1.5]]
TOWN_RECORDS = ({"city": "Ely", "code": "7"}, {"city": "Åre", "code": "1.5"})


def written(frame, path):
    frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_excel(path, index=False)
    return path


@pytest.fixture
def workbook(tmp_path):
    def save(rows=None, change=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, content in (sheets or {"Sheet": rows}).items():
            sheet = book.create_sheet(name)
            for row in content:
                sheet.append(row)
        if change:
            change(book.worksheets[0])
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


def towns(path):
    return read_records(path, expected=["city", "code"]).rows


@pytest.mark.parametrize(
    "source",
    [
        lambda _: pd.DataFrame(COLUMNS),
        lambda _: pd.DataFrame(COLUMNS).astype({"size": "Int64", "open": "boolean"}),
        lambda _: pd.DataFrame(COLUMNS).set_index(["city", "size"]),
        lambda _: pd.DataFrame(COLUMNS).set_index("city", drop=False),
        lambda _: pd.DataFrame(COLUMNS).itertuples(index=False),
        lambda _: (row for _, row in pd.DataFrame(COLUMNS).iterrows()),
        lambda _: pl.DataFrame(COLUMNS),
        lambda _: pl.LazyFrame(COLUMNS),
        lambda _: pa.table(COLUMNS),
        lambda folder: written(pd.DataFrame(COLUMNS), folder / "a.xlsx"),
        lambda folder: written(pd.DataFrame(COLUMNS), folder / "a.ods"),
        lambda folder: written(pd.DataFrame(COLUMNS, index=[5, 2]), folder / "a.parquet"),
        lambda folder: written(pd.DataFrame(COLUMNS).set_index("city"), folder / "a.parquet"),
    ],
)
def test_every_typed_source_gives_the_same_text(tmp_path, source):
    records = read_records(source(tmp_path))
    assert list(records.rows) == [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]
    assert not records.from_table


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (pd.NA, ""),
        (pd.NaT, ""),
        (np.datetime64("NaT", "ns"), ""),
        (np.ma.masked, ""),
        (4.0, "4.0"),
        (1.1 * 3, "3.3"),
        (1234567890123456.0, "1234567890123456.0"),
        (np.float32(0.1), "0.1"),
        (Decimal("1.50"), "1.50"),
        (Decimal("0E-8"), "0.00000000"),
        (date(2024, 5, 1), "2024-05-01"),
        (np.datetime64("2024-05-01", "ns"), "2024-05-01"),
        (datetime(2024, 5, 1, 9, tzinfo=UTC), "2024-05-01T09:00:00+00:00"),
        (time(9, 30), "09:30:00"),
        (timedelta(hours=26, minutes=5), "26:05:00"),
        (pd.Timedelta(seconds=-90), "-0:01:30"),
        (pl.Series([1, 2]), ["1", "2"]),
    ],
    ids=str,
)
def test_a_python_value_is_written_as_its_user_would(value, text):
    assert read_records({"a": value}).rows == ({"a": text},)


def test_whole_numbers_with_gaps_stay_whole_outside_their_frame():
    rows = pd.DataFrame({"a": [3, None], "b": [4.0, 4.5]}).to_dict("records")
    assert read_records(rows).rows == ({"a": "3", "b": "4.0"}, {"a": "", "b": "4.5"})


@pytest.mark.parametrize(
    "frame",
    [
        *(
            pd.DataFrame({"a": [12.3, None]}, dtype=dtype)
            for dtype in ("float32", "Float32", "float32[pyarrow]", "Float64", "float64[pyarrow]")
        ),
        pl.DataFrame({"a": [12.3, None]}, {"a": pl.Float32}),
        pa.table({"a": pa.array([12.3, None], pa.float32())}),
    ],
)
def test_a_short_float_gains_no_digits(frame):
    assert read_records(frame).rows == ({"a": "12.3"}, {"a": ""})


def test_one_record_may_be_any_thing_with_named_fields():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    for record in (
        pd.DataFrame(TOWNS[1:], columns=TOWNS[0]).iloc[0],
        namedtuple("Town", TOWNS[0])("Ely", 7),
        dataclasses.make_dataclass("Town", TOWNS[0])("Ely", 7),
        database.execute("select 'Ely' as city, 7 as code").fetchone(),
    ):
        assert towns(record) == towns([record]) == TOWN_RECORDS[:1]
    database.close()
    assert towns(pd.Series(TOWN_RECORDS)) == TOWN_RECORDS
    with pytest.raises(FstGenError, match="record 1: a record must have named fields"):
        towns(7)


def test_a_frame_of_totals_has_fields_for_its_groups_and_levels():
    frame = pd.DataFrame({"team": ["Ely", "Ely"], "goals": [1, 2]})
    totals = frame.groupby("team").agg({"goals": ["sum", "max"]})
    assert read_records(totals).rows == ({"team": "Ely", "goals sum": "3", "goals max": "2"},)
    with pytest.raises(FstGenError, match="two columns are named 'team'"):
        read_records(pd.concat([frame, frame], axis=1))


def test_parquet_keeps_lists_and_a_numbered_index_but_not_bytes(tmp_path):
    frame = pd.DataFrame({"cast": [[{"name": "Al"}]], "photo": [{"bytes": b"\xff"}]})
    path = written(frame.rename_axis("id"), tmp_path / "a.parquet")
    assert read_records(path).rows == ({"id": "0", "cast": [{"name": "Al"}]},)
    with pytest.raises(FstGenError, match="'photo' holds bytes"):
        read_records(path, expected=["photo"])


def test_a_typed_point_is_a_decimal_point(workbook):
    grammar = "<a> = {if code < 2} Light. | {if code >= 2} Heavy."
    author = fst_gen.compile_grammar(text=grammar, data=workbook([["code"], [1.234]]))
    assert fst_gen.compose(author).best(1).lines == ["Light."]


def test_a_table_is_found_among_titles_and_blanks(workbook, caplog):
    rows = [["Towns", date(2024, 5, 1)], [], [None, "city", None, "code"], [None, "Ely", None, 7]]
    path = workbook([*rows, [" "], [None, "Åre", None, 1.5, "check this"]])
    records = read_records(path, expected=["code"])
    assert records.rows == TOWN_RECORDS
    assert records.places == (f"{path}:4", f"{path}:6")
    assert "a.xlsx:3: this is the header" in caplog.text


def test_the_sheet_is_the_first_shown_that_has_the_columns(workbook, caplog):
    path = workbook(
        change=lambda sheet: setattr(sheet, "sheet_state", "hidden"),
        Old=TOWNS[:2],
        Notes=[["By", "Al"]],
        Blank=[],
        May=TOWNS,
        June=[[*TOWNS[0], "more"], ["Rome", 1, 2]],
    )
    assert towns(path) == TOWN_RECORDS
    assert "read the sheet 'May', and not 'Notes', 'June'." in caplog.text


def test_a_cell_that_spans_rows_belongs_to_each(workbook):
    path = workbook(TOWNS, lambda sheet: sheet.merge_cells("A2:A3"))
    assert [row["city"] for row in towns(path)] == ["Ely", "Ely"]


def test_an_error_cell_is_named_unless_it_means_missing(workbook, caplog):
    path = workbook([["city", "code", "ratio"], ["#N/A", 7, "#DIV/0!"]])
    assert towns(path) == ({"city": "", "code": "7", "ratio": ""},)
    assert "a.xlsx:2: ratio is the error #DIV/0!" in caplog.text
    with pytest.raises(FstGenError, match=r"a\.xlsx:2: ratio is the error #DIV/0!\. Correct"):
        read_records(path, expected=["ratio"])


def test_a_formula_with_no_result_gets_a_notice(workbook, caplog):
    towns(workbook([TOWNS[0], ["Ely", "=3+4"]]))
    assert "formulas such as that in B2 have no saved result" in caplog.text


def zipped(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return data.getvalue()


REPEATED = (
    '<table:table><table:table-row table:number-rows-repeated="1000000"><table:table-cell '
    'office:value-type="float" table:number-columns-repeated="90"/></table:table-row></table:table>'
)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "a password"),
        ("a.ods", zipped({"content.xml": "?", "META-INF/manifest.xml": "<encryption-data/>"}),
         "a password"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0", "older format"),
        ("a.xlsx", b"city,code\nEly,7\n", "an Excel workbook that is damaged"),
        ("a.parquet", b"", "a Parquet file that cannot be read"),
        ("a.ods", zipped({"content.xml": REPEATED}), "span 90,000,000 cells"),
        ("a.xlsx", zipped({"xl/worksheets/a.xml": '<c r="AA999999"><v>'}), "span 26,999,973 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FstGenError, match=f"{name}: .*{message}"):
        towns(tmp_path / name)


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods", "a.parquet"])
def test_a_table_is_not_unpacked_past_the_limit(tmp_path, monkeypatch, name):
    path = written(pd.DataFrame({"a": [f"{n}{'x' * 30_000}" for n in range(9)]}), tmp_path / name)
    monkeypatch.setattr("fst_gen.text.files.MAX_FILE_BYTES", 200_000)
    with pytest.raises(FstGenError, match="once unpacked: over the limit"):
        read_records(path)


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods", "a.parquet"])
def test_damaged_files_give_a_message_or_work(tmp_path, name):
    path = written(pd.DataFrame(COLUMNS), tmp_path / name)
    whole, rng, refused = path.read_bytes(), random.Random(1), 0
    for _ in range(100):
        data = bytearray(whole)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        path.write_bytes(data[: rng.choice([None, None, rng.randrange(len(data))])])
        try:
            read_records(path)
        except FstGenError:
            refused += 1
    assert 30 < refused < 100


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods", "a.parquet"])
def test_a_typed_table_serves_as_prose_and_as_examples(tmp_path, name):
    frame = pd.DataFrame({"city": ["Ely"], "text": ["Ely is small and flat."], "note": ["Go."]})
    path = written(frame, tmp_path / name)
    for source, column, said in ((path, "note", "Go."), (tmp_path, None, frame.text[0])):
        author = fst_gen.compile_author(source, column=column)
        assert str(fst_gen.compose(author).sample(1)) == said
    assert fst_gen.compile_ranker(path).slots == {"city"}


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_without_the_extra_the_error_names_it_and_a_folder_is_read(tmp_path, monkeypatch, name):
    path = written(pd.DataFrame(COLUMNS), tmp_path / name)
    (tmp_path / "a.txt").write_text("It rained.")
    for module in ("python_calamine", "pyarrow"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(FstGenError, match=re.escape("pip install '.[tables]'")):
        read_records(path)
    assert str(fst_gen.compose(fst_gen.compile_author(tmp_path)).sample(1)) == "It rained."


def test_no_library_of_frames_is_imported_to_read_a_file(tmp_path):
    paths = [str(written(pd.DataFrame(COLUMNS), tmp_path / n)) for n in ("a.xlsx", "a.parquet")]
    program = (
        "import sys; from fst_gen.text.records import read_records\n"
        f"[read_records(source) for source in [*{paths}, [{{'a': None}}]]]\n"
        "print({'pandas', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
