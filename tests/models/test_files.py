"""Model files, and what must survive saving them: predictions and fingerprints."""

import json
import pickle
import subprocess
import sys

import catboost
import cloudpickle
import joblib
import lightgbm
import numpy as np
import pytest
import skops.io
import xgboost
from skl2onnx import to_onnx
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ifonly.ir.diagnostics import ModelError
from ifonly.models.importing import import_model
from ifonly.models.loading import load_model
from ifonly.models.targets import check_target
from tests.models.checking import (
    NUMBERS,
    applicants,
    assert_compiled_faithfully,
    loan_policy,
    outcome,
    policy_from,
)
from tests.models.test_boosters import CAT, LGBM, XGB, categorical
from tests.models.test_sklearn import encoded

FRAME, MERIT = applicants(200)
LABELS = outcome(MERIT, 2)


def fingerprint_of(source):
    return import_model(source, loan_policy()).fingerprint


def refusal(spec, **options):
    with pytest.raises(ModelError) as raised:
        load_model(spec, **options)
    return raised.value.diagnostics[0]


def as_an_editor_saves(file):
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))


@pytest.mark.parametrize("name", ["model.json", "model.ubj", "edited.json"])
def test_a_saved_xgboost_model_keeps_its_categories_and_best_round(name, tmp_path):
    rows, file = categorical(FRAME), tmp_path / name
    model = xgboost.XGBClassifier(enable_categorical=True, early_stopping_rounds=3, learning_rate=1)
    model.fit(rows[:99], LABELS[:99], eval_set=[(rows[99:], LABELS[99:])], verbose=False)
    model.save_model(file)
    if name == "edited.json":
        file.write_text(json.dumps(json.loads(file.read_text()), indent=1))
        as_an_editor_saves(file)

    loaded = assert_compiled_faithfully(
        load_model(file), FRAME, library_labels=lambda given: model.predict(categorical(given))
    )

    assert loaded.fingerprint == fingerprint_of(model)


def test_categories_that_xgboost_cuts_short_are_recovered_from_the_policy():
    towns = ["Zürich", "Genève", "Bern"]
    rows = FRAME.assign(town=np.resize(towns, len(FRAME)))[["age", "town"]]
    kinds = {"town": "category"}
    model = xgboost.XGBClassifier(**XGB, enable_categorical=True)
    model.fit(rows.astype(kinds), (rows.town == "Genève") ^ (rows.age > 50))
    policy = policy_from(f"features: {{age: {{min: 0, max: 99}}, town: {{values: {towns}}}}}")
    assert_compiled_faithfully(
        model, rows, policy, lambda given: model.predict(given.astype(kinds))
    )


@pytest.mark.parametrize("ordered", [False, True])
def test_a_saved_lightgbm_model_keeps_its_names_and_categories(ordered, tmp_path):
    def typed(rows):
        rows = categorical(rows.rename(columns={"net pay": "pay"}))
        return rows.assign(job=rows.job.cat.as_ordered()) if ordered else rows

    frame = FRAME.rename(columns={"pay": "net pay"})
    model = lightgbm.LGBMClassifier(**LGBM).fit(
        typed(frame).set_axis(frame.columns, axis=1), LABELS
    )
    model.booster_.save_model(tmp_path / "model.txt")
    as_an_editor_saves(tmp_path / "model.txt")
    assert_compiled_faithfully(
        load_model(tmp_path / "model.txt"),
        frame,
        policy_from("others: never\nfeatures: {age: {}}", frame),
        lambda rows: model.booster_.predict(typed(rows)) > 0.5,
    )


@pytest.mark.parametrize("kind", ["cbm", "json"])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_saved_catboost_model_predicts_as_before(kind, classes, tmp_path):
    model = (catboost.CatBoostClassifier if classes else catboost.CatBoostRegressor)(**CAT)
    model.fit(FRAME[NUMBERS], outcome(MERIT, classes))
    model.save_model(tmp_path / f"model.{kind}", format=kind)
    loaded = import_model(load_model(tmp_path / f"model.{kind}"), loan_policy())
    np.testing.assert_allclose(
        loaded.predict(FRAME).labels, np.ravel(model.predict(FRAME[NUMBERS]))
    )


@pytest.mark.parametrize(
    "estimator",
    [RandomForestClassifier(3, max_depth=3), HistGradientBoostingClassifier(max_iter=2)],
)
def test_trees_in_a_skops_file_need_no_trust(estimator, tmp_path):
    model = encoded(estimator).fit(FRAME, LABELS)
    skops.io.dump(model, tmp_path / "model.skops")
    loaded = assert_compiled_faithfully(load_model(tmp_path / "model.skops"), FRAME)
    assert loaded.fingerprint == fingerprint_of(model)


def test_a_skops_file_with_a_damaged_tree_is_refused(tmp_path):
    forest = RandomForestClassifier(1, max_depth=2).fit(FRAME[NUMBERS], LABELS)
    forest.estimators_[0].tree_.feature[0] = 3
    skops.io.dump(forest, tmp_path / "model.skops")
    assert "damaged" in refusal(tmp_path / "model.skops").message


def test_a_skops_file_that_names_other_code_needs_trust(tmp_path):
    skops.io.dump(make_pipeline(FunctionTransformer(json.dumps)), tmp_path / "model.skops")
    diagnostic = refusal(tmp_path / "model.skops")
    assert diagnostic.code == "untrusted-model" and "json.dumps" in diagnostic.message
    assert load_model(tmp_path / "model.skops", trust=True)[0].func is json.dumps


