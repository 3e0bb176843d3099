"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ifonly.ir.diagnostics import DataError, Diagnostic
from ifonly.ir.origins import Origin
from ifonly.tables.layout import HEAD_LINES, Line, Names, Source, table_in
from ifonly.tables.text import BYTE_ORDER_MARK, open_text

LONGEST_LINE = 4_000_000
# Commas come last: in a tie they are more likely to be decimal marks.
_SEPARATORS = "\t;|,"


def read_delimited(file: str, encoding: str | None, names: Names) -> Source:
    text = text_lines(file, encoding)
    head = list(islice(text, HEAD_LINES))
    if head and (declared := re.fullmatch(r'"?sep=([^"\n])"?\s*', head[0])):
        separator, head[0] = declared[1], "\n"
    else:
        separator = max(_SEPARATORS, key=lambda each: _fitness(each, head, names))
    source = table_in(_split(chain(head, text), separator, file), file, names, padded=False)
    source.usual_mark = "." if separator == "," or len(source.names) == 1 else None
    return source


def text_lines(file: str, encoding: str | None) -> Iterator[str]:
    with open_text(file, encoding) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE:
                message = f"this line is longer than {LONGEST_LINE:,} characters"
                fix = "put each record on a line of its own"
                raise DataError(Diagnostic("table-too-large", message, fix, Origin(file, number)))
            yield line.removeprefix(BYTE_ORDER_MARK)


def _fitness(separator: str, head: list[str], names: Names) -> tuple[int, int, int]:
    """How well a separator explains the first lines: names found, then lines of equal length."""
    try:
        rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        rows = []
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    count, length = max(((count, length) for length, count in lengths.items()), default=(0, 0))
    return max(map(names.count_in, rows), default=0), count, length


def _split(text: Iterable[str], separator: str, file: str) -> Iterator[Line]:
    # Without `strict`, a quote that is never closed would swallow the rest of the file unnoticed.
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield Line(number, cells)
            number = reader.line_num + 1
    except csv.Error as failure:
        message = f"the record that starts here cannot be split into cells: {failure}"
        fix = 'close each quote at the end of its cell, and write a quote within a cell as ""'
        raise DataError(Diagnostic("broken-table", message, fix, Origin(file, number))) from None
