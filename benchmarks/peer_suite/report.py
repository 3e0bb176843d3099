"""Scores as Markdown tables and a chart."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from peer_suite.scoring import Score, check_agreement, comparable

NAMES = {"ifonly": "ifonly", "treecf": "treecf", "ocean": "OCEAN", "dice": "DiCE"}
_COLOURS = {"ifonly": "#0072b2", "ifonly, full policy": "#56b4e9", "treecf": "#d55e00"}


def summary(scores: list[Score]) -> str:
    """ifonly beside each peer, and beside itself under a full policy."""
    parts = []
    for tool in ("treecf", "ocean", "dice"):
        pairs = [(comparable(each, scores), each) for each in scores if each["tool"] == tool]
        parts += _comparison(f"Against {NAMES[tool]}", "ifonly", NAMES[tool], pairs)
    full = (each for each in scores if each["policy"] == "full")
    pairs = [(comparable(each | {"policy": "frozen"}, scores), each) for each in full]
    parts += _comparison("A full policy against frozen features", "frozen", "full", pairs)
    compared, faults = check_agreement(scores)
    verdict = f"{len(faults)} disagreements in {compared} rows that ifonly and a peer both proved."
    parts += ["### Agreement", verdict, "\n".join(f"- {each}" for each in faults)]
    if busy := sum(each["share_of_core"] < 0.9 and each["proved"] < 1 for each in scores):
        parts.append(f"{busy} runs with unproved rows had less than 90% of the core.")
    return "\n\n".join(filter(None, parts)) + "\n"


def details(scores: list[Score]) -> str:
    """Every measure of every run."""
    times = {"total_ms": "total ms", "median_ms": "median ms", "p95_ms": "p95 ms", "peak_mb": "MB"}
    shares = ("proved", "found", "valid", "admissible", "on_grid", "obeys_full_policy")
    header = ["workload", "order", "tool", "policy", "seed", "rows", *times.values()]
    header += ["size", "distance"]
    rows = [
        [each["workload"], each["order"], f"{NAMES[each['tool']]} {each['setting']}".strip()]
        + [
            each["policy"],
            str(each["seed"]),
            str(each["rows"]),
            *(_number(each[key]) for key in times),
        ]
        + [_spelt(each["size"], ".2f"), _spelt(each["distance"], ".3f")]
        + [_spelt(each[key], ".0%") for key in shares]
        for each in sorted(scores, key=lambda each: (each["workload"], each["order"] != "size"))
    ]
    return _table([*header, *(each.replace("_", " ") for each in shares)], rows) + "\n"


def draw_chart(scores: list[Score], path: Path) -> None:
    """Total times beside treecf's, as dots on a log scale."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    peers = [each for each in scores if each["tool"] == "treecf" and comparable(each, scores)]
    orders = list(dict.fromkeys(each["order"] for each in peers))
    if not orders:
        return
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    panels = figure.subplots(1, len(orders), sharex=True, sharey=True, squeeze=False)[0]
    for order, panel in zip(orders, panels, strict=True):
        theirs = [each for each in peers if each["order"] == order]
        ours = [comparable(each, scores) for each in theirs]
        full = [comparable(each | {"policy": "full"}, scores) for each in theirs]
        for (label, colour), marker, runs in zip(
            _COLOURS.items(), "oxs", (ours, full, theirs), strict=True
        ):
            runs = list(filter(None, runs))
            seconds = [each["total_ms"] / 1000 for each in runs]
            names = [each["workload"] for each in runs]
            panel.scatter(seconds, names, color=colour, marker=marker, label=label, zorder=2)
        panel.set(xscale="log", title=f'minimize="{order}"')
        panel.set_xlabel(f"CPU seconds for {theirs[0]['rows']} rows, set-up included")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.grid(color="0.9")
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "peers"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def _comparison(
    title: str, base: str, other: str, pairs: list[tuple[Score | None, Score]]
) -> Iterator[str]:
    matched = [(ours, theirs) for ours, theirs in pairs if ours]
    if not matched:
        return
    ratios = [theirs["total_ms"] / ours["total_ms"] for ours, theirs in matched]
    share = "found" if other == "DiCE" else "proved"
    rows = [
        [ours["workload"], ours["order"], str(ours["rows"])]
        + [f"{_number(each['total_ms'])} ({each[share]:.0%})" for each in (ours, theirs)]
        + [f"{_number(ratio)}x"]
        for (ours, theirs), ratio in zip(matched, ratios, strict=True)
    ]
    header = ["workload", "order", "rows", *(f"{each}, ms ({share})" for each in (base, other))]
    yield f"### {title}"
    yield _table([*header, "ratio"], rows)
    mean, least, most = map(_number, (geometric_mean(ratios), min(ratios), max(ratios)))
    yield f"Geometric mean {mean}x, from {least}x to {most}x."


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _number(value: float | None) -> str:
    return _spelt(value, ".1f" if value is None or value < 10 else ",.0f")


def _spelt(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)
