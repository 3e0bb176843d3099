"""The examples give the answers that the paper, or a count by hand, gives."""

import pandas as pd
import pytest

import ifonly


@pytest.fixture
def example(examples):
    def load(name, model, policy="policy.yaml", rows="rows.csv", **options):
        folder = examples / name
        policy = ifonly.load_policy(folder / policy)
        explainer = ifonly.Explainer(ifonly.load_model(str(folder / model)), policy, **options)
        return explainer, pd.read_csv(folder / rows)

    return load


def action_sets(result):
    return sorted(sorted(each.actions) for each in result.counterfactuals)


def moves(changes):
    return {name: (move.old, move.new) for name, move in changes.items()}


def test_table_1_has_the_papers_answers(example):
    explainer, rows = example("table1", "classifier.csv")

    every = explainer.explain(rows, find="all").counterfactuals

    assert sorted(tuple(each.record.values()) for each in every) == [
        (0, 0, 0),
        (0, 0, 1),
        (1, 0, 1),
    ]
    assert action_sets(explainer.explain(rows, find="c")) == [["F2"]]
    assert action_sets(explainer.explain(rows, find="s")) == [["F2"]]
    assert explainer.responsibility(rows) == {"F1": 0, "F2": 1, "F3": 0}


@pytest.mark.parametrize(
    ("policy", "count", "explanations", "scores"),
    [
        ("policy.yaml", 4, [["humidity"], ["outlook", "wind"]], [0.5, 1, 0.5]),
        ("no-storms.yaml", 2, [["humidity"]], [0, 1, 0]),
    ],
)
def test_a_rule_removes_an_explanation_of_tennis(example, policy, count, explanations, scores):
    explainer, rows = example("tennis", "classifier.yaml", policy)

    assert len(explainer.explain(rows, find="all").counterfactuals) == count
    assert action_sets(explainer.explain(rows, find="s")) == explanations
    assert explainer.responsibility(rows) == dict(zip(rows, scores, strict=True))


def test_hiring_follows_the_papers_two_rules(example):
    explainer, rows = example("hiring", "classifier.yaml", target="hired")

    man, woman, senior, hired, unfit_woman = explainer.explain_many(rows)

    assert moves(man.best.actions) == {"weight": (95, 101)}
    assert man.best.consequences["fit"].rule == "strong-men-qualify"
    assert moves(woman.best.actions) == {"weight": (110, 130)}
    assert senior.status == "impossible"
    assert senior.blocked_by in (["seniors-cannot-lift"], ["change(age)"])
    assert hired.status == "already"
    assert moves(unfit_woman.best.actions) == {"fit": (False, True), "weight": (120, 130)}


def test_the_refused_woman_would_be_hired_as_a_man(example):
    explainer, rows = example("hiring", "classifier.yaml", target="hired")

    result = explainer.explain(rows.iloc[1], rules=["not changed(weight)"], reasons=True)

    assert result.status == "impossible"
    assert {each["feature"]: each["score"] for each in result.reasons}["gender"] == 1


def test_the_two_hiring_models_are_one_rule(example, examples):
    explainer, _ = example("hiring", "classifier.yaml")
    function = ifonly.load_model(str(examples / "hiring" / "model.py:model"))
    grid = {"fit": [False, True], "gender": ["F", "M"], "weight": [100, 129, 130], "age": [30]}
    rows = pd.MultiIndex.from_product(grid.values(), names=list(grid)).to_frame(index=False)

    assert list(explainer.model.predict(rows).labels) == list(function(rows))


def test_moving_to_another_bucket_is_one_change(example):
    explainer, rows = example("buckets", "model.py:model", target="approved")
    row = rows.iloc[0].to_dict()

    every = explainer.explain(row, find="all").counterfactuals

    assert [(each.size, *each.record.values()) for each in every] == [
        (1, 0, 0, 0, 1, 0, 1),
        (1, 0, 0, 0, 0, 1, 1),
    ]
    assert explainer.explain(rows.iloc[1]).blocked_by == ["change(late_payments)"]
    assert explainer.explain(row | {"ere_4": 1}).status == "invalid"
    assert explainer.explain(row | {"ere_2": 0}).status == "invalid"


def test_the_first_loan_applicant_has_to_wait_two_years(example):
    explainer, rows = example("loan", "model.py:model", rows="applicants.csv", target="approved")

    results = list(explainer.explain_many(rows[:20]))

    assert moves(results[0].best.actions) == {"years_in_job": (1, 3)}
    assert moves(results[0].best.consequences) == {"age": (43, 45)}
    assert {each.status for each in results} == {"already", "optimal"}
    assert not any(each.breaks for each in results)