@pytest.mark.parametrize("name", ["model.pkl", "model.joblib.gz", "model.json"])
def test_a_pickle_loads_only_with_trust_whatever_its_name(name, tmp_path):
    model = encoded(MLPClassifier((2,), tol=1)).fit(FRAME, LABELS)
    joblib.dump(model, tmp_path / name)
    assert "--trust-model" in refusal(tmp_path / name).help
    assert fingerprint_of(load_model(tmp_path / name, trust=True)) == fingerprint_of(model)


@pytest.mark.parametrize("zipmap", [True, False])
def test_an_onnx_classifier_is_a_black_box_with_labels_and_scores(zipmap, tmp_path):
    pipeline = encoded(LogisticRegression()).fit(FRAME, np.array(["no", "yes"])[LABELS])
    rows = FRAME.astype(dict.fromkeys(NUMBERS, "float32") | {"home": object, "job": object})
    graph = to_onnx(pipeline, rows[:1], options={"zipmap": zipmap})
    (tmp_path / "model.onnx").write_bytes(graph.SerializeToString())

    model = import_model(
        pickle.loads(pickle.dumps(load_model(tmp_path / "model.onnx"))), loan_policy()
    )

    prediction = model.predict(FRAME)
    np.testing.assert_array_equal(prediction.labels, pipeline.predict(FRAME))
    np.testing.assert_allclose(prediction.probabilities, pipeline.predict_proba(FRAME), atol=1e-5)
    assert "ONNX" in model.goal(check_target(model, "yes"), loan_policy()).why


def test_an_onnx_regressor_on_one_matrix_takes_the_policys_columns(tmp_path):
    matrix = FRAME[NUMBERS].to_numpy(dtype=np.float32)
    line = LinearRegression().fit(matrix, MERIT)
    (tmp_path / "model.onnx").write_bytes(to_onnx(line, matrix[:1]).SerializeToString())
    model = import_model(
        tmp_path / "model.onnx", policy_from("features: {age: {}, pay: {}, debt: {}}", FRAME)
    )
    assert model.is_regressor
    np.testing.assert_allclose(model.predict(FRAME).labels, line.predict(matrix), rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("model.json", b'{"learner": {', "unreadable-model"),
        ("model.txt", b"tree\nversion=v4\n", "unreadable-model"),
        ("model.cbm", b"CBM1", "unreadable-model"),
        ("model.onnx", b"junk", "unreadable-model"),
        ("model.skops", b"", "unreadable-model"),
        ("model.h5", b"junk", "unknown-model-format"),
        ("model.py", b"model = 1 / 0", "model-failed"),
        ("model.py", b"raise SystemExit", "model-failed"),
        ("model.py", b"modle = 1", "not-a-model"),
        ("model.ubj", None, "file-not-found"),
    ],
)
def test_a_file_that_holds_no_model_is_named(name, content, code, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    diagnostic = refusal(tmp_path / name)
    assert (diagnostic.code, diagnostic.file) == (code, str(tmp_path / name))


def test_a_missing_library_names_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    (tmp_path / "model.json").write_text('{"learner": {}}')
    assert 'pip install ".[xgboost]"' in refusal(tmp_path / "model.json").help


CODE = """
import {neighbour}

class Rule:
    def __call__(self, rows):
        return self.is_old(rows)

    def is_old(self, rows):
        return rows["age"] > {neighbour}.LIMIT + {margin}

def build():
    return Rule()
"""


def write_code(folder, neighbour, limit=50, margin=0):
    folder.mkdir(exist_ok=True)
    sys.modules.pop(neighbour, None)
    (folder / f"{neighbour}.py").write_text(f"LIMIT = {limit}")
    (folder / "rule.py").write_text(CODE.format(neighbour=neighbour, margin=margin))
    return f"{folder / 'rule.py'}:build"


def test_a_model_from_a_python_file_runs_in_a_process_that_cannot_import_it(tmp_path):
    loaded = load_model(write_code(tmp_path, "travelling_limits"))
    script = (
        "import pickle, sys; from ifonly.models.fingerprints import fingerprint;"
        "model = pickle.load(sys.stdin.buffer); print(model({'age': 51}), fingerprint(model))"
    )
    worker = subprocess.run(
        [sys.executable, "-c", script],
        input=cloudpickle.dumps(loaded),
        capture_output=True,
        check=True,
    )
    assert worker.stdout.decode().split() == ["True", fingerprint_of(loaded)]


def test_a_fingerprint_follows_the_code_and_its_neighbours_but_not_their_folder(tmp_path):
    first, moved, limit, margin = (
        fingerprint_of(load_model(write_code(tmp_path / folder, "changing_limits", **change)))
        for folder, change in {"a": {}, "b": {}, "c": {"limit": 9}, "d": {"margin": 1}}.items()
    )
    assert first == moved and len({first, limit, margin}) == 3


def test_a_model_loads_from_a_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lender_models.py").write_text("def decide(rows): return rows['age'] > 50")
    assert load_model("lender_models:decide")({"age": 51})
    assert "did you mean `decide`" in refusal("lender_models:decid").help


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: encoded(RandomForestClassifier(3, random_state=seed)),
        lambda seed: encoded(LogisticRegression(C=1 + seed)),
        lambda seed: encoded(xgboost.XGBClassifier(**XGB, subsample=0.5, random_state=seed)),
        lambda seed: encoded(lightgbm.LGBMClassifier(**LGBM, learning_rate=0.1 + seed)),
        lambda seed: encoded(catboost.CatBoostClassifier(**CAT, random_seed=seed)),
    ],
)
def test_a_fingerprint_is_the_same_for_the_same_fit_only(make):
    first, again, other = (make(seed).fit(FRAME, LABELS) for seed in (0, 0, 1))
    model = import_model(first, loan_policy())
    model.predict(FRAME)
    copied = pickle.loads(pickle.dumps(model))
    assert model.fingerprint == copied.fingerprint == fingerprint_of(again) != fingerprint_of(other)
