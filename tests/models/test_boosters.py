import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ifonly.models.forms import OpaqueGoal
from ifonly.models.importing import import_model
from ifonly.models.targets import check_target
from tests.models.checking import (
    HOMES,
    JOBS,
    NUMBERS,
    TEXTS,
    applicants,
    assert_compiled_faithfully,
    loan_policy,
    outcome,
)

XGB = {"n_estimators": 6, "max_depth": 4, "n_jobs": 1}
LGBM = {"n_estimators": 6, "num_leaves": 12, "min_child_samples": 5, "verbose": -1, "n_jobs": 1}
CAT = {"iterations": 6, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
BAGGED = {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}


def categorical(frame):
    """The order of the categories is neither sorted nor the policy's."""
    kinds = {"home": pd.CategoricalDtype(HOMES[::-1]), "job": pd.CategoricalDtype(JOBS[::-1])}
    return frame.astype(kinds)


def describe(case):
    return type(case).__name__ if hasattr(case, "fit") else str(case)


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (xgboost.XGBClassifier(**XGB), 2),
        (xgboost.XGBClassifier(**XGB, base_score=0.93, scale_pos_weight=3), 2),
        (xgboost.XGBClassifier(**XGB, base_score=1e-9), 2),
        (xgboost.XGBClassifier(**XGB), 3),
        (xgboost.XGBClassifier(**XGB, objective="multi:softmax"), 3),
        (xgboost.XGBClassifier(**XGB, booster="dart", rate_drop=0.5), 2),
        (xgboost.XGBClassifier(**XGB, tree_method="exact", gamma=3), 2),
        (xgboost.XGBClassifier(**XGB, missing=0), 2),
        (xgboost.XGBRFClassifier(**XGB), 3),
        (xgboost.XGBRegressor(**XGB), 0),
        (xgboost.XGBRegressor(**XGB, objective="reg:gamma"), 0),
        (xgboost.XGBRegressor(**XGB, objective="count:poisson"), 0),
        (xgboost.XGBRegressor(**XGB, objective="reg:absoluteerror"), 0),
        (xgboost.XGBRegressor(**XGB, objective="reg:logistic"), 2),
        (lightgbm.LGBMClassifier(**LGBM), 2),
        (lightgbm.LGBMClassifier(**LGBM, sigmoid=0.7), 2),
        (lightgbm.LGBMClassifier(**LGBM, zero_as_missing=True), 2),
        (lightgbm.LGBMClassifier(**LGBM, use_missing=False), 2),
        (lightgbm.LGBMClassifier(**LGBM, boosting_type="dart"), 3),
        (lightgbm.LGBMClassifier(**LGBM, **BAGGED), 2),
        (lightgbm.LGBMClassifier(**LGBM, **BAGGED), 3),
        (lightgbm.LGBMRegressor(**LGBM), 0),
        (lightgbm.LGBMRegressor(**LGBM, objective="tweedie"), 0),
        (catboost.CatBoostClassifier(**CAT), 2),
        (catboost.CatBoostClassifier(**CAT, nan_mode="Max", boost_from_average=True), 2),
        (catboost.CatBoostClassifier(**CAT), 3),
        (catboost.CatBoostClassifier(**CAT, grow_policy="Lossguide"), 3),
        (catboost.CatBoostClassifier(**CAT, grow_policy="Depthwise"), 2),
        (catboost.CatBoostRegressor(**CAT), 0),
        (catboost.CatBoostRegressor(**CAT, loss_function="Poisson", learning_rate=0.1), 0),
    ],
    ids=describe,
)
def test_boosters_agree_with_their_library_around_every_threshold(estimator, classes):
    frame, merit = applicants(holes=True)
    estimator.fit(frame[NUMBERS], outcome(merit, classes))
    frame.loc[::9, "age"] = np.nan  # a column that had no holes in training
    assert_compiled_faithfully(estimator, frame)


@pytest.mark.parametrize(
    "estimator",
    [
        xgboost.XGBClassifier(**XGB, enable_categorical=True),
        xgboost.XGBClassifier(**XGB, enable_categorical=True, max_cat_to_onehot=10),
        lightgbm.LGBMClassifier(**LGBM, min_data_per_group=5, cat_smooth=1),
    ],
    ids=describe,
)
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_native_categories_are_given_as_plain_text(estimator, in_pipeline):
    frame, merit = applicants(holes=True)
    if in_pipeline:
        steps = make_column_transformer((StandardScaler(), NUMBERS), remainder="passthrough")
        estimator = make_pipeline(steps.set_output(transform="pandas"), estimator)
    estimator.fit(categorical(frame), outcome(merit, 2))
    frame.loc[::9, "home"] = np.nan
    model = assert_compiled_faithfully(
        estimator, frame, library_labels=lambda rows: estimator.predict(categorical(rows))
    )
    assert model.columns[3].categories == tuple(HOMES[::-1])


