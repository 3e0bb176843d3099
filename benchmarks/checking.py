"""Times `ifonly check` and `ifonly diff`, start-up included.

    python benchmarks/checking.py

It runs the examples, and synthetic policies of 200 features and 500 rules. In the `tidy` ones, each
`set` rule has a feature to itself. In the `tangled` ones any rule may read or set anything, which
gives hundreds of findings, each with its witness or its minimal reason.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

import yaml

EXAMPLES = Path(__file__).parent.parent / "examples"


def synthetic_policy(seed: int, features: int, rules: int, is_tangled: bool) -> dict:
    random = Random(seed)
    declared = {f"f{number}": _feature(random) for number in range(features)}
    names = list(declared)
    numbers = [name for name in names if "max" in declared[name]]
    targets = [name for name in names if declared[name] == {"type": "boolean"}]
    read = names if is_tangled else [name for name in names if name not in targets]

    def test_of(name: str) -> str:
        feature = declared[name]
        if "max" in feature:
            bound = random.randrange(feature["max"] // 5, feature["max"] * 4 // 5)
            return f"{name} {random.choice(['<', '>='])} {bound}"
        if "order" in feature:
            return f"{name} {random.choice(['<', '>='])} '{random.choice(feature['order'][1:])}'"
        if "values" in feature:
            return f"{name} {random.choice(['==', '!='])} '{random.choice(feature['values'])}'"
        return random.choice([name, f"not {name}"])

    written = {}
    for number in range(rules):
        chance, (x, y) = random.random(), random.sample(numbers, 2)
        target = random.choice(targets) if targets else None
        a, b, c = map(test_of, random.sample([name for name in read if name != target], 3))
        if chance < 0.1 and target:
            rule = {"if": f"{a} and {b}", "set": {target: is_tangled and random.random() < 0.5}}
            if not is_tangled:
                targets.remove(target)
        elif chance < 0.2:
            rule = {"if": f"changed({x}) and {a}", "then": f"abs(delta({y})) >= 2"}
        elif chance < 0.3:
            rule = {"if": a, "then": f"{x} + 2 * {y} <= {declared[x]['max'] + declared[y]['max']}"}
        elif chance < 0.35:
            rule = {"avoid": f"changed({x}) and {a}"}
        else:
            rule = {"always": f"{a} and {b} => {c}"}
        written[f"rule-{number}"] = rule
    return {"features": declared, "rules": written}


def _feature(random: Random) -> dict:
    change = random.choice([{}, {}, {}, {"change": "increase"}, {"change": "never"}])
    chance = random.random()
    if chance < 0.4:
        top, step = random.choice([(10, 1), (100, 1), (5000, 1), (90_000, 100), (100_000, 1)])
        return {"min": 0, "max": top, "step": step} | change
    if chance < 0.7:
        return {"type": "boolean"} | change
    levels = [f"v{number}" for number in range(random.randint(3, 8))]
    return {"values": levels} if chance < 0.85 else {"order": levels} | change


def timed(label: str, *arguments: object) -> None:
    command = [sys.executable, "-m", "ifonly", *map(str, arguments), "--format", "json"]
    cpu, wall = sum(os.times()[2:4]), time.perf_counter()
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    cpu, wall = sum(os.times()[2:4]) - cpu, time.perf_counter() - wall
    lines = map(json.loads, output.splitlines())
    found = Counter(each.get("code") or each["verdict"] for each in lines)
    del found["checked"]
    summary = ", ".join(f"{count} {code}" for code, count in found.items()) or "no findings"
    print(f"{label:34} {cpu:6.2f} s CPU {wall:6.2f} s wall  {summary}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", type=int, default=200)
    parser.add_argument("--rules", type=int, default=500)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3])
    parser.add_argument("--skip-examples", action="store_true")
    asked = parser.parse_args()
    examples = sorted([*EXAMPLES.glob("*/policy.yaml"), *EXAMPLES.glob("*/*.ttl")])
    for path in [] if asked.skip_examples else examples:
        timed(f"check {path.relative_to(EXAMPLES)}", "check", path)
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.yaml"), Path(folder, "new.yaml")
        for seed in asked.seeds:
            for kind in ("tangled", "tidy"):
                policy = synthetic_policy(seed, asked.features, asked.rules, kind == "tangled")
                old.write_text(yaml.safe_dump(policy, sort_keys=False), encoding="utf-8")
                timed(f"check {kind}, seed {seed}", "check", old)
            policy["rules"] = dict(list(policy["rules"].items())[5:])
            new.write_text(yaml.safe_dump(policy, sort_keys=False), encoding="utf-8")
            timed(f"diff tidy, 5 rules fewer, seed {seed}", "diff", old, new)


if __name__ == "__main__":
    main()
