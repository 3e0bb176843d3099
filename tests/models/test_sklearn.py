import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, naive_bayes, svm, tree
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, OneHotEncoder, OrdinalEncoder

from ifonly.models.forms import OpaqueGoal
from ifonly.models.importing import import_model
from ifonly.models.targets import check_target
from tests.models.checking import (
    NUMBERS,
    TEXTS,
    applicants,
    assert_compiled_faithfully,
    loan_policy,
    outcome,
    outputs_of,
    verdicts,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

SMALL = {"n_estimators": 6, "max_depth": 4, "random_state": 0}
HISTOGRAM = {"max_iter": 6, "max_depth": 4, "min_samples_leaf": 5}


def encoded(estimator):
    steps = make_column_transformer((MinMaxScaler(), NUMBERS), (OneHotEncoder(), TEXTS))
    return make_pipeline(steps, estimator)


def goal_of(source, label, threshold=None):
    model = import_model(source, loan_policy())
    return model.goal(check_target(model, label, threshold), loan_policy())


@pytest.mark.parametrize(
    ("estimator", "classes", "holes"),
    [
        (tree.DecisionTreeClassifier(max_depth=6), 2, True),
        (tree.DecisionTreeClassifier(max_leaf_nodes=20), 4, False),
        (tree.ExtraTreeClassifier(max_depth=6, random_state=0), 2, False),
        (tree.DecisionTreeRegressor(max_depth=6), 0, True),
        (ensemble.RandomForestClassifier(**SMALL), 2, True),
        (ensemble.RandomForestClassifier(**SMALL, class_weight="balanced"), 3, False),
        (ensemble.RandomForestRegressor(**SMALL), 0, True),
        (ensemble.ExtraTreesClassifier(**SMALL), 2, True),
        (ensemble.ExtraTreesRegressor(**SMALL), 0, False),
        (ensemble.GradientBoostingClassifier(**SMALL), 2, False),
        (ensemble.GradientBoostingClassifier(**SMALL, loss="exponential"), 2, False),
        (ensemble.GradientBoostingClassifier(**SMALL, init="zero"), 3, False),
        (ensemble.GradientBoostingRegressor(**SMALL, loss="huber"), 0, False),
        (ensemble.HistGradientBoostingClassifier(**HISTOGRAM), 2, True),
        (ensemble.HistGradientBoostingClassifier(**HISTOGRAM, early_stopping=True), 3, True),
        (ensemble.HistGradientBoostingRegressor(**HISTOGRAM, loss="poisson"), 0, True),
    ],
    ids=str,
)
def test_trees_agree_with_scikit_learn_around_every_threshold(estimator, classes, holes):
    frame, merit = applicants(holes=holes)
    fitted = clone(estimator).fit(frame[NUMBERS], outcome(merit, classes))
    assert_compiled_faithfully(fitted, frame)


def test_histogram_boosting_routes_known_unknown_and_missing_categories():
    frame, merit = applicants(holes=True)
    model = ensemble.HistGradientBoostingClassifier(**HISTOGRAM, categorical_features=TEXTS)
    model.fit(frame, outcome(merit, 2))
    frame.loc[::7, "job"] = "juggler"
    assert_compiled_faithfully(model, frame)


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (linear_model.LogisticRegression(), 2),
        (linear_model.LogisticRegression(fit_intercept=False), 4),
        (linear_model.RidgeClassifier(), 2),
        (linear_model.RidgeClassifier(), 3),
        (linear_model.SGDClassifier(loss="log_loss", alpha=0.01, random_state=0), 2),
        (linear_model.Perceptron(), 3),
        (svm.LinearSVC(), 2),
        (LinearDiscriminantAnalysis(), 2),
        (linear_model.LinearRegression(), 0),
        (linear_model.ElasticNet(alpha=0.01), 0),
        (linear_model.PoissonRegressor(alpha=0.01), 0),
        (linear_model.TweedieRegressor(power=0), 0),
        (svm.LinearSVR(), 0),
        (naive_bayes.GaussianNB(var_smoothing=0.01), 2),
        (naive_bayes.BernoulliNB(binarize=0.4), 2),
        (naive_bayes.MultinomialNB(), 3),
        (naive_bayes.ComplementNB(), 2),
    ],
    ids=str,
)
def test_linear_models_agree_with_scikit_learn(estimator, classes):
    frame, merit = applicants()
    assert_compiled_faithfully(encoded(estimator).fit(frame, outcome(merit, classes)), frame)