@pytest.mark.parametrize(
    "estimator",
    [
        xgboost.XGBClassifier(**XGB),
        lightgbm.LGBMClassifier(**LGBM),
        catboost.CatBoostClassifier(**CAT),
    ],
    ids=describe,
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_zeros_of_a_sparse_matrix_mean_what_they_do_to_the_library(estimator):
    frame, merit = applicants()
    steps = make_column_transformer(
        (OneHotEncoder(), TEXTS), remainder="passthrough", sparse_threshold=1
    )
    assert_compiled_faithfully(make_pipeline(steps, estimator).fit(frame, outcome(merit, 2)), frame)


@pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")
def test_early_stopping_uses_the_trees_that_the_library_does():
    frame, merit = applicants()
    rows, labels = frame[NUMBERS], outcome(merit, 2)
    held_out = [(rows[300:], labels[300:])]
    eager = {"n_estimators": 60, "learning_rate": 0.6}
    xgb = xgboost.XGBClassifier(**XGB | eager, early_stopping_rounds=4)
    xgb.fit(rows[:300], labels[:300], eval_set=held_out, verbose=False)
    lgbm = lightgbm.LGBMClassifier(**LGBM | eager, early_stopping_round=4)
    lgbm.fit(rows[:300], labels[:300], eval_set=held_out)
    bare = xgb.get_booster()
    assert xgb.best_iteration + 1 < bare.num_boosted_rounds()

    assert_compiled_faithfully(xgb, rows)
    assert_compiled_faithfully(lgbm, rows)
    assert_compiled_faithfully(
        bare, rows, library_labels=lambda given: bare.predict(xgboost.DMatrix(given)) > 0.5
    )


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_bare_boosters_agree_with_their_wrappers(classes):
    frame, merit = applicants(holes=True)
    wanted = outcome(merit, classes)
    xgb = (xgboost.XGBClassifier if classes else xgboost.XGBRegressor)(
        **XGB, enable_categorical=True
    )
    lgbm = (lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor)(**LGBM)
    for wrapper, bare in (
        (xgb.fit(categorical(frame), wanted), xgb.get_booster()),
        (lgbm.fit(categorical(frame), wanted), lgbm.booster_),
    ):
        assert_compiled_faithfully(
            bare, frame, library_labels=lambda rows, own=wrapper: own.predict(categorical(rows))
        )


@pytest.mark.parametrize("booster", ["gbtree", "gblinear"])
def test_a_bare_booster_that_predicts_labels_still_gives_scores(booster):
    frame, merit = applicants()
    wrapper = xgboost.XGBClassifier(n_estimators=3, booster=booster, objective="multi:softmax")
    wrapper.fit(frame[NUMBERS], outcome(merit, 3))
    prediction = import_model(wrapper.get_booster(), loan_policy()).predict(frame)
    np.testing.assert_array_equal(prediction.labels, wrapper.predict(frame[NUMBERS]))
    np.testing.assert_allclose(
        prediction.probabilities, wrapper.predict_proba(frame[NUMBERS]), atol=1e-6
    )


def test_catboost_keeps_its_own_threshold_and_text_labels():
    frame, merit = applicants()
    model = catboost.CatBoostClassifier(**CAT)
    model.fit(frame[NUMBERS], np.array(["no", "yes"])[outcome(merit, 2)])
    model.set_probability_threshold(0.6)
    assert_compiled_faithfully(model, frame)


def test_the_bound_on_32_bit_sums_holds_for_many_trees_and_is_small():
    frame, merit = applicants(200)
    model = xgboost.XGBRegressor(n_estimators=300, max_depth=2).fit(frame[NUMBERS], merit)
    assert_compiled_faithfully(model, frame, tolerance=1e-3)


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (xgboost.XGBClassifier(n_estimators=3, booster="gblinear"), "linear booster"),
        (xgboost.XGBClassifier(**XGB, multi_strategy="multi_output_tree"), "several outputs"),
        (lightgbm.LGBMClassifier(**LGBM, linear_tree=True), "linear models"),
        (lightgbm.LGBMClassifier(**LGBM, objective="multiclassova"), "multiclassova"),
        (catboost.CatBoostClassifier(**CAT, cat_features=TEXTS), "categories"),
    ],
    ids=describe,
)
def test_what_cannot_be_compiled_is_called_as_a_black_box(estimator, reason):
    frame, merit = applicants()
    frame = frame if reason == "categories" else frame[NUMBERS]
    estimator.fit(frame, outcome(merit, 3))
    model = import_model(estimator, loan_policy())
    goal = model.goal(check_target(model, 1), loan_policy())
    assert isinstance(goal, OpaqueGoal) and reason in goal.why
    np.testing.assert_array_equal(model.predict(frame).labels, np.ravel(estimator.predict(frame)))
