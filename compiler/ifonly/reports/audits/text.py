"""An audit as plain text."""

from collections.abc import Callable, Iterator

from ifonly.reports.audits import layout
from ifonly.reports.audits.estimates import Estimate
from ifonly.reports.audits.findings import Findings
from ifonly.reports.audits.layout import Comparison, Ranking, decimal, percent, points
from ifonly.reports.text import aligned, indented, safe_lines
from ifonly.reports.wording import Wording

_RANKED_IN_A_GROUP = 3


def audit_text(findings: Findings) -> str:
    return "\n\n".join(safe_lines(section) for section in _sections(findings) if section)


def _sections(findings: Findings) -> Iterator[list[str]]:
    overall, wording = findings.overall.all, Wording(findings.policy)
    yield [layout.opening(findings), *indented(findings.problems)]
    if not overall.refused:
        return
    outcomes = [
        layout.Line("have an answer", overall.answered),
        layout.Line("proved impossible", overall.impossible),
        layout.Line("undecided", overall.undecided),
    ]
    yield _ranking(Ranking("Recourse", f"of {overall.refused:,} who lack the target", outcomes))
    yield list(filter(None, [layout.effort(overall)]))
    if standing := layout.by_standing(findings):
        yield _comparison(standing)
    yield from map(_ranking, layout.rankings(overall, wording))
    for by, groups in findings.groups.items():
        yield from map(_comparison, layout.by_group(by, list(groups.values()), wording))
        for name, group in groups.items():
            tables = layout.rankings(group.all, wording, _RANKED_IN_A_GROUP)
            lines = [line for table in tables for line in _ranking(table)]
            yield lines and [f"{layout.grouping_label(by, wording)}: {name}", *indented(lines)]
    yield [layout.INTERVALS, *([findings.route] if findings.route else [])]


def _with_interval(estimate: Estimate, written: Callable[[float | None], str]) -> str:
    return f"{written(estimate.value)} {layout.interval(estimate, written)}".strip()


def _ranking(ranking: Ranking) -> list[str]:
    written = percent if ranking.is_share else decimal
    table = aligned(
        [
            (
                line.label,
                f"{line.estimate.count:,}" if ranking.is_share else "",
                written(line.estimate.value),
                layout.interval(line.estimate, written),
            )
            for line in ranking.lines
        ]
    )
    noted = [f"{text}  {line.note or ''}" for text, line in zip(table, ranking.lines, strict=True)]
    more = [f"and {ranking.left_out:,} more"] if ranking.left_out else []
    return [f"{ranking.title}, {ranking.base}", *indented([*noted, *more])]


def _comparison(comparison: Comparison) -> list[str]:
    """Two tables, as one would not fit a terminal."""
    shares = [["", "rows", "have an answer", "proved impossible", "undecided"]]
    efforts = [["", "changes", "distance"]]
    if comparison.reference:
        efforts[0].append(f"answers, less {comparison.reference} (points)")
    for name, summary, gap in comparison.lines:
        outcomes = (summary.answered, summary.impossible, summary.undecided)
        shares.append(
            [name, f"{summary.refused:,}", *(_with_interval(x, percent) for x in outcomes)]
        )
        means = [_with_interval(each, decimal) for each in (summary.size, summary.distance)]
        gaps = [_with_interval(gap, points) if gap else ""] if comparison.reference else []
        efforts.append([name, *means, *gaps])
    return [comparison.title, *indented([*aligned(shares), *aligned(efforts)])]
