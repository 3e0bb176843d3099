"""Reading a table from a file, whole or in chunks.

A column of numbers comes back numeric, one of true and false boolean, and any other as text.
Only the empty cell is missing.
"""

import hashlib
import os
import pickle
import re
import tempfile
import weakref
from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import compress, islice
from pathlib import Path

import pandas as pd

from ifonly.ir.diagnostics import DataError, Diagnostic, OptionError
from ifonly.ir.origins import Origin
from ifonly.tables.cells import Cell, Reading, Survey
from ifonly.tables.delimited import read_delimited
from ifonly.tables.layout import HEAD_LINES, Line, Names, Source
from ifonly.tables.marks import decimal_marks
from ifonly.tables.text import FilePath
from ifonly.tables.typed import read_json, read_parquet

_CHUNK_ROWS = 4096
_SPOOLED_BYTES = 4_000_000
_UNSUPPORTED = {".xls", ".xlsb", ".ods", ".numbers", ".zip", ".gz", ".bz2", ".xz", ".pdf"}


def read_table(
    path: FilePath,
    *,
    encoding: str | None = None,
    expected_columns: Iterable[str] = (),
    text_columns: Iterable[str] = (),
    decimal: str | None = None,
) -> pd.DataFrame:
    """The whole table. A line that is not a record is an error."""
    table = Table(
        path,
        encoding=encoding,
        expected_columns=expected_columns,
        text_columns=text_columns,
        decimal=decimal,
    )
    if table.problems:
        raise DataError(*islice(table.problems.values(), 5))
    return pd.concat(list(table) or [pd.DataFrame(columns=table.columns)], ignore_index=True)


def peek_columns(path: FilePath, encoding: str | None = None) -> list[str] | None:
    """The names in a table's header, or None if they cannot be had without reading it properly."""
    file = os.fspath(path)
    if os.path.exists(file) and not os.path.isfile(file):
        return None  # a pipe can be read only once
    try:
        source = _open(file, encoding, Names(()))
        deque(islice(source.lines, HEAD_LINES), maxlen=0)
    except DataError:
        return None
    return source.names


class Table:
    """A file's records, which iterate as frames in flat memory, indexed by row number.

    The file is read once, at the start, into a private temporary file. So its mistakes show before
    any work is done, each column is typed alike in every frame, and a pipe serves as well.

    `expected_columns` help to find the header, and a name that differs from one of them only in
    case or spacing is respelt. `text_columns`, such as ids, stay exactly as written. A line that is
    not a record keeps its row number, but is in `problems` and in no frame.
    """

    def __init__(
        self,
        path: FilePath,
        *,
        encoding: str | None = None,
        expected_columns: Iterable[str] = (),
        text_columns: Iterable[str] = (),
        decimal: str | None = None,
    ) -> None:
        self.file = os.fspath(path)
        self.problems: dict[int, Diagnostic] = {}
        self._length = 0
        self._spool = tempfile.SpooledTemporaryFile(_SPOOLED_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._offsets: list[int] = []

        verbatim = set(text_columns)
        names = Names({*expected_columns, *verbatim})
        source = _open(self.file, encoding, names)
        surveys, digest = self._copy(source)
        self.columns = list(source.names)
        verbatim |= source.text_columns
        typed = {name: surveys[name] for name in self.columns if name not in verbatim}
        marks = decimal_marks(typed, decimal, source.usual_mark, names.exact, self.file)
        self._readings = [
            surveys[name].reading(marks[name]) if name in marks else Reading(object)
            for name in self.columns
        ]
        digest.update(repr((self.columns, self._readings)).encode())
        self.fingerprint = "sha256:" + digest.hexdigest()

    def __len__(self) -> int:
        """The number of rows, those in `problems` included."""
        return self._length

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return self.frames(range(len(self)))

    def choose(self, rows: Iterable[int]) -> Sequence[int]:
        """These row numbers, checked and in order; all of them, if none are given."""
        chosen = sorted(set(rows))
        for row in chosen:
            if not 0 <= row < len(self):
                message = f"there is no row {row}: the file has {len(self):,}"
                fix = "rows count from 0, and the header is not one"
                raise OptionError(Diagnostic("no-such-row", message, fix, Origin(self.file)))
        return chosen or range(len(self))

    def row(self, number: int) -> pd.DataFrame:
        if number in self.problems:
            raise DataError(self.problems[number])
        return next(self.frames(self.choose([number])))

    def frames(self, wanted: Container[int]) -> Iterator[pd.DataFrame]:
        for offset in self._offsets:
            self._spool.seek(offset)
            rows, columns = pickle.load(self._spool)
            keep = [row in wanted for row in rows]
            if not any(keep):
                continue
            columns += [[""] * len(rows)] * (len(self.columns) - len(columns))
            index = pd.Index(rows)[keep]
            values = {
                name: pd.Series(how.values(list(compress(cells, keep))), index, dtype=how.dtype)
                for name, how, cells in zip(self.columns, self._readings, columns, strict=True)
            }
            yield pd.DataFrame(values, index)

    def _copy(self, source: Source) -> tuple[dict[str, Survey], "hashlib._Hash"]:
        surveys: dict[str, Survey] = defaultdict(Survey)
        digest = hashlib.sha256()
        while lines := list(islice(source.lines, _CHUNK_ROWS)):
            rows, records = self._set_problems_aside(lines)
            if not records:
                continue
            numbers = [line.number for line in records]
            columns = _transpose(records, len(source.names))
            for name, cells in zip(source.names, columns, strict=True):
                # A key that JSON Lines brings up late was empty in all the rows before.
                if name not in surveys:
                    surveys[name] = Survey(has_empty=bool(self._offsets))
                surveys[name].add(cells, numbers)
            digest.update(ascii((rows, columns)).encode())
            self._offsets.append(self._spool.tell())
            pickle.dump((rows, columns), self._spool)
        if not self._offsets and self.problems:
            raise DataError(next(iter(self.problems.values())))
        return surveys, digest

    def _set_problems_aside(self, lines: list[Line]) -> tuple[list[int], list[Line]]:
        rows, records = [], []
        for row, line in enumerate(lines, self._length):
            if line.problem:
                message = f"line {line.number} {line.problem}"
                fix = "correct the line, or remove it if it is not a record"
                origin = Origin(self.file, line.number)
                self.problems[row] = Diagnostic("bad-line", message, fix, origin)
            else:
                rows.append(row)
                records.append(line)
        self._length += len(lines)
        return rows, records


# The frames of a file, one after another.
stream_table = Table


def _transpose(records: Sequence[Line], width: int) -> list[Sequence[Cell]]:
    rows = (
        cells if len(cells) == width else [*cells, *[""] * (width - len(cells))]
        for _, cells, _ in records
    )
    return list(zip(*rows, strict=True))


def _open(file: str, encoding: str | None, names: Names) -> Source:
    if workbook := re.fullmatch(r"(.*\.xls[xm])(?::([^/\\]+))?", file, re.IGNORECASE):
        from ifonly.tables.workbooks import read_workbook

        return read_workbook(workbook[1], workbook[2], names)
    suffix = Path(file).suffix.lower()
    if suffix in (".parquet", ".pq"):
        return read_parquet(file, names)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return read_json(file, encoding, names)
    if suffix in _UNSUPPORTED:
        message = f"tables are not read from {suffix} files"
        fix = "unpack or save it as CSV, TSV, .xlsx, Parquet or JSON Lines"
        raise DataError(Diagnostic("unsupported-table", message, fix, Origin(file)))
    return read_delimited(file, encoding, names)
