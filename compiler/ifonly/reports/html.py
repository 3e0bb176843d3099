"""Self-contained pages: no network, and nothing beside the one file."""

import json
from collections.abc import Iterable
from typing import IO, Any

from ifonly.explaining.results import Result
from ifonly.ir.rules import CheckedPolicy
from ifonly.reports.audits.findings import Findings
from ifonly.reports.row_table import RowTable
from ifonly.reports.story import BADGES, Story
from ifonly.reports.templating import environment
from ifonly.reports.wording import Wording

MOST_CARDS = 20  # more results than this are listed in a table, whose lines open


def write_explanations(
    results: Iterable[Result], policy: CheckedPolicy, file: IO[str], route: str | None = None
) -> None:
    """Writes a page of results to a file that is open for UTF-8 text."""
    table = RowTable(policy)
    stories: list[Story] = []
    provenance: dict[str, Any] = {}
    for result in results:
        provenance = provenance or result.provenance
        story = table.add(result)
        if len(stories) <= MOST_CARDS:
            stories.append(story)
    _write(
        "explanations.html",
        file,
        stories=stories if len(stories) <= MOST_CARDS else None,
        table=table,
        provenance=_provenance(provenance, route),
    )


def write_audit(findings: Findings, table: RowTable | None, file: IO[str]) -> None:
    _write(
        "audit.html",
        file,
        findings=findings,
        wording=Wording(findings.policy),
        table=table,
        provenance=_provenance(findings.provenance, findings.route),
    )


def _write(template: str, file: IO[str], **context: Any) -> None:
    for piece in environment().get_template(template).generate(context, badges=BADGES):
        file.write(piece)


def _provenance(provenance: dict[str, Any], route: str | None) -> dict[str, str]:
    facts = {
        "ifonly": provenance.get("version"),
        "policy": provenance.get("policy"),
        "model": provenance.get("model"),
        "search": route,
        **provenance.get("options", {}),
    }
    return {
        name.replace("_", " "): fact if isinstance(fact, str) else json.dumps(fact, default=str)
        for name, fact in facts.items()
        if fact is not None and fact is not False and fact not in ([], ())
    }
