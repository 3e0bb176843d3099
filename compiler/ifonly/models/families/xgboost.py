"""XGBoost: its scikit-learn wrappers and bare boosters."""

import json
import math
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ifonly.models.decisions import ROUNDOFF_32, Link, Rounding, Scorer
from ifonly.models.errors import model_error
from ifonly.models.families import ubjson
from ifonly.models.families.boosters import BoosterClassifier, BoosterRegressor
from ifonly.models.families.ensembles import (
    Nodes,
    accept_all,
    build_trees,
    spread,
    summing_error,
    to_float32,
)
from ifonly.models.families.reading import Reading, counted, refusing
from ifonly.models.forms import NotCompilable
from ifonly.models.inputs import Features
from ifonly.models.preprocessing.flow import Storage

if TYPE_CHECKING:
    from ifonly.policy import Policy

_CLASSIFYING = {
    "binary:logistic": Link.LOGISTIC,
    "multi:softprob": Link.SOFTMAX,
    "multi:softmax": Link.SOFTMAX,
}
_REGRESSING = {
    **dict.fromkeys(("reg:logistic", "binary:logistic"), Link.LOGISTIC),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), Link.EXPONENTIAL),
    **dict.fromkeys(("reg:squarederror", "reg:squaredlogerror"), Link.IDENTITY),
    **dict.fromkeys(("reg:absoluteerror", "reg:pseudohubererror"), Link.IDENTITY),
    "reg:quantileerror": Link.IDENTITY,
}


def read_xgboost(model: Any, policy: "Policy") -> Reading:
    is_bare = not hasattr(model, "get_booster")
    booster = model if is_bare else model.get_booster()
    learner = ubjson.parse(bytes(booster.save_raw("ubj")))["learner"]
    objective, settings = learner["objective"]["name"], learner["learner_model_param"]
    outer = learner["gradient_booster"]
    stored = outer.get("gbtree", outer)["model"]
    is_classifier = objective in _CLASSIFYING if is_bare else hasattr(model, "predict_proba")
    link = (_CLASSIFYING if is_classifier else _REGRESSING).get(objective)
    width = max(int(settings["num_class"]), 1)
    categories = _categories(learner, stored, policy)
    missing = np.nan if is_bare or model.missing is None else model.missing
    reading = Reading(
        "XGBoost model",
        refusing(f"its objective, {objective}, has no compiled form"),
        content=(outer, settings, objective, missing),
        stand_in=_stand_in(booster, objective, width, "trees" in stored) if is_bare else None,
        names=tuple(learner["feature_names"]),
        width=int(settings["num_feature"]),
        categories=categories,
        prefers_arrays="trees" in stored and not categories,
    )
    if "trees" not in stored:
        return replace(reading, compile=refusing("its linear booster adds up in 32 bits"))

    # After early stopping the wrappers predict with the best round, and a bare booster with all.
    best = None if is_bare else learner["attributes"].get("best_iteration")
    count = len(stored["trees"]) if best is None else stored["iteration_indptr"][int(best) + 1]
    reading = replace(reading, description=f"XGBoost model of {counted(count, 'tree')}")
    trees = stored["trees"][:count]
    if link is None or not trees:
        return reading
    if int(settings["num_target"]) > 1 or int(trees[0]["tree_param"]["size_leaf_vector"]) > 1:
        return replace(reading, compile=refusing("its trees have several outputs each"))
    tree_weights = outer.get("weight_drop", stored.get("weight_drop"))
    nodes = _nodes(trees, stored["tree_info"][:count], width, tree_weights)
    base, base_error = _base(settings["base_score"], link, width)

    def compile(features: Features) -> Scorer:
        storages = {wire.storage for wire in features.wires}
        if Storage.IRREGULAR in storages:
            raise NotCompilable("it is given a sparse matrix in which a zero may or may not count")
        is_sparse = Storage.SPARSE in storages
        if categories and not math.isnan(missing):
            raise NotCompilable("it has both categories and a number that stands for missing")

        def prepare(values: np.ndarray) -> np.ndarray:
            narrowed = to_float32(values)
            # What a sparse matrix leaves out is missing to XGBoost, not zero.
            narrowed[(narrowed == np.float32(missing)) | (is_sparse & (values == 0))] = np.nan
            return narrowed

        form = build_trees(nodes, base, features, prepare, accept_all, missing)
        errors = summing_error(form, ROUNDOFF_32).errors + base_error
        # Dart adds the base score to each tree, and takes it off again.
        rounding = Rounding(errors if tree_weights is None else 3 * errors)
        return Scorer(form, link, lambda _: rounding, roundoff=ROUNDOFF_32)

    return replace(reading, compile=compile, content=(nodes, base, link, missing))


