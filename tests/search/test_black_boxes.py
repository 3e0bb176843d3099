"""A model hidden behind a function gets the answers that it gets when compiled."""

import pytest

import ifonly
from tests.reference import comparing
from tests.reference.problems import TARGET, load, random_problem, seeds

FAMILIES = ["tree", "pipeline", "logistic"]


@pytest.fixture(scope="module", params=seeds(24))
def problem(request):
    return random_problem(500 + request.param, FAMILIES[request.param % len(FAMILIES)])


@pytest.fixture(scope="module")
def explainers(problem):
    policy, columns = load(problem.policy), list(problem.model.feature_names_in_)

    def hidden(frame):
        return problem.model.predict(frame[columns])

    return [ifonly.Explainer(each, policy, target=TARGET) for each in (problem.model, hidden)]


def advice(result):
    found = [
        (each.actions, each.consequences.keys(), each.ranges) for each in result.counterfactuals
    ]
    return result.status, result.complete, found, result.responsibility, result.blocked_by


@pytest.mark.parametrize(
    "options",
    [
        {"ranges": True, "responsibility": True},
        {"minimize": "distance", "blocked_by": False},
        {"find": "s", "blocked_by": False},
        {"stepwise": True, "max_size": 2},
        {"find": "all", "limit": 4, "blocked_by": False},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_black_box_gets_the_compiled_answer(problem, explainers, options):
    compiled, hidden = (
        each.explain(problem.row, time_limit=None, **options) for each in explainers
    )

    assert "black box" in explainers[1].route
    assert advice(hidden) == advice(compiled), str(problem)


def test_a_black_box_gets_the_best_answer(problem, explainers):
    result = explainers[1].explain(problem.row, time_limit=None, blocked_by=False)

    comparing.assert_best(problem, result)