@pytest.mark.parametrize("classes", [2, 3])
def test_naive_bayes_on_categories_agrees_with_scikit_learn(classes):
    frame, merit = applicants()
    bins = KBinsDiscretizer(4, encode="ordinal", strategy="uniform")
    steps = make_column_transformer((bins, NUMBERS), (OrdinalEncoder(), TEXTS))
    model = make_pipeline(steps, naive_bayes.CategoricalNB()).fit(frame, outcome(merit, classes))
    assert_compiled_faithfully(model, frame)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda inner: FixedThresholdClassifier(inner, threshold=0.7),
        lambda inner: FixedThresholdClassifier(inner, threshold=0.7, pos_label="no"),
        lambda inner: FixedThresholdClassifier(inner),
        lambda inner: TunedThresholdClassifierCV(inner, cv=2, thresholds=7),
        lambda inner: GridSearchCV(inner, {}, cv=2),
    ],
)
@pytest.mark.parametrize(
    "estimator",
    [
        linear_model.LogisticRegression(),
        svm.LinearSVC(),
        tree.DecisionTreeClassifier(max_depth=3),
        ensemble.RandomForestClassifier(4, random_state=0),
    ],
    ids=str,
)
def test_wrappers_keep_their_own_decision(wrap, estimator):
    frame, merit = applicants(150)
    labels = np.array(["no", "yes"])[outcome(merit, 2)]
    assert_compiled_faithfully(FrozenEstimator(wrap(encoded(estimator)).fit(frame, labels)), frame)


@pytest.mark.parametrize("threshold", [None, 0.3, 0.5, 0.7])
@pytest.mark.parametrize("label", [0, 1])
def test_a_forest_of_pure_leaves_is_exact_even_on_tied_votes(label, threshold):
    frame, merit = applicants()
    forest = ensemble.RandomForestClassifier(10, random_state=0)
    forest.fit(frame[NUMBERS], outcome(merit, 2))
    fresh = applicants(seed=1)[0][NUMBERS]
    scores = forest.predict_proba(fresh)[:, label]
    assert (scores == (threshold or 0.5)).any()

    goal = goal_of(forest, label, threshold)

    expected = forest.predict(fresh) == label if threshold is None else scores >= threshold
    for verdict in verdicts(goal, outputs_of(goal.form, fresh)):
        np.testing.assert_array_equal(verdict, expected)


@pytest.mark.parametrize("kind", [linear_model.RidgeClassifier, linear_model.LogisticRegression])
def test_a_scorecard_of_whole_points_is_exact_on_its_cut_off(kind):
    frame, merit = applicants()
    card = make_pipeline(OneHotEncoder(), kind())
    card.fit(frame[TEXTS], outcome(merit, 2))
    card[-1].coef_, card[-1].intercept_ = np.arange(10.0)[None, :], np.array([-7.0])
    assert (card.decision_function(frame[TEXTS]) == 0).any()
    for label in (0, 1):
        goal = goal_of(card, label)
        for verdict in verdicts(goal, outputs_of(goal.form, frame)):
            np.testing.assert_array_equal(verdict, card.predict(frame[TEXTS]) == label)


def test_a_subclass_or_a_patched_estimator_is_a_black_box():
    class Contrary(tree.DecisionTreeClassifier):
        def predict(self, rows):
            return 1 - super().predict(rows)

    frame, merit = applicants()
    frame, labels = frame[NUMBERS], outcome(merit, 2)
    contrary = Contrary().fit(frame, labels)
    patched = tree.DecisionTreeClassifier().fit(frame, labels)
    patched.predict = contrary.predict
    for source in (contrary, patched):
        assert isinstance(goal_of(source, 1), OpaqueGoal)
        predicted = import_model(source, loan_policy()).predict(frame).labels
        np.testing.assert_array_equal(predicted, 1 - labels)


def test_a_black_box_says_why_and_still_knows_its_columns():
    frame, merit = applicants(60)
    network = encoded(MLPClassifier((3,), max_iter=5)).fit(frame, outcome(merit, 2))
    model = import_model(network, loan_policy())
    assert goal_of(network, 1).why == "MLPClassifier has no compiled form"
    assert model.columns[3].categories == ("free", "own", "rent")
    np.testing.assert_array_equal(model.predict(frame).labels, network.predict(frame))


def test_a_threshold_on_a_softmax_of_three_labels_is_a_black_box():
    frame, merit = applicants(60)
    boosted = ensemble.GradientBoostingClassifier(**SMALL).fit(frame[NUMBERS], outcome(merit, 3))
    assert "threshold" in goal_of(boosted, 1, 0.6).why


def test_a_threshold_on_several_labels_of_a_forest_is_compiled():
    frame, merit = applicants()
    frame = frame[NUMBERS]
    forest = ensemble.RandomForestClassifier(**SMALL).fit(frame, outcome(merit, 3))
    goal = goal_of(forest, [0, 2], 0.6)
    expected = forest.predict_proba(frame)[:, [0, 2]].sum(axis=1) >= 0.6
    for verdict in verdicts(goal, outputs_of(goal.form, frame)):
        np.testing.assert_array_equal(verdict, expected)


def test_a_label_is_asked_for_where_rounded_probabilities_tie():
    model = linear_model.LogisticRegression().fit(pd.DataFrame({"debt": [-1.0, 1.0]}), [0, 1])
    model.intercept_[:] = 0
    rows = pd.DataFrame({"debt": [-1e-30, 0, 1e-30]})
    assert import_model(model, loan_policy()).predict(rows).labels.tolist() == [0, 0, 1]
