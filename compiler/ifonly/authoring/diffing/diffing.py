"""Comparing two policies."""

from dataclasses import replace
from typing import Any

from ifonly.authoring.arguments import check_time_limit, loaded_policy
from ifonly.authoring.checking.rows import DataRows
from ifonly.authoring.diffing.aligning import align, bound_like
from ifonly.authoring.diffing.comparing import Comparison
from ifonly.authoring.diffing.declared import feature_differences, listing_differences
from ifonly.authoring.diffing.differences import Disputed, PolicyDiff, Verdict
from ifonly.authoring.witnesses import scope_text
from ifonly.ir.diagnostics import Diagnostic, OptionError
from ifonly.lower.spans import find_spans
from ifonly.policy import Policy
from ifonly.search.proving import Prover


def diff(
    old: Any,
    new: Any,
    model: Any = None,
    rows: Any = None,
    *,
    target: Any = None,
    threshold: float | None = None,
    time_limit: float | None = 60,
    jobs: int = 1,
) -> PolicyDiff:
    """Says whether `new` is equivalent to `old`, stricter, looser or neither, with witnesses.

    Each is a loaded policy, or what `load_policy` takes. A `model` brings in the inputs that
    `others` covers. With `rows` too, a frame or frames, each row is explained under both policies.
    `time_limit` is the seconds for all the proofs.
    """
    check_time_limit(time_limit)
    old, new = loaded_policy(old), loaded_policy(new)
    if model is None:
        if rows is not None or target is not None or threshold is not None:
            message = "rows and a target are of no use without a model"
            raise OptionError(Diagnostic("bad-option", message, "give the model too"))
        return _compare(old, new, time_limit, has_inputs=False)

    from ifonly.authoring.diffing.recourse import compare_recourse
    from ifonly.explaining.explainer import Explainer

    first, second = (Explainer(model, each, target, threshold) for each in (old, new))
    # The rows come first, since their columns may bind more of an ontology.
    recourse = None if rows is None else compare_recourse(first, second, rows, jobs=jobs)
    found = _compare(first.policy, second.policy, time_limit, bool(first.model.columns))
    return replace(found, recourse=recourse)


def _compare(old: Policy, new: Policy, seconds: float | None, has_inputs: bool) -> PolicyDiff:
    old, new = bound_like(old, new), bound_like(new, old)
    first, second = align(old, new, has_inputs)
    empty = {
        x for each in (old, new) if each.data is not None for x in DataRows(each).with_empty_cells
    }
    spans = find_spans([first, second], empty)
    prover = Prover(spans, seconds)
    verdict: Verdict = "undecided"
    only_old: list[Disputed] = []
    only_new: list[Disputed] = []
    differences = [*listing_differences(old, new), *feature_differences(first, second)]
    with prover.asking("all the questions that were left"):
        both = Comparison(first, second, prover)
        only_old.extend(both.disputes(both.old, both.new))
        left_open = len(prover.undecided)
        only_new.extend(both.disputes(both.new, both.old))
        # One witness settles a direction, whatever else was left open in it.
        if (only_old or not left_open) and (only_new or len(prover.undecided) == left_open):
            verdict = _verdict(bool(only_old), bool(only_new))
        differences.extend(both.penalties())
        differences.extend(both.consequences(both.old, both.new))
        differences.extend(both.consequences(both.new, both.old))
    return PolicyDiff(
        verdict,
        tuple(only_old),
        tuple(only_new),
        tuple(differences),
        tuple(prover.undecided),
        scope_text(spans.values()),
    )


def _verdict(forbids_more: bool, admits_more: bool) -> Verdict:
    if forbids_more:
        return "neither" if admits_more else "stricter"
    return "looser" if admits_more else "equivalent"
