"""A neural network on german.csv as a black box, under rules that tie features together.

DATA is a folder with german.csv. DiCE is installed in an environment of its own. Exits with 1 if
the median row is too slow, or if DiCE has an admissible answer with fewer changes than ifonly's.
"""

import argparse
import pickle
import sys
from dataclasses import replace
from pathlib import Path

from peer_suite.environment import install_peers, run_jobs
from peer_suite.jobs import Job
from peer_suite.scoring import Score, score
from peer_suite.workloads import Workload, build_workload, stored_at
from sklearn.compose import make_column_transformer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NAME = "german/mlp"
MEDIAN_MS = 200
DICE_METHODS = ("random", "genetic")


def network_workload(folder: Path, seed: int, rows: int) -> Workload:
    """Two hidden layers, behind one-hot categories and scaled numbers."""
    base = build_workload(NAME, folder, seed, rows)
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((encoder, list(base.categories)), remainder=StandardScaler())
    network = MLPClassifier((32, 16), alpha=1, max_iter=2000, random_state=seed)
    training = base.data.sample(frac=0.8, random_state=seed)
    model = make_pipeline(columns, network).fit(training, base.labels[training.index])
    refused = base.data[model.predict(base.data) == 0]
    drawn = refused.sample(min(rows, len(refused)), random_state=seed).reset_index(drop=True)
    return replace(base, model=model, rows=drawn)


def usable_sizes(scored: Score) -> list[int | None]:
    """The size of each answer that has the target and obeys the rules."""
    return [
        row["size"] if row["found"] and row["valid"] and row["obeys_full_policy"] else None
        for row in scored["by_row"]
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--out", type=Path, default=Path("build/peers"), help="for the peers")
    parser.add_argument("--python", default="python3.12", help="for the peers")
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--time-limit", type=float, default=10, help="seconds a row")
    parser.add_argument("--dice", nargs="*", choices=DICE_METHODS, default=DICE_METHODS)
    options = parser.parse_args()
    (scratch := options.out / "black_box").mkdir(parents=True, exist_ok=True)
    workload = network_workload(options.data, options.seed, options.rows)
    stored_at(scratch, NAME, options.seed).write_bytes(pickle.dumps(workload))
    job = Job("ifonly", NAME, options.seed, options.rows, "size", options.time_limit, "full")

    def measure(job: Job, interpreter: Path | str) -> Score:
        return score(run_jobs(job.tool, [job], scratch, interpreter)[0], workload)

    scores = {"ifonly": (ours := measure(job, sys.executable))}
    for method in options.dice:
        peers = install_peers(options.out.resolve() / "environment", options.python)
        scores[f"DiCE, {method}"] = measure(replace(job, tool="dice", setting=method), peers)

    print(f"{ours['rows']} refused rows; times are of CPU.\n")
    print("| tool | median ms | 95% ms | admissible | proved | mean size | smaller than ifonly's |")
    print("|---" * 7 + "|")
    beaten = 0
    for name, scored in scores.items():
        pairs = zip(usable_sizes(scored), usable_sizes(ours), strict=True)
        found = [(size, own) for size, own in pairs if size is not None]
        beaten += (smaller := sum(own is None or size < own for size, own in found))
        mean = f"{sum(size for size, _ in found) / len(found):.2f}" if found else ""
        proved = sum(row["proved"] for row in scored["by_row"])
        times = f"{scored['median_ms']:,.0f} | {scored['p95_ms']:,.0f}"
        print(f"| {name} | {times} | {len(found)} | {proved} | {mean} | {smaller} |")
    return int(beaten > 0 or ours["median_ms"] >= MEDIAN_MS)


if __name__ == "__main__":
    sys.exit(main())
