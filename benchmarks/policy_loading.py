"""CPU time to load synthetic policies, with and without data to infer domains from."""

import random
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from ifonly import load_policy


def policy_text(features: int, rules: int, with_domains: bool) -> str:
    rng, half = random.Random(0), features // 2
    number, category = (
        ("{min: 0, max: 5000}", "{values: [a, b, c, d]}") if with_domains else ("", "")
    )
    lines = ["features:"]
    lines += [f"  n{n}: {number}\n  c{n}: {category}" for n in range(half)]
    lines.append("rules:")
    for rule in range(rules):
        a, b, c = rng.sample(range(half), 3)
        body = rng.choice(
            [
                f'n{a} > {rule} => c{b} in ["a", "b"]',
                f'\n    never: c{a} == "c" and n{b} / n{c} > 0.35',
                f"\n    if: changed(c{a})\n    then: delta(n{b}) >= 2",
                f"\n    if: 10 < n{a} <= {rule + 11}\n    set: {{n{b}: old(n{b}) + delta(n{c})}}",
            ]
        )
        lines.append(f"  rule-{rule}: {body}")
    return "\n".join(lines)


def synthetic_data(features: int, rows: int) -> pd.DataFrame:
    rng, half = np.random.default_rng(0), range(features // 2)
    numbers = {f"n{n}": rng.uniform(0, 5000, rows).round(2) for n in half}
    return pd.DataFrame(numbers | {f"c{n}": rng.choice(list("abcd"), rows) for n in half})


def main() -> None:
    cases = [(10, 10, 0), (200, 1000, 0), (2000, 10_000, 0), (20, 10, 50_000), (200, 1000, 50_000)]
    print("features   rules    rows  seconds (best of 3)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "policy.yaml")
        for features, rules, rows in cases:
            path.write_text(policy_text(features, rules, with_domains=not rows))
            data = synthetic_data(features, rows) if rows else None
            seconds = []
            for _ in range(3):
                start = time.process_time()
                load_policy(path, data)
                seconds.append(time.process_time() - start)
            print(f"{features:8} {rules:7} {rows:7}  {min(seconds):.3f}")


if __name__ == "__main__":
    main()
