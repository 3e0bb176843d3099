"""A deep forest's votes often tie, and the program must know that a tie is no win."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import ifonly
from ifonly.evaluate.records import Codec
from ifonly.lower.layout import Layout
from ifonly.search.engine import Engine

RECORDS = pd.DataFrame(product(range(6), repeat=3), columns=list("abc"), dtype=float)


@pytest.mark.parametrize(("target", "threshold"), [(1, None), (0, None), (1, 0.75), (1, 0.6)])
def test_the_program_admits_every_win_and_no_tie_of_whole_votes(target, threshold, tmp_path):
    random = np.random.default_rng(0)
    data = RECORDS.sample(260, replace=True, random_state=0)
    forest = RandomForestClassifier(4, random_state=0).fit(data, random.integers(0, 2, len(data)))
    (tmp_path / "policy.yaml").write_text("others: any")
    policy = ifonly.load_policy(tmp_path / "policy.yaml", data=RECORDS)
    explainer = ifonly.Explainer(forest, policy, target, threshold)
    goal = explainer.model.goal(explainer.target, explainer.policy)
    codec = Codec(explainer.policy, explainer.model.columns)
    layout = Layout(explainer.policy, goal, codec, counted=range(3))
    engine = Engine(layout)
    row = engine.open_row(layout.originals(codec.read(RECORDS), np.array([0]))[0])

    admitted = np.array(
        [engine.solver.admits([*row.assumptions, *row.describe(x)]) for x in RECORDS.to_numpy()]
    )

    wins = explainer.target.reached(explainer.model.predict(RECORDS))
    votes = np.array([tree.predict_proba(RECORDS.to_numpy())[:, 1] for tree in forest.estimators_])
    is_whole = (votes % 1 == 0).all(axis=0)
    assert (votes * 2**16 % 1).any() and (is_whole & (votes.sum(axis=0) == 2)).any()
    assert admitted[wins].all()
    assert (admitted == wins)[is_whole].all()
