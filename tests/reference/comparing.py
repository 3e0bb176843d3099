"""Assertions that an ifonly result is the brute force's answer."""

import pytest

from tests.reference import meaning, variants

# Distances are good to 0.0001, so two that are closer may be ranked either way.
TOLERANCE = 1e-4


def _filled(cells):
    return {name: None if cell != cell else cell for name, cell in cells.items()}


def assert_valid(problem, found, candidates=None):
    """The counterfactual is a true one, and truly described. Returns the brute force's own."""
    cells = _filled(found.record)
    matches = [
        each
        for each in (problem.answers.counterfactuals if candidates is None else candidates)
        if each.actions == set(found.actions)
        and cells.items() <= _filled(problem.policy.to_cells(each.record)).items()
    ]
    assert matches, f"not a counterfactual: {found}"
    match = matches[0]
    causes = meaning.causes(problem.policy, problem.old, match.record, match.actions)
    assert set(found.consequences) == set(causes)
    assert all(move.rule in causes[name] for name, move in found.consequences.items())
    assert found.distance == pytest.approx(float(match.distance), abs=TOLERANCE)
    if candidates is None:
        assert found.penalty == pytest.approx(float(match.penalty))
    return match


def assert_as_good(problem, found, best, minimize):
    match = assert_valid(problem, found)
    assert match.penalty == best.penalty, f"{best} is better"
    assert match.distance <= best.distance + TOLERANCE, f"{best} is better"
    if minimize == "size":
        assert match.size == best.size, f"{best} is better"


def assert_best(problem, result, minimize="size", max_size=None):
    answers = problem.answers
    assert result.status == answers.status(max_size), (result.message, answers.best())
    assert set(result.breaks) == meaning.breaks(problem.policy, problem.old)
    assert len(result.counterfactuals) == (result.status == "optimal")
    if result.status == "optimal":
        best = answers.best(minimize, max_size=max_size)
        assert_as_good(problem, result.best, best, minimize)
        assert max_size is None or result.best.size <= max_size
        assert result.size_at_least <= result.best.size


def assert_explanations(problem, result, expected, minimize="size"):
    """The best counterfactual of each expected action set, best first."""
    assert result.complete
    found = [frozenset(each.actions) for each in result.counterfactuals]
    assert sorted(map(sorted, found)) == sorted(map(sorted, expected))
    bests = [problem.answers.best(minimize, actions=actions) for actions in found]
    for counterfactual, best in zip(result.counterfactuals, bests, strict=True):
        assert_as_good(problem, counterfactual, best, minimize)
    for place, earlier in enumerate(bests):
        for later in bests[place + 1 :]:
            ranks = [
                each.cost(minimize)[: 2 if minimize == "size" else 1] for each in (earlier, later)
            ]
            assert (ranks[0], earlier.distance) <= (ranks[1], later.distance + TOLERANCE)


def assert_responsibility(problem, scores):
    for name, expected in problem.answers.responsibility.items():
        assert scores.get(name, 0) == pytest.approx(float(expected), abs=TOLERANCE), name


def assert_blocked_by(problem, result, max_size=None):
    smallest = problem.answers.smallest_waivers(max_size)
    assert result.blocked_by is not None
    assert frozenset(result.blocked_by) in (smallest or {frozenset()})
    if result.if_waived is not None:
        waived = set(result.blocked_by)
        admitted = [each for each in problem.answers.with_waivers if each.waivers <= waived]
        assert_valid(problem, result.if_waived, admitted)


def assert_wins_ties(problem, match, minimize):
    """Of those that cost exactly the same, it has the earliest features and the lowest values."""
    ties = [c for c in problem.answers.counterfactuals if c.cost(minimize) == match.cost(minimize)]
    winner = min(ties, key=lambda each: variants.rank(problem.policy, each, minimize))
    assert (match.actions, match.record) == (winner.actions, winner.record)
