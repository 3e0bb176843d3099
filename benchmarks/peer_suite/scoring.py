"""Measures every tool's answers alike, and checks that the exact tools agree."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from ifonly.evaluate.evaluator import Evaluator
from peer_suite.jobs import Run
from peer_suite.policies import policy_text
from peer_suite.tools.ifonly import load_policy
from peer_suite.workloads import Workload

Score = dict[str, Any]  # a job's fields and its measures, with a list under "by_row"
# ifonly compares distances to this precision.
_SAME_DISTANCE = 1e-4


def score(run: Run, workload: Workload) -> Score:
    """An answer is valid if the model gives it the target.

    It is admissible if it obeys the policy that the tool was given, on the grid or off it.
    """
    old = workload.rows[: len(run.answers)].to_numpy()
    pairs = zip(run.answers, old, strict=True)
    new = np.array([row if each.record is None else each.record for each, row in pairs])
    is_valid = workload.model.predict(pd.DataFrame(new, columns=workload.data.columns)) == 1
    obeys = {kind: _obeys(workload, kind, old, new) for kind in (run.job.policy, "full")}
    # What a rule sets in these policies is otherwise frozen, and costs nothing.
    moves = (np.abs(new - old) / workload.spans.to_numpy())[
        :, ~workload.data.columns.isin(workload.frozen)
    ]
    on_grid = ((new == old) | (new % workload.steps.to_numpy() == 0)).all(axis=1)
    by_row = [
        {"proved": answer.is_proved, "found": answer.record is not None}
        | {"size": int((moves[at] > 0).sum()), "distance": float(moves[at].sum())}
        | {"valid": bool(is_valid[at]), "admissible": bool(obeys[run.job.policy][at])}
        | {"obeys_full_policy": bool(obeys["full"][at]), "on_grid": bool(on_grid[at])}
        for at, answer in enumerate(run.answers)
    ]
    found = pd.DataFrame(by_row).query("found").drop(columns=["proved", "found"])
    times = np.array(run.row_seconds) * 1000
    return (
        asdict(run.job)
        | {"rows": len(old), "total_ms": run.total_seconds * 1000, "peak_mb": run.peak_megabytes}
        | {"share_of_core": run.share_of_core}
        | {"median_ms": float(np.median(times)) if len(times) else None}
        | {"p95_ms": float(np.percentile(times, 95)) if len(times) else None}
        | {"proved": float(np.mean([each["proved"] for each in by_row]))}
        | {"found": len(found) / len(old)}
        | {name: float(cells.mean()) if len(found) else None for name, cells in found.items()}
        | {"by_row": by_row}
    )


def _obeys(workload: Workload, kind: str, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    broken = Evaluator(load_policy(policy_text(workload, kind))).broken(old, new)
    breaches = [rows for name, rows in broken.items() if not name.startswith("domain(")]
    return ~np.any([np.zeros(len(old), dtype=bool), *breaches], axis=0)


def comparable(peer: Score, scores: list[Score]) -> Score | None:
    """ifonly's score for the same question and rows."""
    keys = ("workload", "seed", "order", "policy", "rows")
    ours = (each for each in scores if each["tool"] == "ifonly")
    return next((each for each in ours if all(each[key] == peer[key] for key in keys)), None)


def check_agreement(scores: list[Score]) -> tuple[int, list[str]]:
    """How many rows a peer and ifonly both proved on the grid, and each refuted proof."""
    compared, faults = 0, []
    for peer in scores:
        if peer["tool"] != "ifonly" and (ours := comparable(peer, scores)):
            rows = list(zip(peer["by_row"], ours["by_row"], strict=True))
            compared += sum(all(each["proved"] and each["on_grid"] for each in row) for row in rows)
            faults += _disagreements(peer, rows)
    return compared, faults


def _disagreements(peer: Score, rows: list[tuple[dict, dict]]) -> Iterator[str]:
    for at, (theirs, mine) in enumerate(rows):
        for name, proof, rival in (("ifonly", mine, theirs), (peer["tool"], theirs, mine)):
            ranks_distance = name != "ocean" or peer["order"] == "distance"
            if proof["proved"] and _refutes(rival, proof, peer["order"], ranks_distance):
                yield (
                    f"{peer['workload']}, seed {peer['seed']}, {peer['order']}, row {at}: "
                    f"{name}'s proof is refuted ({_brief(proof)}, against {_brief(rival)})"
                )


def _refutes(rival: dict, proof: dict, order: str, ranks_distance: bool) -> bool:
    if proof["found"] and not (proof["valid"] and proof["admissible"]):
        return True
    # Proofs are about the grid, and a value between its steps may well be nearer.
    if not all(rival[key] for key in ("found", "valid", "admissible", "on_grid")):
        return False
    if not proof["found"]:
        return True
    if order == "size" and rival["size"] != proof["size"]:
        return rival["size"] < proof["size"]
    return ranks_distance and rival["distance"] < proof["distance"] - _SAME_DISTANCE


def _brief(row: dict) -> str:
    if not row["found"]:
        return "no answer"
    return f"size {row['size']}, distance {row['distance']:.5f}" + ", invalid" * (not row["valid"])
