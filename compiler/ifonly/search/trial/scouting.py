"""Ways to find and improve an answer on a grid too large to cover. They prove nothing."""

import time
from typing import TYPE_CHECKING

import numpy as np

from ifonly.evaluate.outcomes import record_keys
from ifonly.search.trial.moves import Trials, combine, joined, some

if TYPE_CHECKING:
    from ifonly.search.trial.hunt import Hunt

_BEAMS = ((8, 16), (4, 4))  # the values tried for each feature, and the records kept
_SCATTERED_POINTS = 64
_RECORDS_A_ROUND = 1500
_MOST_ROUNDS = 200
_MOST_IDLE_ROUNDS = 5  # in a row, with no record that is admissible and new


def climb(hunt: "Hunt") -> None:
    """A beam search that adds one action at a time, towards the model's higher scores."""
    random = np.random.default_rng(0)
    # A slow model gets a narrower beam, so that it can take a few steps in time.
    points, width = next(
        (each for each in _BEAMS if hunt.can_spare(each[0] * each[1] * len(hunt.moves))), (2, 1)
    )
    axes = [moves.coarse(points) for moves in hunt.moves.values()]
    beam, nearness = next(combine(hunt.old, [])), np.zeros(1)
    for _ in range(hunt.largest):
        parts, inherited = [], []
        for axis in axes:
            parents = np.flatnonzero(~beam.actions[:, axis.position])
            moves = np.tile(np.arange(len(axis.codes)), len(parents))
            grown = some(beam, parents.repeat(len(axis.codes)))
            grown.records[:, axis.position] = axis.codes[moves]
            grown.actions[:, axis.position] = True
            parts.append(grown._replace(units=grown.units + axis.units[moves]))
            inherited.append(nearness[parents].repeat(len(axis.codes)))
        _, distinct = np.unique(record_keys(joined(parts).records), return_index=True)
        beam, nearness = some(joined(parts), distinct), np.concatenate(inherited)[distinct]
        sources, admissible = hunt.complete(beam)
        hunt.contest.enter(admissible, hunt.oracle)
        if hunt.contest.best:
            break
        nearness[sources] = hunt.oracle.nearness(admissible.records)
        ranked = np.lexsort([random.random(len(nearness)), -nearness])
        # Some rules ask for two changes at once, so a few half-made records stay in the beam.
        is_admissible = np.isin(ranked, sources)
        kept = np.concatenate([ranked[is_admissible][:width], ranked[~is_admissible][: width // 2]])
        beam, nearness = some(beam, kept), nearness[kept]


def scatter(hunt: "Hunt", seconds: float) -> None:
    """Random records of every size, for a model whose scores show no way up."""
    random, until = np.random.default_rng(0), time.monotonic() + seconds
    axes = [moves.coarse(_SCATTERED_POINTS) for moves in hunt.moves.values()]
    idle_rounds = 0
    for _ in range(_MOST_ROUNDS if hunt.largest else 0):
        if hunt.contest.best or time.monotonic() > until or idle_rounds >= _MOST_IDLE_ROUNDS:
            return
        sizes = random.integers(1, hunt.largest + 1, size=(_RECORDS_A_ROUND, 1))
        is_picked = random.random((_RECORDS_A_ROUND, len(axes))).argsort(axis=1) < sizes
        trials = some(next(combine(hunt.old, [])), np.zeros(_RECORDS_A_ROUND, dtype=int))
        for axis, rows in zip(axes, is_picked.T, strict=True):
            moves = random.integers(len(axis.codes), size=rows.sum())
            trials.records[rows, axis.position] = axis.codes[moves]
            trials.actions[rows, axis.position] = True
            trials.units[rows] += axis.units[moves]
        asked = hunt.oracle.asked
        hunt.try_all([trials])
        idle_rounds = idle_rounds + 1 if hunt.oracle.asked == asked else 0


def tighten(hunt: "Hunt") -> None:
    """Drops the actions that are not needed, then looks ever closer around the values left."""
    contest = hunt.contest
    while (best := contest.best) and not contest.is_decided:
        fewer = [[at for at in best.actions if at != dropped] for dropped in best.actions]
        hunt.try_all(part for each in fewer for part in _nearby(hunt, each, [], 0))
        if contest.best is best:
            break
    if contest.best is None or contest.is_decided:
        return
    actions = list(contest.best.actions)
    graded = [at for at in actions if hunt.moves[at].scale.is_graded]
    radius = max((len(hunt.moves[at]) for at in graded), default=0)
    while radius:
        # Together, one feature's move can be traded for another's.
        groups = [[at] for at in graded] + [graded] * (1 < len(graded) <= 6)
        hunt.try_all([part for each in groups for part in _nearby(hunt, actions, each, radius)])
        radius //= 32 if len(graded) == 1 and hunt.can_spare(_RECORDS_A_ROUND) else 4


def _nearby(hunt: "Hunt", actions: list[int], varied: list[int], radius: int) -> list[Trials]:
    """Trials with the best's values for those actions, but for the varied ones."""
    assert hunt.contest.best is not None
    codes, budget = hunt.contest.best.codes, hunt.contest.budget(len(actions))
    count = _RECORDS_A_ROUND if hunt.can_spare(_RECORDS_A_ROUND) else 8
    points = min(max(int(count ** (1 / max(len(varied), 1))), 3), 129)
    widest = max((len(hunt.moves[at]) for at in varied), default=1)
    axes = [
        moves.around(codes[at], max(radius * len(moves) // widest, 1), points)
        if at in varied
        else moves.axis(np.array([moves.scale.grid.nearest(codes[at])]))
        for at, moves in ((at, hunt.moves[at]) for at in actions)
    ]
    return list(combine(hunt.old, axes, budget))
