"""Time ifonly beside treecf, OCEAN and DiCE, on the same models and rows and on one core.

DATA is a folder with adult.csv, german.csv and credit_default.csv. The peers are installed in an
environment of their own. Exits with 1 if one exact tool refutes another's proof.
"""

import argparse
import json
import os
import pickle
import platform
import sys
from collections.abc import Iterator
from importlib.metadata import version
from itertools import product
from pathlib import Path

from peer_suite import report
from peer_suite.environment import PEERS, install_peers, run_jobs
from peer_suite.jobs import Job
from peer_suite.policies import POLICIES
from peer_suite.scoring import check_agreement, score
from peer_suite.workloads import WORKLOADS, build_workload, family_of, stored_at, warm_up_of

TOOLS = ("ifonly", *PEERS)
ORDERS = ("size", "distance")
# Each peer's settings, the likeliest to be quickest first.
SETTINGS = {"treecf": ("warm", "cold", "classic"), "ocean": ("",), "dice": ("random", "genetic")}
FAMILIES = {"treecf": ("rf", "xgb", "lgbm"), "ocean": ("rf", "xgb")}


def parse_arguments() -> argparse.Namespace:
    formatter = argparse.ArgumentDefaultsHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA")
    add("--out", type=Path, default=Path("build/peers"), help="for the results and the peers")
    add("--python", default="python3.12", help="for the peers: OCEAN needs 3.12 or later")
    for name, choices in (("tools", TOOLS), ("workloads", WORKLOADS), ("orders", ORDERS)):
        add(f"--{name}", nargs="+", choices=choices, default=choices, metavar="", help="which")
    add("--seeds", nargs="+", type=int, default=[7], help="each draws its own models and rows")
    add("--rows", type=int, default=50, help="for ifonly and treecf")
    add("--dice-rows", type=int, default=10, help="the first of those rows")
    add("--ocean-rows", type=int, default=3, help="the first of those rows")
    add("--size-limit", type=float, default=5, help="seconds a row")
    add("--distance-limit", type=float, default=2, help="seconds a row")
    return parser.parse_args()


def plan(options: argparse.Namespace) -> Iterator[Job]:
    limits = {"size": options.size_limit, "distance": options.distance_limit}
    counts = {"treecf": options.rows, "ocean": options.ocean_rows, "dice": options.dice_rows}
    for seed, name, order in product(options.seeds, options.workloads, options.orders):
        question = {"workload": name, "seed": seed, "order": order, "time_limit": limits[order]}
        fewer = set()
        for peer in (each for each in PEERS if each in options.tools):
            applies = family_of(name) in FAMILIES[peer] if peer in FAMILIES else order == "size"
            if applies:
                fewer.add(rows := min(counts[peer], options.rows))
                yield from (Job(peer, rows=rows, setting=s, **question) for s in SETTINGS[peer])
        if "ifonly" in options.tools:
            for policy in POLICIES:
                each_row = policy == "frozen"
                yield Job(
                    "ifonly", rows=options.rows, policy=policy, times_each_row=each_row, **question
                )
            for rows in sorted(fewer - {options.rows}):
                yield Job("ifonly", rows=rows, times_each_row=False, **question)


def describe_machine() -> dict[str, object]:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    libraries = ("ifonly", "clingo", "numpy", "scikit-learn")
    return {
        "processor": next(names, platform.processor()),
        "python": platform.python_version(),
        "versions": [*(f"{name}=={version(name)}" for name in libraries), *PEERS.values()],
    }


def main() -> int:
    options = parse_arguments()
    jobs, scratch = list(plan(options)), options.out / "scratch"
    scratch.mkdir(parents=True, exist_ok=True)
    interpreters = {"ifonly": Path(sys.executable)}
    if set(options.tools) & set(PEERS):
        peers = install_peers(options.out.resolve() / "environment", options.python)
        interpreters |= dict.fromkeys(PEERS, peers)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    workloads = {}
    names = {*options.workloads, *map(warm_up_of, options.workloads)}
    for name, seed in product(sorted(names), options.seeds):
        workloads[name, seed] = build_workload(name, options.data, seed, options.rows)
        stored_at(scratch, name, seed).write_bytes(pickle.dumps(workloads[name, seed]))
    scores = []
    for tool in options.tools:
        own = [job for job in jobs if job.tool == tool]
        for run in run_jobs(tool, own, scratch, interpreters[tool]):
            scores.append(score(run, workloads[run.job.workload, run.job.seed]))

    results = {"machine": describe_machine(), "scores": scores}
    (options.out / "results.json").write_text(json.dumps(results, indent=1), encoding="utf-8")
    (options.out / "summary.md").write_text(summary := report.summary(scores), encoding="utf-8")
    (options.out / "details.md").write_text(report.details(scores), encoding="utf-8")
    report.draw_chart(scores, options.out / "chart.svg")
    print(summary)
    return 1 if check_agreement(scores)[1] else 0


if __name__ == "__main__":
    sys.exit(main())
