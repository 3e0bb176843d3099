"""LightGBM: its scikit-learn wrappers and bare boosters."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ifonly.models.decisions import Link, Scorer
from ifonly.models.errors import model_error
from ifonly.models.families.boosters import BoosterClassifier, BoosterRegressor
from ifonly.models.families.ensembles import (
    Nodes,
    accept_all,
    build_trees,
    set_bits,
    spread,
    summing_error,
)
from ifonly.models.families.reading import Reading, counted, refusing
from ifonly.models.inputs import Features

if TYPE_CHECKING:
    from ifonly.policy import Policy

_CLASSIFYING = {"binary": Link.LOGISTIC, "cross_entropy": Link.LOGISTIC, "multiclass": Link.SOFTMAX}
_REGRESSING = {
    **dict.fromkeys(("binary", "cross_entropy"), Link.LOGISTIC),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), Link.EXPONENTIAL),
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair"), Link.IDENTITY),
    **dict.fromkeys(("quantile", "mape"), Link.IDENTITY),
}
# The bits of a split's `decision_type`, and the kinds of missing value in its next two.
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NOTHING_IS_MISSING, _ZERO_IS_MISSING = 0, 1
# LightGBM reads anything this small as zero.
_ZERO = float(np.float32(1e-35))


def read_lightgbm(model: Any, policy: "Policy") -> Reading:
    is_bare = not hasattr(model, "get_params")
    booster = model if is_bare else model.booster_
    # Like `predict`, this stops at the best round.
    body, _, parameters = booster.model_to_string().partition("\nend of trees")
    header, *trees = map(_fields, body.split("\nTree="))
    objective, *options = header.get("objective", "custom").split()
    width = int(header["num_tree_per_iteration"])
    is_classifier = hasattr(model, "predict_proba")
    stand_in: Any = None
    if is_bare:
        is_classifier = objective in ("binary", "multiclass", "multiclassova")
        call = booster.predict
        stand_in = BoosterClassifier(call, width) if is_classifier else BoosterRegressor(call)
    link = (_CLASSIFYING if is_classifier else _REGRESSING).get(objective)
    names = _names(booster.feature_name(), policy)
    reading = Reading(
        f"LightGBM model of {counted(len(trees), 'tree')}",
        refusing(f"its objective, {' '.join([objective, *options])}, has no compiled form"),
        content=body,
        stand_in=stand_in,
        names=names,
        width=booster.num_feature(),
        categories=_categories(booster, header, parameters, names, policy),
    )
    if link is None or "sqrt" in options or not trees:
        return reading
    if any(tree.get("is_linear") == "1" for tree in trees):
        return replace(reading, compile=refusing("its leaves hold linear models"))
    if not is_bare and model.get_params().get("pred_early_stop"):
        return replace(reading, compile=refusing("it may stop predicting early"))
    slope = next((float(each[8:]) for each in options if each.startswith("sigmoid:")), 1.0)
    if slope != 1 and slope != float(booster.params.get("sigmoid", slope)):
        return replace(reading, compile=refusing("its `sigmoid` has more digits than it saves"))

    def compile(features: Features) -> Scorer:
        nodes = _nodes(trees, width)
        if "average_output" in header:
            nodes = replace(nodes, values=nodes.values / (len(trees) // width))
        form = build_trees(nodes, np.zeros(width), features, _snap_to_zero, accept_all)
        return Scorer(form, link, lambda _: summing_error(form), slope)

    return replace(reading, compile=compile)


def _fields(section: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in section.split("\n"))


def _snap_to_zero(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) <= _ZERO, 0.0, values)


def _numbers(trees: list[dict[str, str]], key: str, dtype: type = int) -> np.ndarray:
    return np.fromstring(" ".join(tree[key] for tree in trees if tree[key]), dtype, sep=" ")


def _nodes(trees: list[dict[str, str]], width: int) -> Nodes:
    """LightGBM numbers splits and leaves separately. Here a tree's leaves follow its splits."""
    splits = _numbers(trees, "num_leaves") - 1
    sizes = 2 * splits + 1
    roots = np.cumsum(sizes) - sizes
    is_split = np.arange(sizes.sum()) < np.repeat(roots + splits, sizes)

    def at_splits(values: np.ndarray, elsewhere: int = 0) -> np.ndarray:
        placed = np.full(len(is_split), elsewhere, dtype=values.dtype)
        placed[is_split] = values
        return placed

    def children(key: str) -> np.ndarray:
        child = _numbers(trees, key)
        return at_splits(np.where(child >= 0, child, np.repeat(splits, splits) + ~child), -1)

    kind = at_splits(_numbers(trees, "decision_type"))
    threshold = at_splits(_numbers(trees, "threshold", float))
    is_categorical, missing_kind = kind & _CATEGORICAL > 0, kind >> 2 & 3
    # Where training saw no missing value, one is read as zero.
    missing_left = np.where(
        missing_kind == _NOTHING_IS_MISSING, threshold >= 0, kind & _DEFAULT_LEFT > 0
    )
    values = np.zeros(len(is_split))
    values[~is_split] = _numbers(trees, "leaf_value", float)
    category_sets = {}
    for tree, root, count in zip(trees, roots.tolist(), splits.tolist(), strict=True):
        if "cat_threshold" in tree:
            words, bounds = _numbers([tree], "cat_threshold"), _numbers([tree], "cat_boundaries")
            sets = [set_bits(words[start:end]) for start, end in pairwise(bounds)]
            for node in (root + np.flatnonzero(is_categorical[root : root + count])).tolist():
                category_sets[node] = sets[int(threshold[node])]
    return Nodes(
        sizes=sizes,
        feature=at_splits(_numbers(trees, "split_feature")),
        threshold=threshold,
        missing_left=missing_left & ~is_categorical,
        left=children("left_child"),
        right=children("right_child"),
        values=spread(values, sizes, [tree % width for tree in range(len(trees))], width),
        zero_is_missing=missing_kind == _ZERO_IS_MISSING,
        category_sets=category_sets,
    )


