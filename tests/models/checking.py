"""Synthetic applicants, and a plain evaluator of compiled models to set against the real ones."""

import math
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ifonly.models.forms import ScoreGoal, Trees
from ifonly.models.importing import import_model
from ifonly.models.targets import Range, check_target
from ifonly.policy import load_policy

NUMBERS = ["age", "pay", "debt"]
TEXTS = ["home", "job"]
HOMES = ["free", "own", "rent"]
JOBS = ["clerk", "cook", "driver", "farmer", "nurse", "pilot", "smith"]
POLICY = f"""
features:
  age: {{min: 18, max: 90}}
  pay: {{min: 0, max: 9000, step: 0.01}}
  debt: {{min: -5, max: 5, step: 0.1}}
  home: {{values: {HOMES}}}
  job: {{values: {JOBS}}}
"""


def policy_from(text, data=None):
    with TemporaryDirectory() as folder:
        file = Path(folder) / "policy.yaml"
        file.write_text(text)
        return load_policy(file, data)


@cache
def loan_policy():
    return policy_from(POLICY)


def applicants(count=400, seed=0, holes=False):
    """Records, and a positive merit from which labels are cut."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 91, count).astype(float),
            "pay": random.uniform(1, 9000, count).round(2),
            "debt": random.normal(size=count).round(1) * (random.random(count) < 0.8),
            "home": random.choice(HOMES, count),
            "job": random.choice(JOBS, count),
        }
    )
    merit = frame.age / 40 + frame.pay / 4000 - frame.debt + (frame.home == "own")
    merit += 1.5 * frame.job.isin(["cook", "nurse", "smith"]) + random.normal(size=count) / 2
    if holes:
        for column, effect in (("pay", 2), ("debt", -2), ("job", 1)):
            hole = random.random(count) < 0.15
            frame.loc[hole, column] = np.nan
            merit += effect * hole
    return frame, (merit - merit.min() + 0.5).to_numpy()


def outcome(merit, classes):
    """Labels 0, 1, ... in equal shares or, with no classes, the merit itself."""
    return pd.qcut(merit, classes, labels=False) if classes else merit


def inputs_of(form, frame):
    indices = {column: form.inputs.indices(column) for column in frame}
    matrix = np.zeros((len(frame), sum(map(len, indices.values()))))
    for column, where in indices.items():
        matrix[:, where] = form.inputs.transform(column, frame[column].to_numpy())
    return matrix


def walk(trees, inputs):
    """The leaf of each record in each tree, and for each node a record that passes it."""
    nodes = np.tile(trees.roots, (len(inputs), 1))
    rows = np.broadcast_to(np.arange(len(inputs))[:, None], nodes.shape)
    visitors = np.full(len(trees.left), -1)
    while (is_split := trees.split_input[nodes] >= 0).any():
        visitors[nodes[is_split]] = rows[is_split]
        goes_left = inputs[rows, trees.split_input[nodes]] <= trees.threshold[nodes]
        nodes = np.where(
            is_split, np.where(goes_left, trees.left[nodes], trees.right[nodes]), nodes
        )
    return nodes, visitors


def outputs_of(form, frame):
    inputs = inputs_of(form, frame)
    assert not np.isnan(inputs).any()
    if isinstance(form, Trees):
        terms = form.values[walk(form, inputs)[0]]
    else:
        terms = inputs[:, :, None] * form.weights
    return (terms.astype(np.longdouble).sum(axis=1) + form.base).astype(float)


def verdicts(goal, outputs):
    """For each record, whether the goal is surely reached, and whether it may be."""

    def holds(sign):
        reached = np.zeros(len(outputs), dtype=bool)
        for alternative in goal.alternatives:
            met = np.ones(len(outputs), dtype=bool)
            for each in alternative:
                lead = outputs @ each.weights - each.bound + sign * each.tolerance
                met &= lead > 0 if each.strict else lead >= 0
            reached |= met
        return reached

    return holds(-1), holds(1)


def around_thresholds(trees, frame):
    """For each numeric split, records that reach it with the floats on both sides of its edge."""
    visitors = walk(trees, inputs_of(trees, frame))[1]
    found = []
    for column in frame.select_dtypes(float):
        indices = trees.inputs.indices(column)
        nodes = np.flatnonzero(np.isin(trees.split_input, indices) & (visitors >= 0))
        if not len(nodes):
            continue
        place = np.arange(len(nodes)), np.searchsorted(indices, trees.split_input[nodes])

        def goes_left(cells, column=column, place=place, nodes=nodes):
            return trees.inputs.transform(column, cells)[place] <= trees.threshold[nodes]

        low, high = (np.full(len(nodes), end) for end in frame[column].agg(["min", "max"]))
        side = goes_left(low)
        for _ in range(64):
            middle = (low + high) / 2
            stays = goes_left(middle) == side
            low, high = np.where(stays, middle, low), np.where(stays, high, middle)
        rounded = low.astype(np.float32)
        neighbours = [np.nextafter(rounded, np.float32(end)) for end in (-math.inf, math.inf)]
        for cells in (low, high, rounded, *neighbours):
            cells = np.clip(cells.astype(float), *frame[column].agg(["min", "max"]))
            found.append(frame.iloc[visitors[nodes]].assign(**{column: cells}))
    return pd.concat([frame, *found], ignore_index=True)


def targets_to_try(model, prediction):
    """Each label; and thresholds and ranges that lie exactly on some record's prediction."""
    if model.labels is None:
        low, middle, high = np.quantile(prediction.labels, [0.2, 0.5, 0.8], method="lower").tolist()
        ranges = (Range(low, high), Range(middle, None), Range(None, middle))
        return [check_target(model, each) for each in ranges]
    targets = [check_target(model, label) for label in model.labels]
    if len(model.labels) > 2:
        targets.append(check_target(model, model.labels[1:]))
    elif prediction.probabilities is not None:
        for position, label in enumerate(model.labels):
            scores = np.unique(prediction.probabilities[:, position])
            scores = scores[(scores > 0.01) & (scores < 0.99)]
            thresholds = [0.5, *scores[:: max(len(scores) // 8, 1)].tolist()]
            targets += [check_target(model, label, threshold) for threshold in thresholds]
    return targets


def assert_compiled_faithfully(source, frame, policy=None, library_labels=None, tolerance=1e-4):
    """The goal admits all that the model accepts, and leaves only near-ties undecided."""
    policy = policy or loan_policy()
    model = import_model(source, policy)
    frame = frame[[column.name for column in model.columns]]
    first = model.goal(targets_to_try(model, model.predict(frame))[0], policy)
    assert isinstance(first, ScoreGoal), first
    if isinstance(first.form, Trees):
        frame = around_thresholds(first.form, frame)
    prediction = model.predict(frame)
    expected = np.ravel((library_labels or source.predict)(frame))
    np.testing.assert_array_equal(prediction.labels, expected)

    shared = outputs_of(first.form, frame)
    for target in targets_to_try(model, prediction):
        goal = model.goal(target, policy)
        outputs = shared if goal.form is first.form else outputs_of(goal.form, frame)
        surely, possibly = verdicts(goal, outputs)
        reached = target.reached(prediction)
        assert not (reached & ~possibly).any(), f"{target!r} is reached, but not admitted"
        assert not (surely & ~reached).any(), f"{target!r} is promised, but not reached"
        assert all(each.tolerance <= tolerance for part in goal.alternatives for each in part)
    if model.labels is None:
        _assert_same_order(shared[:, 0], prediction.labels, first)
    elif len(model.labels) == 2 and prediction.probabilities is not None:
        _assert_same_order(
            shared[:, -1] - shared[:, 0] * (shared.shape[1] == 2),
            prediction.probabilities[:, 1],
            first,
        )
    return model


def _assert_same_order(outputs, predictions, goal):
    """One wrong leaf seldom flips a label, but it moves the record past others."""
    if not (isinstance(goal.form, Trees) and len(goal.form.roots) == 1):
        ranked = predictions[np.argsort(outputs)]
        assert (np.diff(ranked) >= -1e-5 * (1 + np.abs(ranked[1:]))).all()
