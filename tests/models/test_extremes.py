"""A cell that is wrongly marked as failing would hide a counterfactual, and so forge a proof."""

import numpy as np
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn import ensemble, impute, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

from ifonly.ir.diagnostics import ModelError
from ifonly.models.importing import import_model
from ifonly.models.targets import check_target
from tests.models.checking import NUMBERS, applicants, loan_policy, outcome, outputs_of, verdicts
from tests.models.test_boosters import CAT, LGBM, XGB
from tests.models.test_sklearn import SMALL

pytestmark = pytest.mark.filterwarnings("ignore")

FRAME, MERIT = applicants(150)
ESTIMATORS = [
    ensemble.RandomForestClassifier(**SMALL),
    ensemble.ExtraTreesClassifier(**SMALL),
    ensemble.RandomForestClassifier(**SMALL, monotonic_cst=[1, 0, 0]),
    ensemble.GradientBoostingClassifier(**SMALL),
    ensemble.HistGradientBoostingClassifier(max_iter=4),
    XGBClassifier(**XGB),
    LGBMClassifier(**LGBM),
    CatBoostClassifier(**CAT),
    LogisticRegression(),
    BernoulliNB(),
]
STEPS = [
    preprocessing.StandardScaler(),
    preprocessing.MinMaxScaler(clip=True),
    preprocessing.Binarizer(),
    preprocessing.KBinsDiscretizer(3),
    preprocessing.QuantileTransformer(n_quantiles=9),
    preprocessing.PowerTransformer(),
    preprocessing.SplineTransformer(),
    impute.SimpleImputer(),
]


def sparse(estimator):
    steps = make_column_transformer(
        (preprocessing.KBinsDiscretizer(3), ["age"]), remainder="passthrough", sparse_threshold=1
    )
    return make_pipeline(steps, estimator)


def assert_fails_only_where_the_model_does(source):
    model = import_model(source, loan_policy())
    target = check_target(model, 1)
    goal = model.goal(target, loan_policy())
    for cell in (np.nan, np.inf, -np.inf, 1e39, 1e-40):
        rows = FRAME[NUMBERS][:30].assign(debt=cell)
        if np.isnan(goal.form.inputs.transform("debt", np.array([cell]))).any():
            with pytest.raises(ModelError):
                model.predict(rows)
        else:
            surely, possibly = verdicts(goal, outputs_of(goal.form, rows))
            reached = target.reached(model.predict(rows))
            assert (surely <= reached).all() and (reached <= possibly).all(), cell


@pytest.mark.parametrize(
    "source",
    [*ESTIMATORS, sparse(XGBClassifier(**XGB)), sparse(ensemble.RandomForestClassifier(**SMALL))]
    + [make_pipeline(step, LGBMClassifier(**LGBM)) for step in STEPS],
    ids=lambda source: " ".join(str(source).split())[:70],
)
def test_a_cell_is_marked_as_failing_exactly_where_the_model_raises(source):
    assert_fails_only_where_the_model_does(source.fit(FRAME[NUMBERS], outcome(MERIT, 2)))


def test_the_same_holds_for_a_bare_xgboost_booster():
    wrapper = XGBClassifier(**XGB).fit(FRAME[NUMBERS], outcome(MERIT, 2))
    assert_fails_only_where_the_model_does(wrapper.get_booster())