def _nodes(trees: list[dict], outputs: Any, width: int, tree_weights: Any) -> Nodes:
    def joined(key: str, dtype: type) -> np.ndarray:
        return np.concatenate([tree[key] for tree in trees], dtype=dtype)

    sizes = np.array([len(tree["left_children"]) for tree in trees])
    conditions, left = joined("split_conditions", np.float32), joined("left_children", int)
    values = conditions.astype(float)
    if tree_weights is not None:
        values *= np.repeat(np.asarray(tree_weights, dtype=float)[: len(trees)], sizes)
    category_sets = {}
    for tree, root in zip(trees, (np.cumsum(sizes) - sizes).tolist(), strict=True):
        if len(tree["categories_nodes"]):
            codes = tree["categories"].tolist()
            spans = (tree[f"categories_{key}"].tolist() for key in ("nodes", "segments", "sizes"))
            for node, start, size in zip(*spans, strict=True):
                if left[root + node] >= 0:
                    category_sets[root + node] = tuple(codes[start : start + size])
    return Nodes(
        sizes=sizes,
        feature=joined("split_indices", int),
        # XGBoost goes left when the value is strictly less.
        threshold=np.nextafter(conditions, np.float32(-np.inf)).astype(float),
        missing_left=joined("default_left", int) != 0,
        left=left,
        right=joined("right_children", int),
        values=spread(values, sizes, outputs, width),
        category_sets=category_sets,
        sets_go_left=False,
    )


def _base(text: str, link: Link, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The margin that the trees start from, and the error of working it out in 32 bits."""
    score = np.zeros(width) + to_float32(np.array(json.loads(text), dtype=float))
    if link is Link.LOGISTIC:
        # XGBoost keeps the score this far from 0 and 1.
        score = to_float32(np.clip(score, 1e-6, 1 - 1e-6))
        base = np.log(score / (1 - score))
        return base, 2 * ROUNDOFF_32 * (1 / (1 - score) + 1 + np.abs(base))
    if link is Link.EXPONENTIAL:
        return np.log(score), 2 * ROUNDOFF_32 * np.abs(np.log(score))
    return score, np.zeros(width)


def _categories(learner: dict, stored: dict, policy: "Policy") -> dict[int, list]:
    """The categories of each feature that was fitted as a pandas categorical, in code order."""
    encodings = stored.get("cats", {}).get("enc", [])
    names = learner["feature_names"]
    found = {}
    for index, kind in enumerate(learner["feature_types"]):
        if kind != "c" or not (names or encodings):
            continue
        encoding = encodings[index] if encodings else None
        if encoding is not None and "offsets" not in encoding:
            found[index] = encoding["values"].tolist()
        elif encoding is not None and (encoding["values"] >= 0).all():
            text = encoding["values"].tobytes().decode()
            found[index] = [text[start:end] for start, end in pairwise(encoding["offsets"])]
        else:
            found[index] = _recover_categories(names[index], encoding, policy)
    return found


def _recover_categories(name: str, encoding: dict | None, policy: "Policy") -> list:
    """XGBoost stored no categories before 3.1, and cuts short those that are not ASCII."""
    candidates = []
    if policy.data is not None and name in policy.data:
        column = policy.data[name]
        if encoding is not None or isinstance(column.dtype, pd.CategoricalDtype):
            candidates.append(column.astype("category").cat.categories.tolist())
    if encoding is not None and name in policy.positions:
        values = [str(value) for value in policy.feature(name).values]
        candidates += [values, sorted(values)]
    for candidate in candidates:
        if encoding is None or _is_stored_as(candidate, encoding):
            return candidate
    raise model_error(
        "unknown-categories",
        f"the XGBoost model does not record the categories of `{name}`",
        f"pass the training frame as `data`, with `{name}` as the pandas categorical it was",
    )


def _is_stored_as(categories: list, encoding: dict) -> bool:
    texts = [str(category) for category in categories]
    lengths = np.diff(encoding["offsets"]).tolist()
    return "".join(texts).encode().startswith(encoding["values"].tobytes()) and lengths in (
        [len(text) for text in texts],
        [len(text.encode()) for text in texts],
    )


def _stand_in(booster: Any, objective: str, width: int, has_trees: bool) -> Any:
    call = partial(_call_booster, booster, has_trees, objective == "multi:softmax")
    return BoosterClassifier(call, width) if objective in _CLASSIFYING else BoosterRegressor(call)


def _call_booster(
    booster: Any, has_trees: bool, hides_probabilities: bool, records: Any
) -> np.ndarray:
    from xgboost import DMatrix

    if has_trees:
        kind = "margin" if hides_probabilities else "value"
        scores = booster.inplace_predict(records, predict_type=kind)
    else:
        scores = booster.predict(DMatrix(records), output_margin=hides_probabilities)
    if not hides_probabilities:
        return scores
    odds = np.exp(scores.astype(float) - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
