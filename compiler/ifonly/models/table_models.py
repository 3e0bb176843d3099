"""Classifiers given as a table of records and their labels."""

from collections.abc import Hashable
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ifonly.evaluate.headers import find_columns
from ifonly.evaluate.records import Codec, Rows
from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import DataError, ModelError
from ifonly.ir.features import Column, Feature
from ifonly.ir.numbers import exact
from ifonly.ir.origins import Origin
from ifonly.ir.rules import CheckedPolicy
from ifonly.models.errors import model_error
from ifonly.models.families.reading import counted
from ifonly.models.fingerprints import fingerprint
from ifonly.models.forms import ConditionGoal, Goal, Model, Prediction
from ifonly.models.targets import Target
from ifonly.readers.mistakes import listing

if TYPE_CHECKING:
    from ifonly.policy import Policy

# A record's codes. NaN would not equal itself, so a missing value is infinity.
_Key = tuple[float, ...]


class TableReading:
    """A table's records, read as those of the policy's features that it has columns for."""

    def __init__(self, records: pd.DataFrame, policy: "Policy", origin: Origin) -> None:
        stated = {name: _column(name, records[name], policy) for name in records}
        self.policy, self.origin = policy.for_model(tuple(stated.values())), origin
        self.features = tuple(
            replace(feature, formula=None)
            for feature in self.policy.features
            if feature.name in records or any(name in records for name in feature.columns)
        )
        # A group may be given by its value, but a model's columns are those of the record.
        names = [name for feature in self.features for name in feature.columns]
        self.columns = tuple(stated.get(name, Column(name)) for name in names)
        self.codec = Codec(CheckedPolicy(self.features))
        try:
            self.rows = self.codec.read(records)
        except DataError as error:
            raise ModelError(*(replace(d, origin=origin) for d in error.diagnostics)) from None


def import_table(table: pd.DataFrame, policy: "Policy") -> Model:
    """A record that is not in the table has no label, and so reaches no target."""
    origin = Origin(table.attrs.get("file"))
    records, outcomes = _split(table, policy, origin)
    reading = TableReading(records, policy, origin)
    features, codec = reading.features, reading.codec
    label_of = _index(reading.rows, outcomes, origin)

    def predict(frame: pd.DataFrame) -> Prediction:
        keys = _keys(codec.read(frame).codes)
        return Prediction(np.array([label_of.get(key) for key in keys], dtype=object))

    def goal(target: Target, _: "Policy") -> Goal:
        combinations = frozenset(
            tuple(map(_value, features, key))
            for key, label in label_of.items()
            if target.accepts(label)
        )
        names = tuple(ex.Name(feature.name) for feature in features)
        return ConditionGoal(ex.Listed(names, combinations))

    return Model(
        description=f"table of {counted(len(label_of), 'record')}",
        columns=reading.columns,
        labels=tuple(sorted(set(outcomes), key=str)),
        predict=predict,
        fingerprint=fingerprint(records, outcomes),
        goal=goal,
    )


def under_policy_names(table: pd.DataFrame, policy: "Policy") -> tuple[pd.DataFrame, list[str]]:
    """The table without its ids and spelt as in the policy, and the columns that are no feature."""
    known = [
        *dict.fromkeys([*policy.positions, *policy.columns, *filter(None, [policy.id_column])])
    ]
    respelt = {place: name for name, place in find_columns(known, tuple(table.columns)).items()}
    headers = [respelt.get(place, str(name)) for place, name in enumerate(table.columns)]
    table = table.set_axis(headers, axis=1).drop(columns=[policy.id_column], errors="ignore")
    return table, [name for name in headers if name not in known]


def _split(table: pd.DataFrame, policy: "Policy", origin: Origin) -> tuple[pd.DataFrame, list]:
    """The records, under the policy's names, and their labels."""
    table, others = under_policy_names(table, policy)
    if table.shape[1] < 2 or table.empty or table.columns.has_duplicates:
        problem = "the table needs rows, and one column for each input and for the label"
    elif not others or (
        len(others) > 1 and (policy.others is None or others[-1] != table.columns[-1])
    ):
        problem = "it is not clear which column of the table holds the label"
        problem += f": the policy lists none of {listing(others)}" * bool(others)
    elif table[others[-1]].isna().any():
        row = int(table[others[-1]].isna().argmax())
        problem = f"row {row} of the table has no label under `{others[-1]}`"
    else:
        return table.drop(columns=others[-1]), table[others[-1]].tolist()
    help = "give each record its label in the last column, which the policy does not list"
    raise model_error("bad-table", problem, help, origin)


def _column(name: str, cells: pd.Series, policy: "Policy") -> Column:
    if name in policy.positions:
        feature = policy.feature(name)
        if not feature.open_ended:
            return Column(name)
    elif name in policy.columns:
        return Column(name)
    elif pd.api.types.is_numeric_dtype(cells):
        return Column(name, numeric=True)
    return Column(name, categories=tuple(cells.dropna().unique().tolist()))


def _index(rows: Rows, outcomes: list, origin: Origin) -> dict[_Key, Hashable]:
    first_rows: dict[_Key, int] = {}
    for row, (key, problem) in enumerate(zip(_keys(rows.codes), rows.problems, strict=True)):
        if problem is not None:
            help = "correct the cell, or add the value to the policy"
            raise model_error("bad-table", f"in row {row} of the table, {problem}", help, origin)
        first = first_rows.setdefault(key, row)
        if outcomes[first] != outcomes[row]:
            raise model_error(
                "bad-table",
                f"rows {first} and {row} of the table hold the same record, labelled"
                f" `{outcomes[first]}` and `{outcomes[row]}`",
                "a classifier gives a record one label: remove one of them (rows count from 0)",
                origin,
            )
    return {key: outcomes[row] for key, row in first_rows.items()}


def _keys(codes: np.ndarray) -> list[_Key]:
    return list(map(tuple, np.where(np.isnan(codes), np.inf, codes).tolist()))


def _value(feature: Feature, code: float) -> ex.Category | Fraction | None:
    if code == np.inf:
        return None
    return exact(code) if feature.is_number else feature.values[int(code)]
