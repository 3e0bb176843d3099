"""The same rows explained by the knapsack, and by clingo alone."""

from unittest.mock import patch

from ifonly.search.knapsack.packing import Packing, Unsettled
from ifonly.search.knapsack.route import KnapsackRoute


def answer_of(result):
    """Without scores, whose last digit depends on the batch that the model is given."""
    listed = [each | {"score": None} for each in result.to_dict()["counterfactuals"]]
    return result.status, listed, result.responsibility, result.complete


def by_clingo(explainer, rows, **options):
    with patch.object(Packing, "best", side_effect=Unsettled):
        return explainer.explain_batch(rows, blocked_by=False, time_limit=None, **options)


def by_knapsack(explainer, rows, **options):
    """Also how often clingo had to take over, so that the fallback cannot hide a fault."""

    with patch.object(
        KnapsackRoute, "fallback", autospec=True, side_effect=KnapsackRoute.fallback
    ) as fallback:
        results = explainer.explain_batch(rows, blocked_by=False, time_limit=None, **options)
    return results, fallback.call_count


def assert_same_answers(explainer, rows, **options):
    """Returns the results, and the number of fallbacks."""
    results, fallbacks = by_knapsack(explainer, rows, **options)
    for result, other in zip(results, by_clingo(explainer, rows, **options), strict=True):
        assert answer_of(result) == answer_of(other), (options, result.original)
    return results, fallbacks
