"""Samples of real rows: the steps that their numbers need, and their labels as a classifier."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ifonly.evaluate.batch import nearest_steps
from ifonly.evaluate.outcomes import record_keys
from ifonly.ir.origins import Origin
from ifonly.ir.rules import Set
from ifonly.models.errors import model_error
from ifonly.models.families.reading import counted
from ifonly.models.fingerprints import fingerprint
from ifonly.models.forms import Model, OpaqueGoal, Prediction
from ifonly.models.table_models import TableReading, under_policy_names
from ifonly.readers import limits

if TYPE_CHECKING:
    from ifonly.policy import Policy

_MOST_STEPS = 10_000_000


@dataclass(frozen=True, eq=False)
class LabelledSample:
    """Real rows that stand in for a model. The label is the last column, unless one is named.

    A record has the label that most of its rows have; with a tie, or with no row, it has none.
    """

    frame: pd.DataFrame
    label: str | None = None


def finest_steps(policy: "Policy") -> dict[int, Fraction]:
    """For each number whose step is only a default, by position, the finest that it could have.

    A default step keeps a search short, which is no reason to turn down a real value.
    """
    stated = {each.name for each in policy.draft.features if each.stated("step") is not None}
    setters = (rule for rule in policy.rules if isinstance(rule, Set))
    stated |= {each.feature for rule in setters for each in rule.assignments}
    steps = {}
    for at, feature in enumerate(policy.features):
        low, high, step = feature.minimum, feature.maximum, feature.step
        if feature.name in stated or not feature.has_domain or low is None or high is None:
            continue
        least = max((high - low) / _MOST_STEPS, max(-low, high, Fraction(1)) / limits.MAGNITUDE)
        while step and step / 10 >= least:
            steps[at] = step = step / 10
    return steps


def import_sample(sample: LabelledSample, policy: "Policy") -> Model:
    records, outcomes = _split(sample, policy)
    reading = TableReading(records, policy, Origin(sample.frame.attrs.get("file")))
    features, finest = reading.features, finest_steps(reading.policy)
    steps = {reading.policy.features[at].name: step for at, step in finest.items()}

    def keys_of(codes: np.ndarray) -> np.ndarray:
        columns = [
            nearest_steps(column, steps[feature.name]) if feature.name in steps else column
            for feature, column in zip(features, codes.T, strict=True)
        ]
        return record_keys(np.column_stack(columns))

    is_read = np.array([problem is None for problem in reading.rows.problems])
    if not is_read.any():
        message = f"no row of the sample can be read: in the first, {reading.rows.problems[0]}"
        raise model_error("bad-table", message, "correct the cells, or the policy", reading.origin)
    labels = tuple(sorted(set(outcomes.tolist()), key=str))
    known, which = np.unique(keys_of(reading.rows.codes[is_read]), return_inverse=True)
    # The last row of votes is for a record that is not in the sample.
    votes = np.zeros((len(known) + 1, len(labels)))
    np.add.at(votes, (which, pd.Index(labels, dtype=object).get_indexer(outcomes[is_read])), 1)
    is_clear = ((votes == votes.max(axis=1, keepdims=True)).sum(axis=1) == 1) & votes.any(axis=1)
    winners = np.array([*labels, None], dtype=object)[np.where(is_clear, votes.argmax(axis=1), -1)]
    shares = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)

    def predict(frame: pd.DataFrame) -> Prediction:
        keys = keys_of(reading.codec.read(frame).codes)
        places = known.searchsorted(keys).clip(max=len(known) - 1)
        places = np.where(known[places] == keys, places, len(known))
        return Prediction(winners[places], shares[places])

    return Model(
        description=f"the labels of {counted(len(outcomes), 'row')}",
        columns=reading.columns,
        labels=labels,
        predict=predict,
        fingerprint=fingerprint(records, outcomes.tolist()),
        goal=lambda *_: OpaqueGoal("a sample's labels can only be looked up"),
        has_probabilities=True,
    )


def _split(sample: LabelledSample, policy: "Policy") -> tuple[pd.DataFrame, pd.Series]:
    """The labelled records and their labels. Unlisted columns count only if `others` says how."""
    table, unlisted = under_policy_names(sample.frame, policy)
    label = sample.label or next(iter(table.columns[-1:]), None)
    if label not in unlisted or table.columns.has_duplicates or table[label].isna().all():
        raise model_error(
            "bad-table",
            f"the sample has no labels under `{label}`, in a column that is not a feature",
            "give each row its label in the last column, which the policy does not list",
            Origin(sample.frame.attrs.get("file")),
        )
    table = table[table[label].notna()]
    return table.drop(columns=unlisted if policy.others is None else label), table[label]
