"""Every check, in the order in which they run."""

from collections.abc import Iterator
from typing import Any

from ifonly.authoring.arguments import check_time_limit, loaded_policy
from ifonly.authoring.checking.conflicts import (
    check_consistency,
    check_forbidden_demands,
    check_rival_demands,
)
from ifonly.authoring.checking.declarations import check_buckets, check_inputs, check_ontology
from ifonly.authoring.checking.findings import CheckReport, Finding
from ifonly.authoring.checking.idle_rules import IdleRules
from ifonly.authoring.checking.inspection import Inspection, written_rules
from ifonly.authoring.checking.reach import check_changes, check_values
from ifonly.authoring.checking.rows import DataRows
from ifonly.authoring.witnesses import scope_text
from ifonly.ir.diagnostics import PolicyError
from ifonly.lower.spans import find_spans
from ifonly.policy import Policy
from ifonly.reports.wording import counted, listed
from ifonly.search.proving import Prover

_SEVERITIES = ("error", "warning", "note")
_QUESTIONS_SHOWN = 3


def check(
    policy: Any, model: Any = None, *, reasoner: bool = False, time_limit: float | None = 60
) -> CheckReport:
    """Proves what is wrong with a policy, and counts the rows of its data that break each rule.

    `policy` is a loaded policy, or what `load_policy` takes. With a `model`, its inputs are checked
    too. `reasoner` has HermiT confirm an ontology. `time_limit` is the seconds for all the proofs;
    what they leave open is reported as `undecided`.
    """
    check_time_limit(time_limit)
    policy = loaded_policy(policy)
    findings: list[Finding] = []
    if model is not None:
        policy, findings = _for_model(policy, model)
    findings += map(Finding.of, policy.warnings)
    findings += check_buckets(policy)
    rows = None if policy.data is None else DataRows(policy)
    spans = find_spans([policy], rows.with_empty_cells if rows else ())
    prover = Prover(spans, time_limit)
    with prover.asking("all the questions that were left"):
        findings.extend(_prove(Inspection(policy, rows, prover)))
    findings += _undecided(prover.undecided)
    findings += rows.findings() if rows else ()
    if reasoner:
        from ifonly.authoring.reasoner import confirm_with_reasoner

        findings += map(Finding.of, confirm_with_reasoner(policy))
    findings.sort(key=_place)
    scope = scope_text(spans.values())
    return CheckReport(tuple(findings), len(policy.features), len(written_rules(policy)), scope)


def _for_model(policy: Policy, model: Any) -> tuple[Policy, list[Finding]]:
    from ifonly.models.importing import import_model

    inputs = import_model(model, policy).columns
    try:
        policy = policy.for_model(inputs)
    except PolicyError as error:
        return policy, list(map(Finding.of, error.diagnostics))
    return policy, list(check_inputs(policy, inputs))


def _prove(inspection: Inspection) -> Iterator[Finding]:
    # Where nothing is admissible, every other claim would be true and of no use.
    if contradictions := list(check_consistency(inspection)):
        yield from contradictions
        return
    yield from check_rival_demands(inspection)
    yield from check_forbidden_demands(inspection)
    yield from check_values(inspection)
    yield from check_changes(inspection)
    rules = IdleRules(inspection)
    yield from rules.check()
    yield from check_ontology(inspection.policy, rules.unbreakable)


def _undecided(questions: list[str]) -> Iterator[Finding]:
    if questions:
        more = len(questions) - _QUESTIONS_SHOWN
        shown = questions[:_QUESTIONS_SHOWN] + [counted(more, "other question")] * (more > 0)
        fix = "raise the time limit; products and ratios of numbers with fine grids take longest"
        message = f"time ran out on {listed(shown)}"
        yield Finding("undecided", message, fix, severity="warning", values=tuple(questions))


def _place(finding: Finding) -> tuple:
    place = (finding.file is None, finding.file or "", finding.line or 0)
    return _SEVERITIES.index(finding.severity), *place
