"""scikit-learn's trees, forests and gradient boosting."""

from dataclasses import replace
from typing import Any

import numpy as np

from ifonly.models.decisions import Link, Rounding, Scorer, common_quantum
from ifonly.models.families.ensembles import (
    Nodes,
    accept_all,
    build_trees,
    float32_check,
    set_bits,
    spread,
    summing_error,
    to_float32,
)
from ifonly.models.families.reading import Reading, counted, refusing
from ifonly.models.forms import QUANTUM, NotCompilable
from ifonly.models.inputs import Features
from ifonly.models.preprocessing.called import trace_encoder
from ifonly.models.preprocessing.flow import Storage
from ifonly.models.recognising import library_name

_FOREST_NAMES = {"RandomForest": "random forest", "ExtraTrees": "extra-trees ensemble"}
_LINKS = {
    "IdentityLink": (Link.IDENTITY, 1.0),
    "LogLink": (Link.EXPONENTIAL, 1.0),
    "LogitLink": (Link.LOGISTIC, 1.0),
    "HalfLogitLink": (Link.LOGISTIC, 2.0),
    "MultinomialLogit": (Link.SOFTMAX, 1.0),
}


def read_forest(forest: Any) -> Reading:
    """A single tree is read as a forest of one."""
    members = getattr(forest, "estimators_", [forest])
    family = type(forest).__name__.removesuffix("Classifier").removesuffix("Regressor")
    description = "decision tree"
    if family in _FOREST_NAMES:
        description = f"{_FOREST_NAMES[family]} of {counted(len(members), 'tree')}"
    nodes = _nodes_of(members)
    votes = hasattr(forest, "classes_")

    def compile(features: Features) -> Scorer:
        is_dense = all(wire.storage is Storage.DENSE for wire in features.wires)
        accepts = float32_check(is_dense and members[0]._support_missing_values(np.zeros((1, 1))))
        scaled = nodes if votes else replace(nodes, values=nodes.values / len(members))
        trees = build_trees(scaled, np.zeros(nodes.values.shape[1]), features, to_float32, accepts)
        quantum = common_quantum(trees.values) if votes else None
        rounding = Rounding(trees.base, quantum) if quantum else summing_error(trees)
        # Votes often tie in a deep forest, even if a few of its leaves are mixed.
        if votes and not quantum and (trees.values[trees.left < 0] % 1 == 0).mean() > 0.5:
            rounding = replace(rounding, when_whole=Rounding(trees.base, QUANTUM))
        return Scorer(trees, Link.VOTES if votes else Link.IDENTITY, lambda _: rounding)

    return Reading(description, compile, nodes)


def read_gradient_boosting(model: Any) -> Reading:
    stages, width = model.estimators_.shape
    description = f"gradient boosting with {counted(stages * width, 'tree')}"
    start = model.init_
    is_prior = library_name(start, "sklearn") in ("DummyClassifier", "DummyRegressor")
    if start != "zero" and not (is_prior and start.strategy not in ("stratified", "uniform")):
        why = f"its trees start from the predictions of a {type(start).__name__}"
        return Reading(description, refusing(why), model)
    nodes = _nodes_of(model.estimators_.ravel())
    values = nodes.values[:, 0] * model.learning_rate
    nodes = replace(nodes, values=spread(values, nodes.sizes, list(range(width)) * stages, width))
    base = model._raw_predict_init(np.zeros((1, model.n_features_in_), dtype=np.float32))[0]
    link, slope = link_of(model._loss)

    def compile(features: Features) -> Scorer:
        accepts = float32_check(model.__sklearn_tags__().input_tags.allow_nan)
        trees = build_trees(nodes, base, features, to_float32, accepts)
        return Scorer(trees, link, lambda _: summing_error(trees), slope, second_wins_ties=True)

    return Reading(description, compile, (nodes, base, link, slope))


def read_histogram_boosting(model: Any) -> Reading:
    predictors = [predictor for stage in model._predictors for predictor in stage]
    nodes = _histogram_nodes(predictors, model.n_trees_per_iteration_)
    base = model._baseline_prediction.ravel()
    link, slope = link_of(model._loss)
    encoder = model._preprocessor and model._preprocessor.named_transformers_["encoder"]

    def compile(features: Features) -> Scorer:
        if encoder is not None:
            # The model moves its categorical features to the front, as ordinal codes.
            wires = np.array(features.wires, dtype=object)
            codes = trace_encoder(encoder, wires[model.is_categorical_].tolist(), features.flow)
            features = replace(features, wires=codes + wires[~model.is_categorical_].tolist())
        trees = build_trees(nodes, base, features, np.asarray, accept_all)
        return Scorer(trees, link, lambda _: summing_error(trees), slope)

    description = f"histogram gradient boosting with {counted(len(predictors), 'tree')}"
    return Reading(description, compile, (nodes, base, link, encoder, model.is_categorical_))


def link_of(loss: Any) -> tuple[Link, float]:
    name = library_name(loss.link, "sklearn")
    if name not in _LINKS:
        raise NotCompilable(f"its link function, {type(loss.link).__name__}, has no compiled form")
    return _LINKS[name]


def _nodes_of(members: Any) -> Nodes:
    states = [member.tree_.__getstate__() for member in members]
    table = _joined([state["nodes"] for state in states])
    return Nodes(
        sizes=np.array([state["node_count"] for state in states]),
        feature=table["feature"],
        threshold=table["threshold"],
        missing_left=(table["missing_go_to_left"] != 0) & (table["left_child"] >= 0),
        left=table["left_child"],
        right=table["right_child"],
        values=np.concatenate([state["values"] for state in states])[:, 0, :],
    )


def _histogram_nodes(predictors: list[Any], width: int) -> Nodes:
    table = _joined([predictor.nodes for predictor in predictors])
    sizes = np.array([len(predictor.nodes) for predictor in predictors])
    is_leaf = table["is_leaf"] != 0
    tree_of = np.repeat(np.arange(len(sizes)), sizes)
    category_sets = {}
    for node in np.flatnonzero((table["is_categorical"] != 0) & ~is_leaf).tolist():
        words = predictors[tree_of[node]].raw_left_cat_bitsets[table["bitset_idx"][node]]
        category_sets[node] = set_bits(words)
    return Nodes(
        sizes=sizes,
        feature=table["feature_idx"],
        threshold=table["num_threshold"],
        missing_left=table["missing_go_to_left"] != 0,
        left=np.where(is_leaf, -1, table["left"].astype(int)),
        right=table["right"].astype(int),
        values=spread(table["value"], sizes, [tree % width for tree in range(len(sizes))], width),
        category_sets=category_sets,
    )


def _joined(tables: list[np.ndarray]) -> np.ndarray:
    """Concatenate record arrays as bytes, as numpy would compare their fields for each pair."""
    return np.frombuffer(b"".join([table.tobytes() for table in tables]), dtype=tables[0].dtype)