def _names(stored: list[str], policy: "Policy") -> tuple[str, ...]:
    """LightGBM makes up names where it was given none, and turns spaces into underscores."""
    if stored == [f"Column_{index}" for index in range(len(stored))]:
        return ()
    known = [*(() if policy.data is None else policy.data.columns), *policy.columns]
    originals = {str(name).replace(" ", "_"): name for name in known}
    return tuple(name if name in known else originals.get(name, name) for name in stored)


def _categories(
    booster: Any, header: dict[str, str], parameters: str, names: tuple[str, ...], policy: "Policy"
) -> dict[int, list]:
    """LightGBM lists the categories of each pandas categorical, but not which column that was."""
    lists = booster.pandas_categorical or []
    if not lists:
        return {}
    declared = re.search(r"\[categorical_feature: ([\d,]+)\]", parameters)
    indices = set(map(int, declared[1].split(","))) if declared else set()
    indices |= {
        index
        for index, summary in enumerate(header["feature_infos"].split())
        if summary != "none" and not summary.startswith("[")
    }
    if not _fit(sorted(indices), lists, names, policy):
        # An ordered categorical is split as a number, and a number may be declared categorical.
        indices = {index for index, name in enumerate(names) if _is_one_of(name, lists, policy)}
    if not _fit(sorted(indices), lists, names, policy):
        raise model_error(
            "unknown-categories",
            "the LightGBM model does not record which of its columns were pandas categoricals",
            "pass the training frame as `data`, or list the `values` of each such column",
        )
    return dict(zip(sorted(indices), lists, strict=True))


def _fit(indices: list[int], lists: list[list], names: tuple[str, ...], policy: "Policy") -> bool:
    if len(indices) != len(lists):
        return False
    seen = [_known_values(names[index], policy) if names else set() for index in indices]
    return all(
        not values or not values.isdisjoint(categories)
        for values, categories in zip(seen, lists, strict=True)
    )


def _is_one_of(name: str, lists: list[list], policy: "Policy") -> bool:
    if policy.data is not None and "category" in map(str, policy.data.dtypes):
        return name in policy.data and policy.data[name].dtype == "category"
    values = _known_values(name, policy)
    return bool(values) and any(values <= set(categories) for categories in lists)


def _known_values(name: str, policy: "Policy") -> set:
    if name in policy.positions and policy.feature(name).values:
        feature = policy.feature(name)
        return set(feature.spelling or feature.values)
    if policy.data is not None and name in policy.data:
        return set(policy.data[name].dropna().unique())
    return set()
