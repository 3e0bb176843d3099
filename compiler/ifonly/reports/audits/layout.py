"""An audit's tables and their wording, shared by the text and the page."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ifonly.reports.audits.estimates import Estimate
from ifonly.reports.audits.findings import Findings, Group
from ifonly.reports.audits.tallies import Summary
from ifonly.reports.story import scope_of
from ifonly.reports.wording import Wording, counted, listed

_EDGES = re.compile(r":[-0-9., ]+$")
MOST_RANKED = 10
INTERVALS = (
    "Tables count only the rows that lack the target. Brackets hold 95% confidence intervals, "
    "which take those rows for a random sample."
)


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    estimate: Estimate
    note: str | None = None


@dataclass(frozen=True, slots=True)
class Ranking:
    title: str
    base: str  # whom the figures are about
    lines: list[Line]
    is_share: bool = True
    left_out: int = 0


@dataclass(frozen=True, slots=True)
class Comparison:
    """Outcomes side by side. Each line has a name, its summary, and maybe a gap."""

    title: str
    lines: list[tuple[str, Summary, Estimate | None]]
    reference: str | None = None


def percent(value: float | None) -> str:
    if value is None:
        return "n/a"
    # One person in 50,000 with no recourse must not vanish into 0.0% or 100.0%.
    if 0 < value < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def decimal(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}" if value < 1 else f"{value:,.2f}"


def points(value: float | None) -> str:
    return "n/a" if value is None else f"{100 * value:+.1f}"


def interval(estimate: Estimate, written: Callable[[float | None], str]) -> str:
    return "" if estimate.low is None else f"[{written(estimate.low)}, {written(estimate.high)}]"


def opening(findings: Findings) -> str:
    overall, options = findings.overall.all, findings.provenance.get("options") or {}
    target = options.get("target")
    target = listed(target, "or") if isinstance(target, list) else target
    if options.get("threshold") is not None:
        target = f"{target or 'another label'}, with a score of at least {options['threshold']}"
    unread = f", {findings.invalid:,} unreadable" if findings.invalid else ""
    scope = scope_of(options)
    return (
        f"{counted(findings.rows, 'row')}: {overall.refused:,} without the target"
        f"{'' if target is None else f' ({target})'}, {overall.already:,} with it already{unread}."
        + (f" Answers and proofs are about reaching it{scope}." if scope else "")
    )


def effort(summary: Summary) -> str | None:
    if not summary.answered.count:
        return None
    size, distance = (
        f"{decimal(each.value)} {interval(each, decimal)}".strip()
        for each in (summary.size, summary.distance)
    )
    unproved = summary.proved_best.of - (summary.proved_best.count or 0)
    proof = (
        f"{unproved:,} of them are not proved best, so the true figures may be lower."
        if unproved
        else "Every one is proved best."
    )
    return (
        f"On average the answers take {size} changes and a distance of {distance} "
        f"(median {decimal(summary.median_distance)}). {proof}"
    )


def by_standing(findings: Findings) -> Comparison | None:
    overall = findings.overall
    if not overall.breaking.refused:
        return None
    lines = [("obey every rule", overall.obeying), ("already break a rule", overall.breaking)]
    return Comparison("Rows as they stand", [(name, each, None) for name, each in lines])


def grouping_label(by: str, wording: Wording) -> str:
    """`sex+age:30,45` reads as "sex and age": the groups' own names show the bands."""
    return listed(wording.label(_EDGES.sub("", part)) for part in by.split("+"))


def by_group(by: str, groups: list[Group], wording: Wording) -> Iterator[Comparison]:
    title = f"By {grouping_label(by, wording)}"
    reference = next((group.reference for group in groups if group.reference), None)
    yield Comparison(title, [(group.name, group.all, group.gap) for group in groups], reference)
    if any(group.breaking.refused for group in groups):
        yield Comparison(
            f"{title}: only rows that obey every rule",
            [(group.name, group.obeying, None) for group in groups],
        )
        yield Comparison(
            f"{title}: only rows that already break a rule",
            [(group.name, group.breaking, None) for group in groups],
        )


def rankings(summary: Summary, wording: Wording, most: int = MOST_RANKED) -> list[Ranking]:
    def features(estimates: dict[str, Estimate]) -> list[Line]:
        return [Line(wording.label(name), each) for name, each in estimates.items()]

    def rules(estimates: dict[str, Estimate]) -> list[Line]:
        return [Line(name, each, wording.rule(name).because) for name, each in estimates.items()]

    sizes = [Line(counted(size, "change"), each) for size, each in summary.sizes.items()]
    no_rule = [
        Line("the model itself", summary.blocked_by_model, "no waiver of rules would help"),
        Line("not worked out", summary.blockers_unknown),
    ]
    blockers = rules(summary.blocked_by) + [line for line in no_rule if line.estimate.count]
    blockers.sort(key=lambda line: -(line.estimate.count or 0))
    answers = f"of {counted(summary.size.of, 'answer')}"
    impossible = f"of {summary.impossible.count:,} proved impossible"
    refused = f"{summary.refused:,} who lack the target"
    cut = summary.responsibility_cut_short
    scored = f"over {refused}" + (f"; a lower bound, as {cut:,} were cut short" if cut else "")
    tables = [
        ("Most used actions", answers, features(summary.actions), True),
        ("Changes needed", answers, sizes, True),
        ("What blocks most people", impossible, blockers, True),
        ("Rules already broken", f"of {refused}", rules(summary.breaks), True),
        ("Mean responsibility", scored, features(summary.responsibility), False),
    ]
    return [
        Ranking(title, base, lines[:most], is_share, max(len(lines) - most, 0))
        for title, base, lines, is_share in tables
        if lines
    ]
