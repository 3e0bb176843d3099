"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell

from ifonly.ir.diagnostics import DataError, Diagnostic, IfonlyError
from ifonly.ir.origins import Origin
from ifonly.tables.cells import Cell
from ifonly.tables.layout import HEAD_LINES, Line, Names, Source, filled, is_blank, table_in
from ifonly.tables.text import opening
from ifonly.tables.typed import cell_of

MOST_UNPACKED_BYTES = 2_000_000_000


def read_workbook(file: str, sheet: str | None, names: Names) -> Source:
    return table_in(_lines(file, sheet, names), file, names, padded=True)


def _lines(file: str, wanted: str | None, names: Names) -> Iterator[Line]:
    with _workbook(file, values=True) as book:
        sheet = _choose_sheet(book, wanted, names, file)
        has_valueless = False
        for number, row in enumerate(_rows(sheet), 1):
            has_valueless = has_valueless or any(map(_is_valueless, row))
            yield Line(number, [_cell(each) for each in row])
        if has_valueless:
            _check_formulas(file, sheet)


@contextmanager
def _workbook(file: str, *, values: bool) -> Iterator[Any]:
    with opening(file), open(file, "rb") as stream, warnings.catch_warnings():
        # openpyxl warns of each style and extension that it skips.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            if sum(part.file_size for part in ZipFile(stream).infolist()) > MOST_UNPACKED_BYTES:
                message = f"the workbook unpacks to more than {MOST_UNPACKED_BYTES:,} bytes"
                fix = "save the sheet as CSV, which may be of any length"
                raise DataError(Diagnostic("table-too-large", message, fix, Origin(file)))
            book = load_workbook(stream, read_only=True, data_only=values, keep_links=False)
            with closing(book):
                yield book
        except IfonlyError:
            raise
        except Exception as failure:  # openpyxl has no error of its own for a damaged file
            message = f"the file cannot be read as an Excel workbook: {failure}"
            fix = "save it again as .xlsx with no password, or as CSV"
            raise DataError(Diagnostic("broken-table", message, fix, Origin(file))) from None


def _rows(sheet: Any) -> Iterator[Any]:
    # Some programs state a sheet's extent wrongly, which would cut the table short.
    sheet.reset_dimensions()
    return sheet.iter_rows()


def _cell(cell: Any) -> Cell:
    value = cell.value
    # A number that is formatted as 000 is shown, and was typed, as 007.
    if type(value) is int and set(cell.number_format) == {"0"}:
        padded = str(value).zfill(len(cell.number_format))
        return value if padded == str(value) else padded
    return cell_of(value)


def _is_valueless(cell: Any) -> bool:
    return cell.value is None and isinstance(cell, ReadOnlyCell) and cell.data_type == "n"


def _check_formulas(file: str, sheet: Any) -> None:
    """Programs can write a formula without its result, which would read as a missing value."""
    with _workbook(file, values=False) as book:
        for values, formulas in zip(_rows(sheet), _rows(book[sheet.title]), strict=True):
            for value, formula in zip(values, formulas, strict=True):
                if formula.data_type == "f" and _is_valueless(value):
                    message = f"the formula in {formula.coordinate} has never been calculated"
                    fix = "open the workbook in a spreadsheet program and save it"
                    origin = Origin(file, formula.row)
                    raise DataError(Diagnostic("uncalculated-formula", message, fix, origin))


def _choose_sheet(book: Any, wanted: str | None, names: Names, file: str) -> Any:
    if wanted is None:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        fitness = [_fitness(sheet, names) for sheet in visible]
        best = [sheet for sheet, each in zip(visible, fitness, strict=True) if each == max(fitness)]
        if len(best) == 1:
            return best[0]
        message = "more than one sheet could hold the table"
    else:
        best = book.worksheets
        for sheet in best:
            if sheet.title.casefold() == wanted.casefold():
                return sheet
        message = f"the workbook has no sheet named `{wanted}`"
    titles = ", ".join(f"`{sheet.title}`" for sheet in best)
    fix = f"name one of {titles} after the file, as in `{file}:{best[0].title}`"
    raise DataError(Diagnostic("which-sheet", message, fix, Origin(file)))


def _fitness(sheet: Any, names: Names) -> tuple[int, int]:
    """The most names found on one line, then whether the sheet has the shape of a table."""
    head = [[_cell(each) for each in row] for row in islice(_rows(sheet), HEAD_LINES)]
    head = [row for row in head if not is_blank(row)]
    wide = sum(len(filled(row)) > 1 for row in head)
    return max(map(names.count_in, head), default=0), bool(head) + (wide > 1)
