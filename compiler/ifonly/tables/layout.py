"""Finding the table in a grid of cells: its header, and the lines that are not records."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from statistics import median_high
from typing import NamedTuple

from ifonly.ir.diagnostics import DataError, Diagnostic
from ifonly.ir.origins import Origin
from ifonly.tables.cells import Cell, is_number, tidy

HEAD_LINES = 100  # how far down the header is looked for
MOST_COLUMNS = 20_000
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    cells: Sequence[Cell]
    problem: str | None = None  # why this line is not a record that can be read


@dataclass
class Source:
    """A file's records, with one cell for each name. JSON Lines adds names as it meets them."""

    names: list[str]
    lines: Iterator[Line]
    # The decimal mark to assume where a file offers no evidence; None if it could be either.
    usual_mark: str | None = None
    text_columns: set[str] = field(default_factory=set)  # declared as text by the file itself


class Names:
    """The columns that the caller looks for, which a header may spell a little differently."""

    def __init__(self, expected: Iterable[str]) -> None:
        self.exact = set(expected)
        counts = Counter(map(_fold, self.exact))
        self._by_fold = {_fold(name): name for name in self.exact if counts[_fold(name)] == 1}

    def match(self, cell: Cell) -> str | None:
        name = tidy(str(cell))
        return name if name in self.exact else self._by_fold.get(_fold(name))

    def count_in(self, cells: Sequence[Cell]) -> int:
        return len({self.match(cell) for cell in cells} - {None}) if self.exact else 0

    def respell(self, cells: Sequence[Cell]) -> list[str]:
        """A header in the caller's spelling. A column that is spelt exactly keeps its claim."""
        written = [tidy(str(cell)) for cell in cells]
        taken = set(written)
        return [
            match if (match := self.match(name)) and match not in taken else name
            for name in written
        ]


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", tidy(name).casefold())


def is_blank(cells: Sequence[Cell]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in cells)


def filled(cells: Sequence[Cell]) -> list[Cell]:
    tidied = (tidy(cell) if isinstance(cell, str) else cell for cell in cells)
    return [cell for cell in tidied if cell != ""]


def find_header(head: Sequence[Line], names: Names) -> int:
    """Which of the first lines, none of them blank, names the columns."""
    matches = [(names.count_in(line.cells), len(filled(line.cells))) for line in head]
    usual = median_high(width for _, width in matches[len(matches) // 2 :])

    def spans_table(line: Line) -> bool:
        width = len(filled(line.cells))
        # pandas leaves the name of its index empty.
        follows_index = width == usual - 1 and is_blank(line.cells[:1])
        return width >= usual or follows_index or width > max(usual / 2, 2)

    by_shape = next(position for position, line in enumerate(head) if spans_table(line))
    by_name = matches.index(max(matches))
    return by_name if matches[by_name][0] > matches[by_shape][0] else by_shape


def table_in(lines: Iterable[Line], file: str, names: Names, *, padded: bool) -> Source:
    """The table among a sheet's lines. In a `padded` format, a line's length means nothing."""
    lines = (line for line in lines if not is_blank(line.cells))
    head = list(islice(lines, HEAD_LINES))
    if not head:
        raise empty_file(file)
    start = find_header(head, names)
    header, body = head[start], head[start + 1 :]
    _check_header(header, file, names)
    spelt = names.respell(header.cells)
    kept = [position for position, name in enumerate(spelt) if name]
    columns = [spelt[position] for position in kept]
    check_names(columns, Origin(file, header.number))

    lengths = {len(spelt), kept[-1] + 1}
    # Some exports end each record, though not the header, with a separator.
    if body and all(len(line.cells) == len(spelt) + 1 for line in body[: len(body) // 2 + 1]):
        lengths.add(len(spelt) + 1)

    def fit(line: Line) -> Line:
        cells = line.cells
        if len(cells) == len(kept) == len(spelt):
            return line
        if not padded and (len(cells) not in lengths or not is_blank(cells[len(spelt) :])):
            problem = f"has {len(cells)} cells, but the header has {len(spelt)}"
            return Line(line.number, (), problem)
        return Line(line.number, [cells[at] if at < len(cells) else "" for at in kept])

    sample = [fit(line) for line in body]
    if _holds_units(sample):
        sample[0] = Line(sample[0].number, (), "holds units or a second header, not a record")
    # Files that were joined end to end repeat their header.
    repeated = fit(header).cells
    records = (line for line in chain(sample, map(fit, lines)) if line.cells != repeated)
    return Source(columns, _flag_totals(records))


def empty_file(file: str) -> DataError:
    fix = "export it again, with the names of the columns above the rows"
    return DataError(Diagnostic("empty-table", "the file holds no table", fix, Origin(file)))


def check_names(columns: Sequence[str], origin: Origin) -> None:
    if len(columns) > MOST_COLUMNS:
        message = f"the table has more than {MOST_COLUMNS:,} columns"
        fix = "keep the columns that the model and the policy use"
        raise DataError(Diagnostic("table-too-large", message, fix, origin))
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        message = f"more than one column is named `{twice[0]}`"
        fix = "rename or remove all but one of them"
        raise DataError(Diagnostic("duplicate-column", message, fix, origin))


def _check_header(header: Line, file: str, names: Names) -> None:
    cells = filled(header.cells)
    numbered = [str(cell) for cell in cells] == [str(count) for count in range(len(cells))]
    if cells and (names.count_in(cells) or numbered or 3 * sum(map(is_number, cells)) < len(cells)):
        return
    message = "this line should name the columns, but it looks like a record"
    fix = "put the names of the columns on a line above the first record"
    source = ", ".join(map(str, cells))[:80]
    raise DataError(
        Diagnostic("no-header", message, fix, Origin(file, header.number, source=source))
    )


def _holds_units(sample: Sequence[Line]) -> bool:
    """Whether the first line has words above the numbers, and nothing in common with the rest."""
    rest = [line.cells for line in sample[1:] if not line.problem]
    if not rest or sample[0].problem:
        return False
    above_numbers = []
    for cell, column in zip(sample[0].cells, zip(*rest, strict=True), strict=True):
        for word in filled([cell]):
            below = filled(column)
            if is_number(word) or word in below:
                return False
            if below and all(map(is_number, below)):
                above_numbers.append(word)
    # One word, however often, is more likely a code for a missing value.
    return len(set(above_numbers)) > 1 or above_numbers == filled(sample[0].cells)


def _flag_totals(lines: Iterator[Line]) -> Iterator[Line]:
    last, is_category = None, False
    for line in lines:
        if last is not None:
            yield last
            is_category = is_category or bool(last.cells and _TOTAL.fullmatch(str(last.cells[0])))
        last = line
    if last is None:
        return
    label, *others = filled(last.cells) or [""]
    is_total = _TOTAL.fullmatch(str(label)) and not is_category and all(map(is_number, others))
    yield Line(last.number, (), "holds totals, not a record") if is_total else last
