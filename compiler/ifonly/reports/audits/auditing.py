"""Auditing a population."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import pandas as pd

from ifonly.explaining.results import Result
from ifonly.ir.diagnostics import Diagnostic, OptionError
from ifonly.reports.audits.counting import Census
from ifonly.reports.audits.findings import FIGURE_COLUMNS, Findings
from ifonly.reports.audits.text import audit_text
from ifonly.reports.csv_rows import csv_cell
from ifonly.reports.html import write_audit
from ifonly.reports.notebook import audit_html
from ifonly.reports.pairing import with_cells
from ifonly.reports.row_table import RowTable
from ifonly.runs.output import open_output
from ifonly.tables.text import FilePath

if TYPE_CHECKING:
    from ifonly.explaining.explainer import Explainer

_FORMATS = {".txt": "text", ".json": "json", ".csv": "csv", ".html": "html", ".htm": "html"}


@dataclass(frozen=True, repr=False)
class Audit(Findings):
    """Findings that can be shown and saved."""

    table: RowTable | None = field(default=None, compare=False)

    def save(self, path: FilePath) -> None:
        """Writes a .txt, .json, .csv or .html file, which appears whole or not at all."""
        format = _FORMATS.get(Path(path).suffix.lower())
        if format is None:
            message = f"the name `{path}` does not say which format to save the audit in"
            raise OptionError(
                Diagnostic("bad-option", message, f"end it with one of {', '.join(_FORMATS)}")
            )
        with open_output(path) as file:
            self.write(file, format)

    def write(self, file: TextIO, format: str) -> None:
        match format:
            case "html":
                write_audit(self, self.table, file)
            case "json":
                print(json.dumps(self.to_dict(), default=str), file=file)
            case "csv":
                lines = chain([FIGURE_COLUMNS], self.figure_lines())
                csv.writer(file, lineterminator="\n").writerows(map(csv_cell, x) for x in lines)
            case "text":
                print(self, file=file)
            case _:
                message = f"an audit has no format `{format}`"
                raise OptionError(Diagnostic("bad-option", message, "use text, json, csv or html"))

    def __repr__(self) -> str:
        return audit_text(self)

    def _repr_html_(self) -> str:
        return audit_html(self)


def audit(
    explainer: "Explainer",
    rows: pd.DataFrame | Iterable[pd.DataFrame],
    by: str | Sequence[str] = (),
    *,
    list_rows: bool = False,
    **options: Any,
) -> Audit:
    """Explains every row, and sums up who has recourse, overall and for each of `by`.

    With `list_rows`, the HTML page also has a searchable table of the rows. Other keywords, such
    as `jobs` and `responsibility`, are those of `Explainer.explain_many`.
    """
    frames = iter([rows] if isinstance(rows, pd.DataFrame) else rows)
    first = next(frames, pd.DataFrame())
    if not isinstance(first, pd.DataFrame):
        message = f"the rows to audit are a `{type(rows).__name__}`"
        fix = "pass a DataFrame, or DataFrames one after another"
        raise OptionError(Diagnostic("bad-option", message, fix))
    explainer.expect(first)
    explained = with_cells(partial(explainer.explain_many, **options), chain([first], frames))
    groups = [by] if isinstance(by, str) else by
    found = sum_up(explained, explainer, groups, list(first.columns), list_rows=list_rows)
    return replace(found, route=explainer.route_for(**options))


def sum_up(
    explained: Iterable[tuple[Result, Mapping[str, Any]]],
    explainer: "Explainer",
    by: Sequence[str],
    columns: Sequence[str],
    *,
    list_rows: bool,
) -> Audit:
    """The audit of results, each with its row's cells. `by` is checked before any is asked for."""
    by = list(dict.fromkeys(by))
    census = Census(explainer.policy, by, columns)
    table = RowTable(explainer.policy, by) if list_rows else None
    for result, cells in explained:
        groups = census.add(result, cells)
        if table:
            table.add(result, groups)
    return Audit(**vars(census.findings(explainer.route)), table=table)
