"""Fragments for notebooks: the pages' own markup, with styles that reach nothing else."""

from collections.abc import Sequence

from ifonly.explaining.results import Result
from ifonly.ir.rules import CheckedPolicy
from ifonly.reports.audits.findings import Findings
from ifonly.reports.story import tell
from ifonly.reports.templating import environment
from ifonly.reports.wording import Wording


def results_html(results: Sequence[Result], more: bool = False) -> str:
    stories = [tell(each, Wording(each.policy or CheckedPolicy(()))) for each in results]
    return _fragment(stories=stories, more=more, findings=None)


def audit_html(findings: Findings) -> str:
    return _fragment(findings=findings, wording=Wording(findings.policy))


def _fragment(**context: object) -> str:
    return environment().get_template("notebook.html").render(context)
