"""Boosters, naive Bayes, regressors, several classes and rule classifiers, as random problems."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import yaml
from sklearn import ensemble, linear_model, naive_bayes
from sklearn.preprocessing import KBinsDiscretizer

import ifonly
from tests.reference.families import FAMILIES, Family, encoded
from tests.reference.language import text_of, value_of, walk
from tests.reference.problems import TARGET, Problem, random_problem
from tests.reference.random_features import random_record
from tests.reference.random_rules import Expressions

_WANTED_RANGE = (0.5, 1.05)


def _xgboost(seed, kind="XGBClassifier"):
    import xgboost

    return getattr(xgboost, kind)(n_estimators=5, max_depth=4, random_state=seed, n_jobs=1)


def _lightgbm(seed):
    from lightgbm import LGBMClassifier

    shape = {"n_estimators": 6, "learning_rate": 0.5, "min_child_samples": 3, "num_leaves": 8}
    return LGBMClassifier(**shape, random_state=seed, n_jobs=1, verbose=-1)


def _catboost(seed):
    from catboost import CatBoostClassifier

    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    return CatBoostClassifier(iterations=6, depth=4, learning_rate=0.8, random_seed=seed, **quiet)


def _histograms(seed):
    shape = {"max_iter": 5, "learning_rate": 0.5, "min_samples_leaf": 3, "max_leaf_nodes": 8}
    return ensemble.HistGradientBoostingClassifier(**shape, random_state=seed)


def _boosting(seed):
    return ensemble.GradientBoostingClassifier(n_estimators=5, learning_rate=0.6, random_state=seed)


def _forest(seed):
    return ensemble.RandomForestClassifier(4, max_depth=6, max_features=0.7, random_state=seed)


def _categorical_bayes(frame, labels, seed):
    model = encoded(naive_bayes.CategoricalNB(min_categories=4), frame)
    model.steps.insert(1, ("bins", KBinsDiscretizer(4, encode="ordinal", strategy="uniform")))
    return model.fit(frame, labels)


def _in_range(model, frame):
    values = model.predict(frame)
    return ((_WANTED_RANGE[0] <= values) & (values <= _WANTED_RANGE[1])).astype(int)


def _three_classes(frame, labels):
    """The records that lack the target are split by their first column."""
    return np.where(labels, TARGET, 2 * (frame.iloc[:, 0].factorize()[0] % 2))


def _family(make, *, encodes=False, relabel=lambda frame, labels: labels, **keys):
    def fit(frame, labels, seed):
        model = encoded(make(seed), frame) if encodes else make(seed)
        return model.fit(frame, relabel(frame, labels))

    return Family(fit, allows_text=encodes, **keys)


REGRESSORS = {
    "ridge": _family(lambda _: linear_model.Ridge(), encodes=True, predict=_in_range),
    "xgboost-regressor": _family(lambda seed: _xgboost(seed, "XGBRegressor"), predict=_in_range),
}
FITTED = {
    **FAMILIES,
    **REGRESSORS,
    "xgboost": _family(_xgboost),
    "lightgbm": _family(_lightgbm),
    "catboost": _family(_catboost),
    "histograms": _family(_histograms),
    "boosting": _family(_boosting, encodes=True),
    "bernoulli-bayes": _family(lambda _: naive_bayes.BernoulliNB(), encodes=True),
    "categorical-bayes": Family(_categorical_bayes, allows_text=True),
    "three-class-forest": _family(_forest, relabel=_three_classes),
    "three-class-lightgbm": _family(_lightgbm, relabel=_three_classes),
    "three-class-logistic": _family(
        lambda _: linear_model.LogisticRegression(C=10), encodes=True, relabel=_three_classes
    ),
}
EVERY_FAMILY = [*FITTED, "rules"]


@dataclass
class RuledProblem(Problem):
    """The first condition that is true gives its label, and 0 is the default."""

    clauses: tuple = ()

    def reaches(self, records):
        return [
            next((label for test, label in self.clauses if value_of(test, new, new) is True), 0)
            == TARGET
            for new in records
        ]


def _ruled_problem(seed):
    base, random = random_problem(seed, "pipeline"), Random(seed)
    records = [random_record(random, base.policy, untidy=True) for _ in range(24)]
    expressions = Expressions(random, base.policy.features, [(each, each) for each in records])

    def condition():
        while True:
            found = expressions.condition_that_holds(0.1, 0.4)
            is_timeless = not any(part[0] in ("old", "delta", "changed") for part in walk(found))
            if is_timeless and value_of(found, base.old, base.old) is not True:
                return found

    clauses = [(condition(), label) for label in (2, TARGET, TARGET)]
    rules = [{"if": text_of(test), "then": label} for test, label in clauses]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rules.yaml")
        path.write_text(yaml.safe_dump({"rules": rules, "default": 0}), encoding="utf-8")
        return RuledProblem(base.policy, base.old, ifonly.load_model(path), base.family, clauses)


def problem_of(seed, family):
    """A problem for one of `EVERY_FAMILY`, and the target that ifonly is to be given."""
    problem = _ruled_problem(seed) if family == "rules" else random_problem(seed, FITTED[family])
    return problem, ifonly.Range(*_WANTED_RANGE) if family in REGRESSORS else TARGET
