"""Time each kind of explanation on 100 trees, under a policy with rules of every kind.

DATA is a folder with adult.csv and german.csv.
"""

import argparse
import statistics
import time
from pathlib import Path

from peer_suite.policies import policy_text
from peer_suite.tools.ifonly import load_policy
from peer_suite.workloads import WORKLOADS, build_workload

import ifonly

QUESTIONS = {
    "best": {},
    "ranges": {"ranges": True},
    "stepwise": {"stepwise": True},
    "c": {"find": "c"},
    "s": {"find": "s"},
    "responsibility": {"responsibility": True},
    "reasons": {"reasons": True},
    "resp": {"resp": "uniform"},
    "blocked_by": {"max_size": 1, "blocked_by": True},
}
USUAL = ("adult/xgb-100-4", "adult/rf-100-5", "german/xgb-100-4", "german/rf-100-5")


def is_settled(result: ifonly.Result, question: str) -> bool:
    if question == "blocked_by" and result.status == "impossible":
        return result.blocked_by is not None
    return result.status in ("optimal", "impossible") and result.complete


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=USUAL, metavar="")
    parser.add_argument("--questions", nargs="+", choices=QUESTIONS, default=list(QUESTIONS))
    parser.add_argument("--rows", type=int, default=10)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--time-limit", type=float, default=10)
    options = parser.parse_args()
    print("Median milliseconds of CPU a row (rows fully proved).\n")
    print("| workload | " + " | ".join(options.questions) + " |")
    print("|---" * (len(options.questions) + 1) + "|")
    for name in options.workloads:
        workload = build_workload(name, options.data, options.seed, options.rows)
        policy = load_policy(policy_text(workload, "full"))
        explainer = ifonly.Explainer(workload.model, policy, target=1)
        print(f"| {name} |", end="")
        for question in options.questions:
            asked = {"blocked_by": False, "time_limit": options.time_limit} | QUESTIONS[question]
            times, settled = [], 0
            for _, row in workload.rows.iterrows():
                started = time.process_time()
                settled += is_settled(explainer.explain(row, **asked), question)
                times.append(time.process_time() - started)
            median = 1000 * statistics.median(times)
            print(f" {median:,.0f} ({settled}/{len(times)}) |", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
