"""Records, from files and from Python. Every value is text, or lists and mappings of text.

`reading` chooses among the sources: `delimited`, `json_text`, `workbooks`, `parquet` and `frames`.
`typed` writes their numbers and dates as text, and `missing` empties such marks as NA.
"""

from fst_gen.text.files import TABLE_SUFFIXES
from fst_gen.text.records.batch import Records
from fst_gen.text.records.delimited import table_rows
from fst_gen.text.records.json_text import json_objects
from fst_gen.text.records.reading import RecordSource, read_records
from fst_gen.text.records.typed import as_record
from fst_gen.text.records.values import (
    FieldPath,
    Record,
    Value,
    as_list,
    field_key,
    look_up,
    strings_in,
)

__all__ = [
    "TABLE_SUFFIXES",
    "FieldPath",
    "Record",
    "RecordSource",
    "Records",
    "Value",
    "as_list",
    "as_record",
    "field_key",
    "json_objects",
    "look_up",
    "read_records",
    "strings_in",
    "table_rows",
]
