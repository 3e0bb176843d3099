"""Classifiers given as a table of records and their labels."""

from collections.abc import Hashable
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ifonly.evaluate.headers import find_columns
from ifonly.evaluate.records import Codec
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


def import_table(table: pd.DataFrame, policy: "Policy") -> Model:
    """A record that is not in the table has no label, and so reaches no target."""
    origin = Origin(table.attrs.get("file"))
    records, outcomes = _split(table, policy, origin)
    columns = tuple(_column(name, records[name], policy) for name in records)
    completed = policy.for_model(columns)
    features = tuple(
        replace(feature, formula=None)
        for feature in completed.features
        if feature.name in records or any(name in records for name in feature.columns)
    )
    codec = Codec(CheckedPolicy(features))
    label_of = _index(codec, records, outcomes, origin)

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

    # A group may be given by its value, but a model's columns are those of the record.
    stated = {column.name: column for column in columns}
    names = [name for feature in features for name in feature.columns]
    return Model(
        description=f"table of {counted(len(label_of), 'record')}",
        columns=tuple(stated.get(name, Column(name)) for name in names),
        labels=tuple(sorted(set(outcomes), key=str)),
        predict=predict,
        fingerprint=fingerprint(records, outcomes),
        goal=goal,
    )


def _split(table: pd.DataFrame, policy: "Policy", origin: Origin) -> tuple[pd.DataFrame, list]:
    """The records, under the policy's names, and their labels."""
    known = [
        *dict.fromkeys([*policy.positions, *policy.columns, *filter(None, [policy.id_column])])
    ]
    respelt = {place: name for name, place in find_columns(known, tuple(table.columns)).items()}
    headers = [respelt.get(place, str(name)) for place, name in enumerate(table.columns)]
    others = [name for name in headers if name not in known]
    table = table.set_axis(headers, axis=1).drop(columns=[policy.id_column], errors="ignore")
    if table.shape[1] < 2 or table.empty or len(set(headers)) < len(headers):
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


def _index(
    codec: Codec, records: pd.DataFrame, outcomes: list, origin: Origin
) -> dict[_Key, Hashable]:
    try:
        rows = codec.read(records)
    except DataError as error:
        raise ModelError(*(replace(each, origin=origin) for each in error.diagnostics)) from None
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
