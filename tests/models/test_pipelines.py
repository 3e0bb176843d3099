import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as pre
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import FeatureUnion, make_pipeline

from ifonly.ir.diagnostics import ModelError
from ifonly.models.forms import OpaqueGoal
from ifonly.models.importing import import_model
from ifonly.models.preprocessing.called import dense
from ifonly.models.preprocessing.elementwise import is_elementwise
from ifonly.models.targets import check_target
from tests.models.checking import (
    NUMBERS,
    POLICY,
    TEXTS,
    applicants,
    assert_compiled_faithfully,
    inputs_of,
    loan_policy,
    outcome,
    policy_from,
)

pytestmark = pytest.mark.filterwarnings("ignore")


class Capped(TransformerMixin, BaseEstimator):
    def fit(self, rows, labels=None):
        self.cap_ = np.median(rows)
        return self

    def transform(self, rows):
        if (np.asarray(rows) < 0).any():
            raise ValueError("negative")
        return np.minimum(rows, self.cap_)


def columns(*branches, **options):
    return make_column_transformer(*branches, **options)


def fitted(steps, estimator=None, holes=False):
    frame, merit = applicants(holes=holes)
    estimator = LogisticRegression(max_iter=5) if estimator is None else estimator
    return make_pipeline(steps, estimator).fit(frame, outcome(merit, 2)), frame


def goal_of(pipeline, policy=None):
    policy = policy or loan_policy()
    model = import_model(pipeline, policy)
    return model.goal(check_target(model, 1), policy)


