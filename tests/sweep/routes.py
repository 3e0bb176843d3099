"""The same rows explained by the sweep alone, and by clingo alone."""

from unittest.mock import patch

from ifonly.lower.layout import Layout
from ifonly.search.sweep.proposing import Sweep
from ifonly.search.sweep.route import SweepRoute


def is_swept(explainer):
    goal = explainer.model.goal(explainer.target, explainer.policy)
    return Sweep.of(Layout(explainer.policy, goal, explainer.codec)) is not None


def by_clingo(explainer, rows, **options):
    with patch.object(SweepRoute, "propose", return_value=None):
        return explainer.explain_batch(rows, blocked_by=False, time_limit=None, **options)


def by_sweep(explainer, rows, **options):
    """Fails if the whole program is needed, so that the fallback cannot hide a fault."""
    with patch.object(SweepRoute, "finder", side_effect=AssertionError("fell back on clingo")):
        return explainer.explain_batch(rows, blocked_by=False, time_limit=None, **options)


def assert_same_answers(explainer, rows, **options):
    expected, results = by_clingo(explainer, rows, **options), by_sweep(explainer, rows, **options)
    for result, other in zip(results, expected, strict=True):
        assert result.status in ("optimal", "impossible", "already")
        assert (result.status, result.to_dict()["counterfactuals"]) == (
            other.status,
            other.to_dict()["counterfactuals"],
        ), result.original
    return results
