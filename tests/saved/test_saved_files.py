"""What users store must open in every later release.

Each folder holds files as that release wrote or read them. Never edit one: add a folder instead.
"""

import json
from pathlib import Path

import pytest

import ifonly
from tests.cli.running import run

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/policy.yaml"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name, autouse=True)
def release(request, monkeypatch):
    monkeypatch.chdir(request.param)


def saved_results():
    return [json.loads(line) for line in Path("advice.jsonl").read_text("utf-8").splitlines()]


def as_much_as(saved, now):
    """`now`, without the keys that later releases have added."""
    if isinstance(saved, dict) and isinstance(now, dict):
        return {key: as_much_as(value, now[key]) for key, value in saved.items()}
    if isinstance(saved, list) and isinstance(now, list) and len(saved) == len(now):
        return list(map(as_much_as, saved, now))
    return now


def test_saved_results_open_whole():
    saved = saved_results()
    opened = [ifonly.Result.from_dict(each).to_dict() for each in saved]
    assert {each["status"] for each in saved} == {"optimal", "impossible", "already", "invalid"}
    assert as_much_as(saved, opened) == saved


def test_a_saved_policy_passes_its_cases_and_gives_the_saved_answers():
    assert ifonly.run_tests(ifonly.load_policy("policy.yaml")).passed

    ended = run(
        *("explain", "policy.yaml", "--model", "model.yaml", "--rows", "rows.csv"),
        *("--target", "approved", "--responsibility", "--reasons", "--ranges", "--format", "json"),
    )

    saved = [each | {"provenance": {}, "message": None} for each in saved_results()]
    assert as_much_as(saved, [each | {"message": None} for each in ended.objects]) == saved


@pytest.mark.parametrize("advice", ["advice.jsonl", "advice.csv"])
def test_saved_advice_can_be_verified(advice):
    ended = run(
        *("verify", "policy.yaml", "--model", "model.yaml"),
        *("--counterfactuals", advice, "--format", "json"),
    )

    assert [(each["id"], each["status"]) for each in ended.objects] == [("007", "holds")]
