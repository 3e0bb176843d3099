"""Audits every refused row of Adult, and shows how time and memory grow with rows and jobs.

    python benchmarks/population.py FOLDER [--rows N]

FOLDER holds adult.csv. The model is a forest of 100 trees of depth 5, and the policy is GeCo's.
Each run is the `ifonly audit` command, start-up included. Run it on an idle machine with 2 cores.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

POLICY = Path(__file__).parent.parent / "examples" / "published" / "geco_adult.yaml"
TARGET = ">50K"


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    audit: dict


def prepare(data: Path, folder: Path, most_rows: int | None) -> None:
    """Saves the model, the refused rows in random order, and the first tenth of them."""
    import joblib
    import pandas as pd
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    table = pd.read_csv(data)
    people = table.drop(columns=["income", "fnlwgt"])
    categories = list(people.select_dtypes(exclude="number"))
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), categories), remainder="passthrough"),
        RandomForestClassifier(100, max_depth=5, random_state=0),
    ).fit(people, table["income"])
    joblib.dump(model, folder / "model.joblib")
    refused = people[model.predict(people) != TARGET].sample(frac=1, random_state=0)[:most_rows]
    refused.to_csv(folder / "all.csv", index=False)
    refused[: len(refused) // 10].to_csv(folder / "tenth.csv", index=False)


def measure(data: Path, folder: Path, rows: str, jobs: int) -> Measured:
    output = folder / "audit.json"
    command = [
        *(sys.executable, "-m", "ifonly", "audit", POLICY, "--data", data, "--target", TARGET),
        *("--model", folder / "model.joblib", "--trust-model", "--rows", folder / rows),
        *("--by", "sex", "--by", "race", "--jobs", jobs, "-o", output),
    ]
    start = time.perf_counter()
    process = os.posix_spawn(sys.executable, list(map(str, command)), os.environ)
    _, status, usage = os.wait4(process, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit("the audit failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    audit = json.loads(output.read_text())
    figures = audit["overall"]["all"]
    counts = ", ".join(
        f"{figures[x]['count']:,} {x}" for x in ("answered", "impossible", "undecided")
    )
    print(f"{audit['rows']:,} rows, --jobs {jobs}: {seconds:.1f} s, {megabytes:.0f} MB; {counts}")
    return Measured(seconds, megabytes, audit)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, help="use only so many of the refused rows")
    arguments = parser.parse_args()
    data = arguments.folder / "adult.csv"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A child's peak memory starts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as helper:
            helper.submit(prepare, data, folder, arguments.rows).result()
        tenth = measure(data, folder, "tenth.csv", jobs=1)
        one = measure(data, folder, "all.csv", jobs=1)
        two = measure(data, folder, "all.csv", jobs=2)
    speedup, slowdown = one.seconds / two.seconds, one.seconds / tenth.seconds
    growth = one.megabytes / tenth.megabytes
    goals = {
        f"two jobs take {two.seconds:.0f} s (goal: under 300)": two.seconds < 300,
        f"two jobs are {speedup:.2f} times as fast as one (goal: 1.7)": speedup >= 1.7,
        f"ten times the rows take {slowdown:.1f} times as long (goal: 11)": slowdown <= 11,
        f"ten times the rows take {growth:.2f} times the memory (goal: 1.3)": growth <= 1.3,
        "one job and two give the same audit": one.audit == two.audit,
    }
    for claim, is_met in goals.items():
        print("met   " if is_met else "MISSED", claim)
    return 0 if all(goals.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
