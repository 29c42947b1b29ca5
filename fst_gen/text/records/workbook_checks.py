"""What is checked before a workbook is read, since its reader lays each sheet out in full."""

import io
import logging
import re
from xml.parsers import expat
from zipfile import ZipFile

from fst_gen.errors import FstGenError
from fst_gen.text.files import OFFICE_MAGIC, check_size
from fst_gen.text.records.values import check_cells

_MANIFEST = "META-INF/manifest.xml"
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')
_BARE_FORMULA = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f\b[^<>]*>[^<>]*</f>(?:<v ?/>|<v></v>)?</c>'
)


def check_workbook(data: bytes, source: str) -> None:
    """Refuse one that is locked or would fill the memory. Warn of formulas with no result."""
    locked = FstGenError(f"{source}: it is locked by a password. Save a copy that has none.")
    if data.startswith(OFFICE_MAGIC):  # Excel wraps a locked workbook in its older format
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise locked
        raise FstGenError(f"{source}: this is Excel's older format, .xls. Save it as .xlsx.")
    with ZipFile(io.BytesIO(data)) as package:
        parts = [part for part in package.infolist() if "/media/" not in part.filename]
        check_size(f"{source}, once unpacked", sum(part.file_size for part in parts))
        for part in sorted(parts, key=lambda part: part.filename != _MANIFEST):
            with package.open(part) as file:
                xml = file.read(part.file_size + 1)  # fails if the stated size is false
            if part.filename == _MANIFEST and b"encryption-data" in xml:
                raise locked
            if part.filename == "content.xml":
                check_cells(source, _OpenDocumentExtent(xml).cells)
            elif part.filename.startswith("xl/worksheets/"):
                check_cells(source, _excel_extent(xml))
                if b"</f>" in xml and (formula := _BARE_FORMULA.search(xml)):
                    logging.getLogger("fst_gen").warning(
                        "%s: formulas such as that in %s have no saved result, so they are read as "
                        "empty. Open the file in a spreadsheet program, and save it.",
                        *(source, formula[1].decode()),
                    )


def _excel_extent(xml: bytes) -> int:
    """The cells from A1 to the last row and the last column that hold anything."""
    columns, rows = {b""}, 0
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        rows = max(rows, int(cell[2]))
    return rows * max(
        sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
        for letters in columns
    )


class _OpenDocumentExtent:
    """The same, summed over the sheets. One element may stand for any number of rows or cells."""

    def __init__(self, xml: bytes) -> None:
        self.cells = self._in_earlier_sheets = self._row = self._column = self._width = 0
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.Parse(xml, True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self._in_earlier_sheets, self._row, self._width = self.cells, 0, 0
        elif tag == "table:table-row":
            self._row += int(attributes.get("table:number-rows-repeated", 1))
            self._column = 0
        elif tag.endswith("table-cell"):
            self._column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                self._width = max(self._width, self._column)
                self.cells = self._in_earlier_sheets + self._row * self._width
