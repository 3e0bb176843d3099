"""The explainer beside a brute force, on random policies, models and rows.

IFONLY_SEEDS=2000 runs more problems, and IFONLY_SEEDS=117:118 runs one. A failure prints its
policy and row.
"""

from random import Random

import pytest

import ifonly
from tests.reference import comparing
from tests.reference.families import FAMILIES
from tests.reference.problems import TARGET, load, random_problem, random_row, seeds

NAMES = list(FAMILIES)
CASES = {f"{seed}-{NAMES[seed % len(NAMES)]}": seed for seed in seeds(35)}


@pytest.fixture(scope="module", params=CASES)
def problem(request):
    return random_problem(CASES[request.param], request.param.partition("-")[2])


@pytest.fixture(scope="module")
def explainer(problem):
    return ifonly.Explainer(problem.model, load(problem.policy), target=TARGET)


@pytest.fixture(autouse=True)
def show(problem):
    print(problem)


@pytest.mark.parametrize("minimize", ["size", "distance"])
def test_the_best_counterfactual_is_found(problem, explainer, minimize):
    result = explainer.explain(problem.row, minimize=minimize, blocked_by=False)

    comparing.assert_best(problem, result, minimize)


@pytest.mark.parametrize(("find", "minimize"), [("c", "size"), ("s", "size"), ("s", "distance")])
def test_every_explanation_is_found(problem, explainer, find, minimize):
    answers = problem.answers
    expected = answers.c_explanations if find == "c" else answers.s_explanations

    result = explainer.explain(problem.row, find=find, minimize=minimize, blocked_by=False)

    assert result.status == answers.status()
    comparing.assert_explanations(
        problem, result, () if result.status == "already" else expected, minimize
    )


def test_responsibility_is_exact(problem, explainer):
    scores = explainer.responsibility(problem.row)

    if problem.answers.status() == "already":
        assert not any((scores or {}).values())
    else:
        comparing.assert_responsibility(problem, scores)


@pytest.mark.parametrize("max_size", [None, 1])
def test_what_blocks_a_row_is_a_smallest_set_of_waivers(problem, explainer, max_size):
    result = explainer.explain(problem.row, max_size=max_size)

    comparing.assert_best(problem, result, max_size=max_size)
    if result.status == "impossible":
        comparing.assert_blocked_by(problem, result, max_size)
    else:
        assert result.blocked_by is None


def test_other_rows_are_answered_by_the_same_explainer(problem, explainer):
    random = Random(0)
    others = [problem.for_row(random_row(random, problem.policy)) for _ in range(2)]
    # A table knows only the records that its own row can reach.
    problems = [problem] * 2 if problem.family.is_table else others
    frame = problem.policy.to_frame([each.old for each in problems])

    results = explainer.explain_many(frame, blocked_by=False)

    for each, result in zip(problems, results, strict=True):
        print(each.row)
        comparing.assert_best(each, result)