ON_NUMBERS = [
    "passthrough",
    pre.StandardScaler(),
    pre.StandardScaler(with_std=False),
    pre.MinMaxScaler((-2, 3), clip=True),
    pre.MaxAbsScaler(),
    pre.RobustScaler(),
    pre.Binarizer(threshold=40),
    pre.KBinsDiscretizer(4),
    pre.KBinsDiscretizer(4, encode="ordinal"),
    pre.PowerTransformer(),
    pre.QuantileTransformer(n_quantiles=20),
    pre.SplineTransformer(n_knots=3),
    pre.FunctionTransformer(np.arcsinh),
    pre.FunctionTransformer(lambda cells: np.log(cells.clip(lower=0) + 1)),
    make_pipeline(pre.StandardScaler(), pre.FunctionTransformer(lambda cells: cells**2 / 3)),
    make_pipeline(pre.KBinsDiscretizer(3, encode="ordinal"), pre.OneHotEncoder()),
    FeatureUnion(
        [("a", pre.StandardScaler()), ("b", pre.KBinsDiscretizer(3))],
        transformer_weights={"a": 0.3},
    ),
    SelectKBest(k=2),
]
ON_TEXTS = [
    pre.OneHotEncoder(drop="first"),
    pre.OneHotEncoder(max_categories=3, handle_unknown="infrequent_if_exist"),
    pre.OrdinalEncoder(),
    pre.TargetEncoder(),
    make_pipeline(pre.OneHotEncoder(), pre.StandardScaler(with_mean=False)),
]
WITH_HOLES = [
    columns((SimpleImputer(strategy="median", add_indicator=True), NUMBERS)),
    columns((make_pipeline(pre.StandardScaler(), SimpleImputer()), NUMBERS)),
    columns((make_pipeline(SimpleImputer(), SimpleImputer(missing_values=0)), NUMBERS)),
    columns((MissingIndicator(), NUMBERS), (pre.OneHotEncoder(), TEXTS)),
    columns((pre.OrdinalEncoder(encoded_missing_value=-1), TEXTS)),
    columns((make_pipeline(SimpleImputer(strategy="constant"), pre.OneHotEncoder()), TEXTS)),
]
ON_ONE_COLUMN = [
    columns((Capped(), ["pay"]), (pre.PolynomialFeatures(3), ["age"])),
    columns((CountVectorizer(), "job"), ("passthrough", [0, 2])),
    columns(
        (
            make_pipeline(
                pre.FunctionTransformer(lambda rows: rows.map(str.upper)), pre.OneHotEncoder()
            ),
            ["job"],
        ),
        (pre.FunctionTransformer(lambda rows: rows[["pay"]] // 100), ["pay"]),
    ),
    ColumnTransformer(
        [("some", pre.StandardScaler(), slice("age", "debt")), ("none", "passthrough", [])]
    ),
]


@pytest.mark.parametrize(
    ("steps", "holes"),
    [(columns((step, NUMBERS)), False) for step in ON_NUMBERS]
    + [(columns((step, TEXTS)), False) for step in ON_TEXTS]
    + [(steps, False) for steps in ON_ONE_COLUMN]
    + [(steps, True) for steps in WITH_HOLES],
)
def test_inputs_are_bit_for_bit_what_the_pipeline_computes(steps, holes):
    pipeline, frame = fitted(steps, holes=holes)
    frame = pd.concat([frame, applicants(seed=1, holes=holes)[0]])
    expected = pipeline[0].transform(frame)

    inputs = inputs_of(goal_of(pipeline).form, frame)

    np.testing.assert_array_equal(inputs, dense(expected))


@pytest.mark.parametrize("dtype", ["float32", "int16"])
@pytest.mark.parametrize(
    "step",
    [
        *ON_NUMBERS[:9],
        SimpleImputer(missing_values=0),
        SimpleImputer(missing_values=0, strategy="most_frequent"),
        pre.OneHotEncoder(handle_unknown="ignore", max_categories=9),
    ],
)
def test_the_type_of_the_training_data_is_followed(step, dtype):
    frame, merit = applicants(100)
    pipeline = make_pipeline(columns((step, NUMBERS)), LogisticRegression(max_iter=2))
    pipeline.fit(frame[NUMBERS].astype(dtype), outcome(merit, 2))
    expected = dense(pipeline[0].transform(frame))
    np.testing.assert_array_equal(inputs_of(goal_of(pipeline).form, frame), expected)


@pytest.mark.parametrize(
    "cells",
    [[1, 2, 3], [0.5, 2.0, np.nan], [True, False], ["a", None], ["a", np.nan], ["1", "2"]],
    ids=str,
)
def test_categories_of_any_type_are_encoded_as_in_training(cells):
    column = np.resize(np.array(cells, dtype=object), 12)
    frame = pd.DataFrame({"code": pd.Series(column, dtype=object), "home": "own"})
    frame = frame if None in cells else frame.infer_objects()
    pipeline = make_pipeline(pre.OneHotEncoder(), LogisticRegression())
    pipeline.fit(frame, frame.code == cells[0])
    # Records spell every missing cell as NaN.
    records = frame.assign(code=[np.nan if cell is None else cell for cell in column])
    assert_compiled_faithfully(pipeline, records, library_labels=lambda _: pipeline.predict(frame))


@pytest.mark.parametrize("container", ["default", "pandas"])
def test_a_forest_behind_a_whole_pipeline_agrees_around_every_threshold(container):
    numbers = make_pipeline(
        SimpleImputer(), pre.FunctionTransformer(np.arcsinh), pre.StandardScaler()
    )
    steps = columns((numbers, NUMBERS), (pre.OneHotEncoder(sparse_output=False), TEXTS))
    forest = RandomForestClassifier(5, max_depth=4, random_state=0)
    assert_compiled_faithfully(*fitted(steps.set_output(transform=container), forest, holes=True))


@pytest.mark.parametrize(
    ("steps", "column", "cells"),
    [
        (columns((pre.OneHotEncoder(), TEXTS)), "job", ["cook", "juggler", np.nan]),
        (columns((pre.FunctionTransformer(np.log), ["age", "pay"])), "pay", [1.0, 0.0, -1.0]),
        (columns((pre.PowerTransformer("box-cox"), ["age", "pay"])), "pay", [1.0, 0.0, np.nan]),
        (columns((Capped(), ["pay"])), "pay", [1.0, -1.0, -2.0]),
        (columns((pre.StandardScaler(), NUMBERS)), "pay", [1.0, np.nan, "much"]),
    ],
)
def test_cells_on_which_the_pipeline_fails_are_marked(steps, column, cells):
    pipeline, frame = fitted(steps)
    inputs = goal_of(pipeline).form.inputs.transform(column, np.array(cells, dtype=object))
    assert np.isnan(inputs).any(axis=1).tolist() == [False, True, True]
    for cell in cells[1:]:
        with pytest.raises(ModelError, match="model-failed"):
            import_model(pipeline, loan_policy()).predict(frame[:1].assign(**{column: cell}))


@pytest.mark.parametrize(
    ("step", "names", "reason"),
    [
        (PCA(2), NUMBERS, "PCA step may combine columns"),
        (pre.Normalizer(), NUMBERS, "Normalizer step may combine"),
        (pre.PolynomialFeatures(), NUMBERS, "PolynomialFeatures step may combine"),
        (Capped(), ["age", "pay"], "Capped step may combine"),
        (
            pre.FunctionTransformer(lambda rows: rows.assign(pay=rows.pay / rows.age)),
            NUMBERS,
            "combine",
        ),
        (pre.FunctionTransformer(lambda rows: rows - rows.mean()), ["pay"], "other rows"),
        (
            make_pipeline(pre.OrdinalEncoder(dtype=np.float32), pre.StandardScaler()),
            TEXTS,
            "64 bits",
        ),
    ],
)
def test_a_step_that_may_not_be_column_wise_makes_a_black_box(step, names, reason):
    goal = goal_of(fitted(columns((step, names)))[0])
    assert isinstance(goal, OpaqueGoal) and reason in goal.why


def test_a_function_that_tracing_would_misjudge_is_caught_on_trial_records():
    def swap_frames(cells):
        return cells.iloc[:, ::-1] if type(cells) is pd.DataFrame else cells

    assert (
        "alone" in goal_of(fitted(columns((pre.FunctionTransformer(swap_frames), NUMBERS)))[0]).why
    )


def test_bins_of_32_bits_agree_around_every_edge():
    steps = columns((pre.KBinsDiscretizer(9, encode="ordinal", dtype=np.float32), NUMBERS))
    assert_compiled_faithfully(
        *fitted(steps, RandomForestClassifier(3, max_depth=4, random_state=0))
    )


def swallows_the_refusal(cells):
    try:
        return cells[:, ::-1]
    except TypeError:
        return cells


@pytest.mark.parametrize(
    "function",
    [
        lambda cells: cells[:, ::-1],
        lambda cells: cells * np.array([1, 2]),
        lambda cells: cells @ cells,
        lambda cells: cells / cells.sum(axis=1),
        lambda cells: np.cumsum(cells, axis=1),
        lambda cells: np.add.accumulate(cells, axis=1),
        lambda cells: cells.fillna({"age": 1}),
        lambda cells: cells.iloc[:, ::-1] if isinstance(cells, pd.DataFrame) else cells,
        lambda cells: cells.iloc[:, ::-1] if hasattr(cells, "iloc") else cells,
        swallows_the_refusal,
    ],
)
def test_no_function_that_can_tell_columns_apart_passes_as_elementwise(function):
    assert not is_elementwise(function)


def test_a_dropped_column_is_an_input_only_if_the_policy_lists_it():
    frame, merit = applicants()
    pipeline = make_pipeline(columns((pre.StandardScaler(), NUMBERS)), LogisticRegression())
    pipeline.fit(frame.assign(serial=range(len(frame))), outcome(merit, 2))
    model = assert_compiled_faithfully(pipeline, frame)
    assert [column.name for column in model.columns] == list(frame.columns)
    assert not len(goal_of(pipeline).form.inputs.indices("job"))


def test_narrow_and_nullable_columns_are_predicted_as_their_values():
    pipeline, frame = fitted(
        columns((pre.StandardScaler(), ["age"]), (pre.OneHotEncoder(), TEXTS)), holes=True
    )
    retyped = frame.astype({"age": "float32", "job": "string", "home": "category"})
    prediction = import_model(pipeline, loan_policy()).predict(retyped)
    np.testing.assert_array_equal(prediction.probabilities, pipeline.predict_proba(frame))


def test_a_model_without_names_takes_the_order_of_the_policy():
    frame, merit = applicants()
    steps = columns((pre.StandardScaler(), [0, 1, 2]), (pre.OneHotEncoder(), [3, 4]))
    pipeline = make_pipeline(steps, LogisticRegression()).fit(frame.to_numpy(), outcome(merit, 2))
    assert_compiled_faithfully(
        pipeline, frame, library_labels=lambda rows: pipeline.predict(rows.to_numpy())
    )


def test_a_model_without_names_takes_the_order_of_the_data_for_a_partial_policy():
    frame, merit = applicants()
    model = LogisticRegression().fit(frame[NUMBERS].to_numpy(), outcome(merit, 2))
    policy = policy_from("others: never\nfeatures: {debt: {}}", frame[NUMBERS])
    assert [column.name for column in import_model(model, policy).columns] == NUMBERS


@pytest.mark.parametrize(
    ("width", "problem"), [(2, "fitted on 2 columns"), (5, "different orders")]
)
def test_the_order_of_unnamed_columns_is_never_guessed(width, problem):
    model = LogisticRegression().fit(np.eye(2, width), [0, 1])
    with pytest.raises(ModelError, match=problem):
        import_model(model, policy_from(POLICY, applicants()[0].iloc[:, ::-1]))
