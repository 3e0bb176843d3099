"""The same rows explained by the knapsack, and by clingo alone."""

from dataclasses import replace
from unittest.mock import patch

from ifonly.search.knapsack.route import KnapsackRoute


def answer_of(result):
    """Without scores, whose last digit depends on the batch that the model is given."""
    found = [*result.counterfactuals, *filter(None, [result.if_waived])]
    listed = [replace(each, score=None) for each in found]
    return result.status, repr(listed), result.responsibility, result.blocked_by, result.complete


def by_clingo(explainer, rows, **options):
    with patch.object(KnapsackRoute, "finder", KnapsackRoute.fallback):
        return explainer.explain_batch(rows, time_limit=None, **options)


def by_knapsack(explainer, rows, **options):
    """Also how often clingo had to take over, so that the fallback cannot hide a fault."""

    spy = patch.object(KnapsackRoute, "fallback", autospec=True, side_effect=KnapsackRoute.fallback)
    with spy as fallback, patch("ifonly.search.knapsack.route._MOST_CELLS", 0):
        results = explainer.explain_batch(rows, time_limit=None, **options)
    return results, fallback.call_count


def assert_same_answers(explainer, rows, **options):
    """Returns the results, and the number of fallbacks."""
    results, fallbacks = by_knapsack(explainer, rows, **options)
    for result, other in zip(results, by_clingo(explainer, rows, **options), strict=True):
        assert answer_of(result) == answer_of(other), (options, result.original)
    return results, fallbacks
