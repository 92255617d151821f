"""Tables as people save them: rosters, marks, extensions and gradebooks, as CSV, TSV or xlsx.

Every cell stays text. A text file keeps its own spelling of each row, so that one cell can change and no other byte.
"""

import codecs
import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from tensorgrade.errors import UserError

MAX_BYTES = 50_000_000  # a gradebook of 10,000 students and 200 columns has about 12 MB
MAX_ROWS = 200_000  # 10,000 students with 20 marks each
_TITLE_ROWS = 30  # how far down the header is looked for: a screenful
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets and LMSs write. The first that decodes is the one.
_BYTE_ORDER = {codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}
# A spreadsheet set to another separator starts a new cell in the middle of ours.
_FORMULA = re.compile(r"""(?:^|(?<=[,;\t\r\n]))(?=[ "]*[=+\-@＝＋－＠])|^(?=[\t\r\n])""")


def inert(text: str) -> str:
    """Text that no spreadsheet runs as a formula."""
    return _FORMULA.sub("'", text)


def words(text: str) -> list[str]:
    """The letters and digits of each word, without case or accents."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", bare.casefold())


def folded(text: str) -> str:
    return "".join(words(text))


def read_number(text: str) -> float:
    """A number with a decimal point or a decimal comma. ValueError says what is wrong."""
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([Ee][+-]?\d\d?)?", text):
        raise ValueError(f"{text!r} is not a number")
    return float(text.replace(",", "."))


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    cells: list[str]
    source: str = ""  # as the text file spells it, with its line end

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    data: bytes
    everything: list[Row]  # titles and blank rows included
    sheet: str = ""  # of a workbook
    separator: str = ""  # of a text file
    encoding: str = ""
    byte_order_mark: str = ""
    header: Row = Row(0, [])
    columns: dict[str, int] = field(default_factory=dict)  # by meaning

    @property
    def rows(self) -> list[Row]:
        below = self.everything[self.header.number :]
        return [row for row in below if any(row.cells) and row.cells != self.header.cells]

    def cell(self, row: Row, meaning: str) -> str:
        return row[self.columns.get(meaning)]

    def position(self, heading: str) -> int | None:
        """Of the column with this folded heading."""
        return next((column for column, cell in enumerate(self.header.cells) if folded(cell) == heading), None)

    def place(self, row: Row) -> str:
        return f"{self.path}, row {row.number}"

    def with_cells(self, column: int, numbers: Mapping[int, str]) -> bytes:
        """The file with these numbers, given by row number, in one column."""
        if self.sheet:
            return self._workbook_with_cells(column, numbers)
        lines = [
            self._line_with_cell(row, column, numbers[row.number]) if row.number in numbers else row.source
            for row in self.everything
        ]
        return (self.byte_order_mark + "".join(lines)).encode(self.encoding)

    def with_rows(self, rows: list[dict[str, str]]) -> bytes:
        """The text file with more rows at its end, each given by the meaning of its cells."""
        line_end = self.header.source[len(self.header.source.rstrip("\r\n")) :] or "\n"
        text = io.StringIO()
        if not self.everything[-1].source.endswith(("\r", "\n")):
            text.write(line_end)
        meanings = {column: meaning for meaning, column in self.columns.items()}
        csv.writer(text, delimiter=self.separator, lineterminator=line_end).writerows(
            [inert(row.get(meanings.get(column, ""), "")) for column in range(len(self.header.cells))] for row in rows
        )
        return self.data + text.getvalue().encode(self.encoding, errors="replace")

    def _line_with_cell(self, row: Row, column: int, number: str) -> str:
        line = row.source.rstrip("\r\n")
        cells = re.findall(f'{self.separator}( *(?:"[^"]*")*[^{self.separator}]*)', self.separator + line)
        cells += [""] * (column + 1 - len(cells))
        quoted = cells[column].startswith('"') or self.separator in number
        cells[column] = f'"{number}"' if quoted else number
        return self.separator.join(cells) + row.source[len(line) :]

    def _workbook_with_cells(self, column: int, numbers: Mapping[int, str]) -> bytes:
        import openpyxl

        workbook = openpyxl.load_workbook(io.BytesIO(self.data))
        for row, number in numbers.items():
            workbook[self.sheet].cell(row, column + 1).value = read_number(number)
        workbook.save(saved := io.BytesIO())
        return saved.getvalue()


def read_table(path: Path, headings: Mapping[str, str], example: str) -> Table:
    """Reads the table whose header has most of the `headings`: for each meaning, a pattern for the folded heading."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a table.")
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    readings = _sheets(path, data) if data.startswith(b"PK\3\4") else _separations(path, data)
    candidates = (
        replace(table, header=row, columns=_columns(row, headings))
        for table in readings
        for row in table.everything[:_TITLE_ROWS]
    )
    best = max(candidates, key=lambda table: len(table.columns), default=None)
    if best is None or not best.columns:
        raise UserError(f"{path} has no header that tensorgrade knows. Start it with a row such as: {example}")
    if len(best.everything) > MAX_ROWS:
        raise UserError(f"{path} is over the limit of {MAX_ROWS:,} rows for a table.")
    for row in best.rows:
        _check_shape(best, row)
    return best


def _columns(row: Row, headings: Mapping[str, str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for column, heading in enumerate(map(folded, row.cells)):
        for meaning, pattern in headings.items():
            if re.fullmatch(pattern, heading):
                columns.setdefault(meaning, column)
    return columns


def _check_shape(table: Table, row: Row) -> None:
    if table.separator and any(row.cells[len(table.header.cells) :]):
        raise UserError(
            f"{table.place(row)} has more cells than the header. Put quotes around a cell with {table.separator!r}."
        )
    # The csv module would read all the following rows into that cell.
    if row is table.everything[-1] and row.source.count('"') % 2 and len(row.source.strip().splitlines()) > 1:
        raise UserError(f"{table.place(row)} opens a quote that is never closed.")


def _separations(path: Path, data: bytes) -> Iterator[Table]:
    """The text split by each separator in use."""
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise UserError(f"{path} is not a table that tensorgrade can read. Save it as CSV UTF-8 or as xlsx.")
    encoding = _BYTE_ORDER.get(data[:2], match.encoding)
    text = data.decode(encoding)
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    lines = io.StringIO(text[len(mark) :], newline="").readlines()
    for separator in ",;\t":
        try:
            rows = list(islice(_split(lines, separator), MAX_ROWS + 1))
        except csv.Error:
            continue
        yield Table(path, data, rows, separator=separator, encoding=encoding, byte_order_mark=mark)


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for number, cells in enumerate(reader, 1):
        yield Row(number, [_tidy(cell) for cell in cells], "".join(lines[start : reader.line_num]))
        start = reader.line_num


def _sheets(path: Path, data: bytes) -> list[Table]:
    import openpyxl

    try:
        tables = []
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs record them wrongly
            cells = islice(sheet.iter_rows(), MAX_ROWS + 1)
            rows = [Row(number, [_shown(cell) for cell in row]) for number, row in enumerate(cells, 1)]
            tables.append(Table(path, data, rows, sheet=sheet.title))
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise UserError(f"{path} is not a workbook that tensorgrade can read. Save it as xlsx or as CSV.") from None
    return tables


def _shown(cell: Any) -> str:
    """A workbook's cell as the spreadsheet shows it."""
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and "%" in cell.number_format:
        return f"{value:.0%}"
    if isinstance(value, int | float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if value is None else _tidy(str(value))


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\r\n", "\n").replace("\xa0", " ").strip()
