"""The benchmark's check that exact tools agree. The peers themselves are not needed."""

import importlib
from pathlib import Path

import pytest

ANSWER = {"proved": True, "found": True, "valid": True, "admissible": True, "on_grid": True}
BEST = ANSWER | {"size": 2, "distance": 0.5}


@pytest.fixture
def check_agreement(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("peer_suite.scoring").check_agreement


@pytest.mark.parametrize(
    ("peer", "order", "theirs", "refuted"),
    [
        ("treecf", "size", BEST | {"distance": 0.50001}, None),
        ("treecf", "size", BEST | {"size": 1, "distance": 0.9}, "ifonly"),
        ("treecf", "distance", BEST | {"size": 1, "distance": 0.9}, "treecf"),
        ("treecf", "distance", BEST | {"distance": 0.9, "proved": False}, None),
        ("treecf", "distance", BEST | {"distance": 0.4, "proved": False}, "ifonly"),
        ("treecf", "distance", BEST | {"distance": 0.4, "valid": False}, "treecf"),
        ("treecf", "size", BEST | {"found": False}, "treecf"),
        ("treecf", "size", BEST | {"distance": 0.4, "on_grid": False}, None),
        ("ocean", "size", BEST | {"distance": 0.9}, None),
    ],
)
def test_a_better_answer_refutes_a_proof(check_agreement, peer, order, theirs, refuted):
    question = {"workload": "w", "seed": 0, "order": order, "policy": "frozen", "rows": 1}
    scores = [
        question | {"tool": "ifonly", "by_row": [BEST]},
        question | {"tool": peer, "by_row": [theirs]},
    ]

    _, faults = check_agreement(scores)

    assert [f"{refuted}'s proof is refuted" in each for each in faults] == [True] * bool(refuted)
