"""JSON Lines and Parquet, which name their columns themselves."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from decimal import Decimal
from itertools import chain
from typing import Any

from ifonly.ir.diagnostics import DataError, Diagnostic
from ifonly.ir.origins import Origin
from ifonly.tables.cells import Cell
from ifonly.tables.delimited import text_lines
from ifonly.tables.layout import Line, Names, Source, check_names, empty_file
from ifonly.tables.text import opening, read_text


def cell_of(value: Any) -> Cell:
    """A stored value, as a CSV file would hold it. Numbers stay numbers."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


class _Pairs(list[tuple[str, Any]]):
    """A JSON object with its keys as written, so that a repeated one is noticed."""


def read_json(file: str, encoding: str | None, names: Names) -> Source:
    """One object a line, or else a single object or array of objects."""
    lines = (each for each in enumerate(text_lines(file, encoding), 1) if each[1].strip())
    first = next(lines, None)
    if first is None:
        raise empty_file(file)
    records: Iterable[tuple[int, Any]]
    if first[1].lstrip().startswith("[") or first[1].strip() == "{":
        whole = _parse(read_text(file, encoding))
        if isinstance(whole, Exception):
            origin = Origin(file, getattr(whole, "lineno", None))
            message = f"the file is not valid JSON: {getattr(whole, 'msg', 'it is too deep')}"
            fix = "write one object a line, or one array of objects"
            raise DataError(Diagnostic("broken-table", message, fix, origin))
        records = enumerate([whole] if isinstance(whole, _Pairs) else whole, 1)
    else:
        records = ((number, _parse(text)) for number, text in chain([first], lines))
    columns: list[str] = []
    return Source(columns, _align(records, columns, names, file), usual_mark=".")


def _parse(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_Pairs)
    except (ValueError, RecursionError) as failure:
        return failure


def _align(
    records: Iterable[tuple[int, Any]], columns: list[str], names: Names, file: str
) -> Iterator[Line]:
    """Each record's values in the order of `columns`, which grows as new keys are met."""
    written: list[str] = []
    keys: list[str] = []
    for number, record in records:
        if not isinstance(record, _Pairs):
            cause = f" ({record.msg})" if isinstance(record, json.JSONDecodeError) else ""
            yield Line(number, (), f"is not a JSON object{cause}")
            continue
        if written != (written := [key for key, _ in record]):
            keys = names.respell(written)
            known = set(columns)
            columns.extend(key for key in dict.fromkeys(keys) if key not in known)
            check_names(columns, Origin(file, number))
        values = {key: cell_of(value) for key, (_, value) in zip(keys, record, strict=True)}
        if len(values) < len(keys):
            twice = next(key for key in keys if keys.count(key) > 1)
            yield Line(number, (), f"gives `{twice}` twice")
        else:
            yield Line(number, [values.get(name, "") for name in columns])


def read_parquet(file: str, names: Names) -> Source:
    try:
        import pyarrow as arrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        message, fix = "Parquet files need pyarrow", "run: pip install pyarrow"
        raise DataError(Diagnostic("missing-extra", message, fix, Origin(file))) from None

    source = Source([], iter(()), usual_mark=".")

    def cells(name: str, column: Any) -> list[Cell]:
        if arrow.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if arrow.types.is_float32(column.type):
            # By way of its shortest decimal, so that 0.1 does not become 0.10000000149.
            column = column.cast(arrow.string()).cast(arrow.float64())
        elif "string" in str(column.type):
            source.text_columns.add(name)
        return [cell_of(value) for value in column.to_pylist()]

    def lines() -> Iterator[Line]:
        # Given a name, pyarrow would also accept the address of a remote store.
        with opening(file), open(file, "rb") as stream:
            try:
                parquet = ParquetFile(stream)
                source.names.extend(names.respell(parquet.schema_arrow.names))
                check_names(source.names, Origin(file))
                batches = parquet.iter_batches(batch_size=4096, use_threads=False)
                rows = chain.from_iterable(
                    zip(*map(cells, source.names, batch.columns), strict=True) for batch in batches
                )
                yield from (Line(number, row) for number, row in enumerate(rows, 1))
            except (arrow.ArrowException, OSError, ValueError, OverflowError) as failure:
                message = f"the file cannot be read as Parquet: {failure}"
                fix = "export it again, or give it the ending of its real format"
                raise DataError(Diagnostic("broken-table", message, fix, Origin(file))) from None

    source.lines = lines()
    return source
