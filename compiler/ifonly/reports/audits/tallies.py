"""Counting results as they stream by, in memory that does not grow with their number."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, Self

from ifonly.explaining.results import Result
from ifonly.reports.audits.estimates import Estimate, mean, median, share

_UNIT = 10**9


@dataclass(frozen=True, slots=True)
class Summary:
    """The figures for some rows. `refused` counts those that lack the target."""

    already: int
    refused: int
    answered: Estimate  # these four are shares of the refused
    impossible: Estimate
    undecided: Estimate
    broke_a_rule: Estimate
    proved_best: Estimate  # this and the next five are about the answered
    size: Estimate
    sizes: dict[int, Estimate]
    distance: Estimate
    median_distance: float | None  # to three significant digits
    actions: dict[str, Estimate]
    blocked_by: dict[str, Estimate]  # these three are shares of the impossible
    blocked_by_model: Estimate
    blockers_unknown: Estimate
    breaks: dict[str, Estimate]  # of the refused
    responsibility: dict[str, Estimate]  # means over the refused rows that were scored
    responsibility_cut_short: int  # rows whose scores are only lower bounds


class Tally:
    """Whole-number sums, by topic and item. Tallies of separate rows add up."""

    def __init__(self) -> None:
        self._sums: defaultdict[str, Counter[Any]] = defaultdict(Counter)

    def add(self, result: Result) -> None:
        sums = self._sums
        sums["status"][result.status] += 1
        if result.status == "already":
            return
        sums["rows"]["breaking"] += bool(result.breaks)
        sums["breaks"].update(result.breaks)
        if best := result.best:
            sums["sizes"][best.size] += 1
            sums["actions"].update(best.actions.keys())
            sums["distances"][float(f"{best.distance:.3g}")] += 1
            self._measure("distance", None, best.distance)
        if result.status == "impossible":
            sums["blocked_by"].update(result.blocked_by or ())
            sums["rows"]["model"] += result.blocked_by == []
            sums["rows"]["unknown"] += result.blocked_by is None
        if result.responsibility is not None:
            sums["rows"]["scored"] += 1
            sums["rows"]["cut short"] += not result.complete
            for feature, score in result.responsibility.items():
                if score:
                    self._measure("responsibility", feature, score)

    def _measure(self, topic: str, item: str | None, value: float) -> None:
        units = round(value * _UNIT)
        self._sums[topic][item] += units
        self._sums[f"{topic} squared"][item] += units**2

    def __add__(self, other: Self) -> "Tally":
        both = Tally()
        for tally in (self, other):
            for topic, counts in tally._sums.items():
                both._sums[topic].update(counts)
        return both

    def summary(self) -> Summary:
        sums = self._sums
        status, rows, sizes = sums["status"], sums["rows"], sums["sizes"]
        refused = status.total() - status["already"]
        answered, impossible = status["optimal"] + status["feasible"], status["impossible"]
        scores = {
            feature: self._mean("responsibility", feature, rows["scored"], most=1.0)
            for feature in sums["responsibility"]
        }
        return Summary(
            already=status["already"],
            refused=refused,
            answered=share(answered, refused),
            impossible=share(impossible, refused),
            undecided=share(status["unknown"], refused),
            broke_a_rule=share(rows["breaking"], refused),
            proved_best=share(status["optimal"], answered),
            size=mean(
                answered,
                sum(size * count for size, count in sizes.items()),
                sum(size**2 * count for size, count in sizes.items()),
            ),
            sizes={size: share(sizes[size], answered) for size in sorted(sizes)},
            distance=self._mean("distance", None, answered),
            median_distance=median(sums["distances"]),
            actions=self._shares("actions", answered),
            blocked_by=self._shares("blocked_by", impossible),
            blocked_by_model=share(rows["model"], impossible),
            blockers_unknown=share(rows["unknown"], impossible),
            breaks=self._shares("breaks", refused),
            responsibility=_largest_first(scores),
            responsibility_cut_short=rows["cut short"],
        )

    def _mean(self, topic: str, item: str | None, count: int, **bounds: float) -> Estimate:
        total, squares = self._sums[topic][item], self._sums[f"{topic} squared"][item]
        return mean(count, total, squares, _UNIT, **bounds)

    def _shares(self, topic: str, of: int) -> dict[str, Estimate]:
        return _largest_first({name: share(count, of) for name, count in self._sums[topic].items()})


def _largest_first(estimates: dict[str, Estimate]) -> dict[str, Estimate]:
    return dict(sorted(estimates.items(), key=lambda pair: (-(pair[1].value or 0), pair[0])))
