"""The kinds of model that a random problem can have. To add one, make another `Family`."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier


@dataclass(frozen=True)
class Family:
    """Labels are 0 and 1. Any column may hold NaN, and some hold text if `allows_text`."""

    fit: Callable  # (frame, labels, seed) -> the model that ifonly is given
    allows_text: bool = False
    predict: Callable = lambda model, frame: model.predict(frame)
    # It is fitted on the records that the row can reach, and knows no others.
    is_table: bool = False


def encoded(estimator, frame):
    """The estimator behind steps that give it finite numbers, whatever the frame holds."""
    text = [name for name in frame if any(isinstance(cell, str) for cell in frame[name])]
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    columns = ColumnTransformer(
        [
            ("text", OneHotEncoder(handle_unknown="ignore", sparse_output=False), text),
            ("numbers", numbers, [name for name in frame if name not in text]),
        ]
    )
    return make_pipeline(columns, estimator)


def _tree(frame, labels, seed):
    return DecisionTreeClassifier(max_depth=7, random_state=seed).fit(frame, labels)


def _forest(frame, labels, seed):
    # An even number of trees brings tied votes.
    forest = RandomForestClassifier(4 + seed % 2, max_depth=6, max_features=0.7, random_state=seed)
    return forest.fit(frame, labels)


def _pipeline(frame, labels, seed):
    kind = ExtraTreesClassifier if seed % 2 else RandomForestClassifier
    forest = kind(4, max_depth=6, max_features=0.7, random_state=seed)
    return encoded(forest, frame).fit(frame, labels)


def _logistic(frame, labels, seed):
    return encoded(LogisticRegression(C=10), frame).fit(frame, labels)


def _table(frame, labels, seed):
    return frame.assign(label=labels)


def _look_up(table, frame):
    def keys(rows):
        return [
            tuple(None if pd.isna(cell) else cell for cell in row) for row in rows.to_numpy(object)
        ]

    labels = dict(zip(keys(table[frame.columns]), table["label"], strict=True))
    return [labels.get(key) for key in keys(frame)]


FAMILIES = {
    "tree": Family(_tree),
    "forest": Family(_forest),
    "pipeline": Family(_pipeline, allows_text=True),
    "logistic": Family(_logistic, allows_text=True),
    "table": Family(_table, allows_text=True, predict=_look_up, is_table=True),
}
