"""YAML, written as Turtle and that as YAML again, keeps its meaning."""

from random import Random

import numpy as np
import pandas as pd
import pytest

from ifonly.authoring.convert import to_turtle, to_yaml
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from ifonly.policy import load_policy
from tests.reasoner import random_ontologies
from tests.reference import meaning
from tests.reference.problems import load, random_policy, seeds
from tests.reference.random_features import random_record
from tests.shacl import judging, random_shapes


def reloaded(text, path, data):
    print(text)
    path.write_text(text, encoding="utf-8")
    return load_policy(path, data=data)


def judgements(policy, old, new, actions):
    """All that a search asks of a policy, for each pair of records."""
    evaluator = Evaluator(policy)
    found = {("broken", name): rows for name, rows in evaluator.broken(old, new).items()}
    found |= {("breaks", name): rows for name, rows in evaluator.breaks(old).items()}
    found |= {"penalty": evaluator.penalty(old, new)}
    found |= {"justified": evaluator.justified(old, new, actions)}
    return {key: list(rows) for key, rows in found.items() if np.any(rows)}


@pytest.mark.parametrize("seed", seeds(50))
def test_random_policies_judge_every_change_alike_in_all_three_files(seed, tmp_path):
    random = Random(seed)
    written = random_policy(random)
    print(written.to_yaml())
    policy = load(written)
    olds = [random_record(random, written, untidy=True) for _ in range(60)]
    others = olds[1:] + olds[:1]
    mixed = [{n: random.choice([a, b])[n] for n in a} for a, b in zip(olds, others, strict=True)]
    news = [meaning.with_formulas(written, *pair) for pair in zip(olds, mixed, strict=True)]
    old, new = (Codec(policy).read(written.to_frame(each)).codes for each in (olds, news))
    actions = np.random.default_rng(seed).random(old.shape) < 0.6

    turtle = reloaded(to_turtle(policy), tmp_path / "policy.ttl", policy.data)
    again = reloaded(to_yaml(turtle), tmp_path / "again.yaml", policy.data)

    for converted in (turtle, again):
        assert converted.features == policy.features
        assert judgements(converted, old, new, actions) == judgements(policy, old, new, actions)


@pytest.mark.parametrize("seed", seeds(12))
@pytest.mark.parametrize("language", [random_ontologies, random_shapes], ids=["owl", "shacl"])
def test_random_ontologies_judge_every_change_alike_as_yaml(language, seed, tmp_path):
    random = Random(seed)
    # An axiom that ties a column to an employer, who has no column, would be refused.
    lines = [line for line in language.random_text(random).split("\n") if ":employer" not in line]
    policy = judging.load(tmp_path, "\n".join(lines), language.FEATURES)
    records = pd.DataFrame([language.random_record(random) for _ in range(60)], dtype=object)
    old = Codec(policy).read(records.reindex(columns=policy.columns)).codes
    actions = np.random.default_rng(seed).random(old.shape) < 0.5
    new = np.where(actions | np.roll(actions, 1, axis=0), old[::-1], old)

    converted = reloaded(to_yaml(policy), tmp_path / "converted.yaml", None)

    assert converted.features == policy.features
    assert judgements(converted, old, new, actions) == judgements(policy, old, new, actions)
