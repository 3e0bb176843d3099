import json

import pandas as pd
import pytest

import ifonly
from tests.cli.running import run

POLICY = """\
id: who
others: never
features:
  years:   {min: 0, max: 40, change: increase}
  age:     {min: 18, max: 99, change: derived}
  debt:    {min: 0, max: 9000, step: 100, change: decrease}
  rate:    {formula: debt / age}
  score:   {type: number, missing: [-9], change: never}
  town:    {type: category, change: never}
  housing: {one_hot: {own: own, rent: "-rent"}}
rules:
  time-passes: {set: {age: old(age) + delta(years)}}
"""
MODEL = """\
def model(rows):
    is_known = rows.score == rows.score
    is_sound = (rows.years >= 3) & (rows.own == 0) & is_known
    return is_sound.map({True: "yes", False: "no"})
"""
ROWS = pd.DataFrame(
    {
        "who": ["007", "008"],
        "years": [1, 5],
        "age": [30, 40],
        "debt": [500, 900],
        "score": [-9, 700],
        "town": ["Leeds", "York"],
        "own": [0, 1],
        "rent": [1, 0],
    }
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "policy.yaml").write_text(POLICY)
    (tmp_path / "model.py").write_text(MODEL)
    ROWS.to_csv("rows.csv", index=False)
    return tmp_path


def policy_with(folder, old="", new=""):
    (folder / "policy.yaml").write_text(POLICY.replace(old, new))
    return ifonly.load_policy(folder / "policy.yaml")


@pytest.fixture
def model(folder):
    return ifonly.load_model("model.py:model")


@pytest.fixture
def issued(folder, model):
    return list(ifonly.Explainer(model, policy_with(folder), "yes").explain_many(ROWS))


@pytest.mark.parametrize(
    ("name", "more", "statuses"),
    [
        ("advice.jsonl", (), ["holds", "holds"]),
        ("advice.jsonl", ("--rows", "rows.csv"), ["holds", "holds"]),
        ("advice.csv", ("--rows", "rows.csv"), ["holds", "holds"]),
        ("advice.csv", (), ["invalid", "holds"]),  # the CSV has lost the -9
    ],
)
def test_our_own_advice_holds(folder, name, more, statuses):
    common = ("policy.yaml", "--model", "model.py:model")
    assert run("explain", *common, "--rows", "rows.csv", "--target", "yes", "-o", name).status == 0

    ended = run("verify", *common, "--counterfactuals", name, *more, "--format", "json")

    assert [each["status"] for each in ended.objects] == statuses
    assert [each["id"] for each in ended.objects] == ["007", "008"]
    assert ended.objects[1]["changes"] == {"housing": {"from": "own", "to": "-rent"}}
    assert ended.status == ("invalid" in statuses)


def test_a_stricter_policy_names_what_is_now_broken(folder, issued):
    policy = policy_with(folder, "change: increase", "max_increase: 1")
    assert [each.broken for each in ifonly.verify(issued, policy)] == [["max_increase(years)"], []]


def test_a_consequence_that_no_rule_gives_any_more_is_caught(folder, issued):
    (folder / "new.yaml").write_text(POLICY.partition("rules:")[0].replace("derived", "any"))
    first, _ = ifonly.verify(issued, ifonly.load_policy("new.yaml"))
    assert (first.status, first.broken, first.uncaused) == ("fails", [], ["age"])


def test_a_new_model_is_asked_about_the_target_that_the_advice_had(folder, issued):
    def newer(rows):
        return (rows.age > 35).map({True: "yes", False: "no"})

    verdicts = ifonly.verify(issued, policy_with(folder), newer)
    assert [(x.admissible, x.accepted, x.already) for x in verdicts] == [
        (True, False, False),
        (True, True, True),
    ]


def test_dices_json_is_judged_record_by_record(folder):
    features = list(ROWS.columns[1:])
    original = ROWS.loc[1, features].to_dict()
    moved = {"own": "0", "rent": "1"}
    changes = [moved, moved | {"town": "Hull"}, moved | {"debt": 812.5}, {"rent": 1}, {"debt": 0}]
    saved = {
        "test_data": [[[*original.values(), 0]]] * 2,
        "cfs_list": [None, [[*(original | each).values(), 1] for each in changes]],
        "feature_names": features,
        "feature_names_including_target": [*features, "outcome"],
        "metadata": {"version": "2.0"},
    }
    (folder / "dice.json").write_text(json.dumps(saved, indent=1))

    def numbered(rows):
        return rows.rent

    verdicts = ifonly.verify("dice.json", policy_with(folder), numbered)

    assert [(x.row, x.rank, x.admissible, x.accepted, x.broken) for x in verdicts] == [
        (1, 1, True, True, []),
        (1, 2, False, True, ["change(town)", "domain(town)"]),
        (1, 3, False, True, ["domain(debt)"]),
        (1, 4, False, None, []),
        (1, 5, True, False, []),
    ]
    assert "own" in verdicts[3].message


@pytest.mark.parametrize("key", [{"who": ["008", "007"]}, {"row": [1, 0]}])
def test_a_table_is_matched_by_id_or_by_row(folder, key):
    changed = pd.DataFrame(key | {"debt": [600, 600]})
    verdicts = ifonly.verify(changed, policy_with(folder), originals=ROWS)
    assert [(x.id, x.broken) for x in verdicts] == [("008", []), ("007", ["change(debt)"])]


def test_with_no_model_an_unlisted_column_falls_under_others(folder):
    originals, changed = ROWS.assign(sex="F"), ROWS.assign(sex=["F", "M"])
    strict = ifonly.verify(changed, policy_with(folder), originals=originals)
    free = ifonly.verify(changed, policy_with(folder, "others: never", ""), originals=originals)
    assert [each.broken for each in strict] == [[], ["change(sex)"]]
    assert [each.unchecked for each in free] == [[], ["sex"]]


def test_a_record_on_which_the_model_fails_does_not_lose_the_others(folder, issued):
    def fussy(rows):
        assert (rows.town != "Leeds").all()
        return ["yes"] * len(rows)

    verdicts = ifonly.verify(issued, policy_with(folder), fussy)
    assert [each.status for each in verdicts] == ["invalid", "holds"]


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("a.json", "", "bad-advice"),
        ("a.json", '{"cfs_list": []}', "bad-advice"),
        ("a.json", "[1]", "bad-advice"),
        ("a.jsonl", '{"counterfactuals": []}\n{"counterf', "bad-advice"),
        ("a.csv", "debt,years\n1,1\n2,2\n3,3\n", "unmatched-advice"),
        ("a.csv", "who,debt\n009,1\n", "unmatched-advice"),
        ("a.csv", "row,debt\n2,1\n", "unmatched-advice"),
        ("a.csv", "row,dept\n1,100\n", "unmatched-advice"),
    ],
)
def test_advice_that_cannot_be_used_is_refused(folder, name, text, code):
    (folder / name).write_text(text)
    ended = run("verify", "policy.yaml", "--counterfactuals", name, "--rows", "rows.csv")
    assert ended.status == 2 and f"error[{code}]" in ended.err and name in ended.err
