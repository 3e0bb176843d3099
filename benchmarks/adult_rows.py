"""Explains 1,000 refused rows of Adult under GeCo's policy, through the library, on one core.

    python benchmarks/adult_rows.py FOLDER [--rows N]

FOLDER holds adult.csv. The model is a pipeline with a forest of 100 trees of depth 5. The time
covers loading the policy, compiling, searching, confirming, and finding what blocks a row.
"""

import argparse
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

import joblib
import pandas as pd
from population import POLICY, TARGET, prepare

import ifonly


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1000)
    arguments = parser.parse_args()
    data = arguments.folder / "adult.csv"
    with tempfile.TemporaryDirectory() as scratch:
        prepare(data, Path(scratch), arguments.rows)
        model, rows = joblib.load(f"{scratch}/model.joblib"), pd.read_csv(f"{scratch}/all.csv")

    wall, cpu = time.perf_counter(), time.process_time()
    explainer = ifonly.Explainer(model, ifonly.load_policy(POLICY, data=data), target=TARGET)
    statuses = Counter(result.status for result in explainer.explain_many(rows))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu

    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(rows):,} rows: {dict(statuses)}")
    print(f"{wall:.1f} s ({cpu:.1f} s of CPU), peak memory {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
