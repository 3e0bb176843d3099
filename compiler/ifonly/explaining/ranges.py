"""For each numeric action, the run of values that still work with the other actions held."""

import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ifonly.evaluate.records import Rows
from ifonly.explaining.setting import Setting
from ifonly.ir.diagnostics import ModelError
from ifonly.ir.numbers import plain
from ifonly.lower.grids import Grid
from ifonly.lower.layout import Layout
from ifonly.models.targets import Target
from ifonly.search.questions import Candidate
from ifonly.search.trial.moves import Moves
from ifonly.search.trial.oracle import OutOfTime

_FIRST_ROUND, _MOST_A_ROUND = 16, 100_000
Ranges = dict[str, tuple[float, float]]
Orders = dict[Candidate, tuple[int, ...]]


@dataclass(slots=True)
class _Probe:
    """Walks one way from an action's value, until a value fails or the limits end."""

    index: int
    candidate: Candidate
    position: int
    grid: Grid
    ahead: range | np.ndarray  # grid indices; with cells, the last of each
    reached: int


def find_ranges(
    setting: Setting,
    target: Target,
    rows: Rows,
    pairs: list[tuple[int, Candidate]],
    seconds: float,
    orders: Orders | None = None,
) -> list[Ranges]:
    """All probes advance together, so that each round is one call to the model.

    If time runs out, a range ends at the last value tried: it is narrower, and still holds.
    With `orders`, a value works only if the actions can still be taken in that order.
    """
    layout, has_cells = setting.cells(target)
    probes = [
        probe
        for index, candidate in pairs
        for at in candidate.actions
        if layout.policy.features[at].is_number and not candidate.waived
        for probe in _probes(layout, has_cells, index, rows.codes[index], candidate, at)
    ]
    deadline, width = time.monotonic() + seconds, _FIRST_ROUND
    active = [probe for probe in probes if len(probe.ahead)]
    with suppress(OutOfTime):
        while active and time.monotonic() < deadline:
            most = min(4 * setting.pace.affordable(deadline), _MOST_A_ROUND)
            width = max(min(width, most // len(active)), 1)
            active = _advance(setting, target, rows, active, width, deadline, orders)
            width *= 8
    ranges: dict[Candidate, Ranges] = {candidate: {} for _, candidate in pairs}
    for down, up in zip(probes[::2], probes[1::2], strict=True):
        low, high = (plain(probe.grid.codes(probe.reached)) for probe in (down, up))
        ranges[up.candidate][layout.policy.features[up.position].name] = (low, high)
    return [ranges[candidate] for _, candidate in pairs]


def _probes(
    layout: Layout, has_cells: bool, index: int, old: np.ndarray, candidate: Candidate, at: int
) -> list[_Probe]:
    """Downward, then upward. Neither crosses the original, where there would be no action."""
    scale = layout.scales[at]
    start = scale.grid.nearest(candidate.codes[at])
    low, high = Moves(at, layout.policy.features[at], scale, old[at], ()).run_holding(start)
    down: range | np.ndarray = range(start - 1, low - 1, -1)
    up: range | np.ndarray = range(start + 1, high + 1)
    if has_cells and at not in layout.counted:
        cuts = layout.starts[at]
        down = np.append(cuts[(low < cuts) & (cuts < start)][::-1], low)
        up = np.append(cuts[(start < cuts) & (cuts <= high)] - 1, high)
    return [_Probe(index, candidate, at, scale.grid, ahead, start) for ahead in (down, up)]


def _advance(
    setting: Setting,
    target: Target,
    rows: Rows,
    probes: list[_Probe],
    width: int,
    deadline: float,
    orders: Orders | None,
) -> list[_Probe]:
    """Tries the next values of each probe, and returns those that can go further."""
    tried = [np.asarray(probe.ahead[:width]) for probe in probes]
    counts = list(map(len, tried))
    which = np.repeat([probe.index for probe in probes], counts)
    # The step at which each feature is acted on, or a later one than any.
    turns = np.full((len(probes), rows.codes.shape[1]), never := rows.codes.shape[1])
    for turn, probe in zip(turns, probes, strict=True):
        order = orders[probe.candidate] if orders else probe.candidate.actions
        turn[list(order)] = range(len(order)) if orders else 0
    turns, old = turns.repeat(counts, axis=0), rows.codes[which]
    new = np.repeat([probe.candidate.codes for probe in probes], counts, axis=0)
    codes = [probe.grid.codes(indices) for probe, indices in zip(probes, tried, strict=True)]
    varied = np.repeat([probe.position for probe in probes], counts)
    new[np.arange(len(new)), varied] = np.concatenate(codes)

    def led_to(held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return setting.outcomes.of(old, np.where(held, new, old), held)

    sources, records = led_to(turns < never)
    works = np.zeros(len(new), dtype=bool)
    for part in setting.pace.portions(len(records), deadline):
        asked = sources[part]
        works[asked[_reaching(setting, target, rows, which[asked], records[part], deadline)]] = True
    for step in range(turns[turns < never].max()):
        works &= np.isin(np.arange(len(new)), led_to(turns <= step)[0])
    further = []
    for probe, indices, verdicts in zip(
        probes, tried, np.split(works, np.cumsum(counts)), strict=False
    ):
        good = len(indices) if verdicts.all() else int(verdicts.argmin())
        probe.reached = int(indices[good - 1]) if good else probe.reached
        probe.ahead = probe.ahead[good:]
        if good == len(indices) and len(probe.ahead):
            further.append(probe)
    return further


def _reaching(
    setting: Setting,
    target: Target,
    rows: Rows,
    which: np.ndarray,
    records: np.ndarray,
    deadline: float,
) -> np.ndarray:
    """A value on which the model fails does not work, and must not cost the answer itself."""
    if time.monotonic() >= deadline:
        return np.zeros(len(records), dtype=bool)
    try:
        return target.reached(setting.predict(rows, which, records))
    except ModelError:
        if len(records) == 1:
            return np.zeros(1, dtype=bool)
    halves = (slice(len(records) // 2), slice(len(records) // 2, None))
    return np.concatenate(
        [_reaching(setting, target, rows, which[each], records[each], deadline) for each in halves]
    )
