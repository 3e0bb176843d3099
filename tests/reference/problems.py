"""Seeded random problems, small enough to be solved by trying every record."""

import math
import os
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

from tests.reference import meaning, random_features
from tests.reference.brute_force import BruteForce, every_record
from tests.reference.families import FAMILIES, Family
from tests.reference.policies import Policy
from tests.reference.random_features import random_record
from tests.reference.random_rules import is_settable, random_rules

TARGET = 1
MOST_RECORDS = 500
MOST_RECORDS_WITH_A_FINE_GRID = 3600


@dataclass
class Problem:
    """A policy, a fitted model and a row, for which the label 1 is wanted."""

    policy: Policy
    old: dict
    model: object
    family: Family

    @property
    def row(self):
        """The original as ifonly is given it."""
        return self.policy.to_cells(self.old)

    @cached_property
    def answers(self):
        return BruteForce(self.policy, self.old, self.reaches)

    def reaches(self, records):
        labels = self.family.predict(self.model, self.policy.to_frame(records))
        return [label == TARGET for label in labels]

    def for_row(self, old):
        return replace(self, old=old)

    def __str__(self):
        data = f"data:\n{self.policy.to_frame(self.policy.data)}\n" if self.policy.data else ""
        return f"{self.policy.to_yaml()}{data}row: {self.row}"


def seeds(count):
    """The seeds to test. IFONLY_SEEDS=500 runs more of them, and IFONLY_SEEDS=500:600 others."""
    return range(*map(int, os.environ.get("IFONLY_SEEDS", str(count)).split(":")))


def load(policy):
    """The policy as ifonly reads it from YAML."""
    from ifonly import load_policy

    data = policy.to_frame(policy.data) if policy.data else None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "policy.yaml"
        path.write_text(policy.to_yaml(), encoding="utf-8")
        return load_policy(path, data=data)


def random_policy(random, *, allows_text=True, is_for_table=False):
    has_data = random.random() < 0.25
    features = _listed_features(random, allows_text, not is_for_table and random.random() < 0.15)
    if random.random() < 0.25:
        features.append(random_features.without_bounds(random, "total", "derived"))
    if not has_data and random.random() < 0.1:  # data would give it a domain
        features.append(random_features.without_bounds(random, "fixed", "never"))
    random.shuffle(features)
    for name, chance in (("ratio", 0.4), ("index", 0.07)):
        inputs = [each for each in features if each.kind in ("number", "boolean")]
        if len(inputs) > 1 and random.random() < chance:
            # A table cannot list a value such as one third.
            is_rounded = is_for_table or random.random() < 0.4
            features.append(random_features.formula(random, name, inputs, is_rounded))

    policy = Policy(features)
    samples = [_random_move(random, policy) for _ in range(24)]
    for feature in policy.formulas:
        random_features.restrict_formula(random, feature, [new for _, new in samples])
    policy.rules = random_rules(random, features, samples, has_data)
    if has_data:
        policy.data = [random_record(random, policy) for _ in range(random.randint(6, 14))]
    return policy


def random_problem(seed, family="tree"):
    """The same problem for the same seed. `family` is a `Family`, or a name in `FAMILIES`."""
    family = FAMILIES[family] if isinstance(family, str) else family
    random = Random(seed)
    while True:
        policy = random_policy(random, allows_text=family.allows_text, is_for_table=family.is_table)
        old = random_row(random, policy)
        if family.is_table:
            records = [
                each for each in every_record(policy, old) if each == old or random.random() < 0.9
            ]
        else:
            records = [random_record(random, policy, untidy=at % 4 == 0) for at in range(160)]
            records += [_near(random, policy, old) for _ in range(60)] + [old] * 3
        labels = _labels(random, policy, old, records)
        if len(set(labels)) == 2:
            return Problem(policy, old, family.fit(policy.to_frame(records), labels, seed), family)


def random_row(random, policy):
    """An untidy record, which more often than not obeys the rules as it stands."""
    for _ in range(random.choice([1, 4, 4])):
        row = random_record(random, policy, untidy=True)
        if not meaning.breaks(policy, row):
            break
    return row


def _listed_features(random, allows_text, has_fine_grid):
    features, most = [], MOST_RECORDS
    if has_fine_grid:
        features.append(random_features.grid(random, "fine", size=random.randint(150, 300)))
        most = MOST_RECORDS_WITH_A_FINE_GRID
    wanted = random.randint(3, 6)
    for attempt in range(60):
        kind = random.choice(random_features.KINDS) if attempt < 40 else random_features.boolean
        feature = kind(random, "abcdef"[len(features)], allows_text)
        # Room is kept for a third feature, so that rules have something to link.
        room = 2 ** max(2 - len(features), 0)
        if math.prod(len(each.domain) for each in [*features, feature]) * room <= most:
            features.append(feature)
        if len(features) == wanted:
            break
    for feature in features:
        random_features.restrict(random, feature)
        if feature.change == "derived" and not is_settable(feature):
            feature.change = "any"
    return features


def _near(random, policy, old):
    other = random_record(random, policy)
    new = {name: random.choice([old, other])[name] for name in old}
    return meaning.with_formulas(policy, old, new)


def _random_move(random, policy):
    old = random_record(random, policy, untidy=True)
    return old, _near(random, policy, old)


def _labels(random, policy, old, records):
    """Labels that reward each feature for some moves away from the row, so that sizes vary."""
    effects = [_effect(random, feature, old, records) for feature in policy.features]
    scores = [
        sum(effect(record) for effect in effects) + random.gauss(0, 0.1) for record in records
    ]
    if random.random() < 0.03:
        return [int(score < 0.5) for score in scores]
    if "fixed" in old and random.random() < 0.6:  # then no waiver helps
        return [int(record["fixed"] != old["fixed"]) for record in records]
    most = sorted(scores)[len(scores) * 15 // 16]
    needed = min(random.choice([0.4, 1.3, 1.3, 2.2, 2.2, 2.8]), most)
    return [int(score >= max(needed, 0.4)) for score in scores]


def _effect(random, feature, old, records):
    name, start = feature.name, old[feature.name]
    moves = sorted({each[name] for each in records} - {None, start}, key=str)
    if not moves:
        return lambda record: 0
    allowed = [value for value in moves if not meaning.broken_limits(feature, start, value)]
    goal = random.choice(allowed if allowed and random.random() < 0.85 else moves)
    weight = random.uniform(0.7, 1.2) * (0.5 if feature.formula else 1)

    def effect(record):
        value = record[name]
        if value is None or start is None or feature.kind == "category":
            return weight * (value == goal)
        return weight * max(-0.5, min(1.0, float((value - start) / (goal - start))))

    return effect
