"""Loading a policy, a model and tables from files, each read in the light of the others."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from ifonly.ir.diagnostics import DataError, Diagnostic, OptionError
from ifonly.ir.origins import Origin
from ifonly.policy import Policy, load_policy
from ifonly.tables.reading import Table, peek_columns, read_table
from ifonly.tables.text import FilePath

if TYPE_CHECKING:
    from ifonly.explaining.explainer import Explainer


@dataclass(frozen=True)
class Inputs:
    policy: Policy  # completed for the model, if there is one, and with the extra `rules`
    files: tuple[FilePath, ...]  # all that was read, which no output may replace
    within: pd.DataFrame | None
    _explainer: "Explainer | None"
    _table: Table | None

    @property
    def explainer(self) -> "Explainer":
        if self._explainer is None:
            raise OptionError(Diagnostic("bad-option", "no model was given", "add `--model`"))
        return self._explainer

    @property
    def table(self) -> Table:
        if self._table is None:
            raise OptionError(Diagnostic("bad-option", "no rows were given", "add `--rows`"))
        return self._table


def load_inputs(
    policies: Sequence[FilePath],
    model: str | None = None,
    rows: FilePath | None = None,
    *,
    data: FilePath | None = None,
    within: str | None = None,
    target: Any = None,
    threshold: float | None = None,
    trust_model: bool = False,
    encoding: str | None = None,
    decimal: str | None = None,
    rules: Sequence[str] = (),
    text_columns: Sequence[str] = (),
) -> Inputs:
    """With no `model`, the labels in `within` are the classifier.

    `text_columns` are further columns to look for in the rows, and to keep as they are written.
    """
    columns = peek_columns(rows, encoding) if rows else None
    policy = load_policy(list(policies), data, columns=columns, encoding=encoding, decimal=decimal)
    explainer = sample = None

    def reading(policy: Policy) -> dict[str, Any]:
        names = [name for name in (policy.id_column, *text_columns) if name]
        return {
            "encoding": encoding,
            "decimal": decimal,
            "expected_columns": policy.columns,
            "text_columns": [name for name in names if name not in policy.columns],
        }

    def read_sample(path: str) -> pd.DataFrame:
        frame = read_table(path, **reading(policy))
        frame.attrs["file"] = path
        return frame

    if model or within:
        from ifonly.explaining.explainer import Explainer
        from ifonly.models.loading import load_model
        from ifonly.models.real_rows import LabelledSample

        # What a model's own code prints must not end up among the results.
        with redirect_stdout(sys.stderr):
            if model:
                loaded = load_model(model, trust=trust_model, encoding=encoding, decimal=decimal)
            else:
                loaded = LabelledSample(sample := read_sample(str(within)))
            explainer = Explainer(loaded, policy, target, threshold)
        policy = explainer.policy
    policy = policy.with_rules(rules)

    table = Table(rows, **reading(policy)) if rows else None
    if table is not None and explainer is not None:
        _check_columns(table, explainer)
    if within and model:
        sample = read_sample(within)
    named = [str(each) for each in (*policies, model, rows, data, within) if each]
    # `model.py:name` and `book.xlsx:Sheet` name a part of a file.
    files = (*map(str, policy.files), *named, *(each.rpartition(":")[0] for each in named))
    return Inputs(policy, files, sample, explainer, table)


def _check_columns(table: Table, explainer: "Explainer") -> None:
    """Reports absent columns before any worker starts, and says which file lacks them."""
    try:
        explainer.codec.read(pd.DataFrame(columns=table.columns))
    except DataError as error:
        origin = Origin(table.file)
        raise DataError(*(replace(each, origin=origin) for each in error.diagnostics)) from None
