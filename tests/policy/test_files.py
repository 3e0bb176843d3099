import json
import os
import pickle
import subprocess
import sys
from importlib.resources import files

import jsonschema
import pandas as pd
import pytest
import yaml

from ifonly import DataError, PolicyError, load_policy
from ifonly.ir.diagnostics import OptionError
from ifonly.ir.features import Change, Column
from ifonly.readers.draft import Draft, FeatureDraft, Setting
from ifonly.readers.linking import link
from ifonly.readers.yaml_files.definition import schema_text
from ifonly.readers.yaml_files.drafting import read_yaml
from tests.policy.helpers import FEATURES

BASE = "others: never\nfeatures: {age: {min: 18, max: 100}}\nrules: {adult: age >= 18}"
RULES = """\
rules:
  seniors: age > 80 ⇒ ¬fit
  degrees: {if: education > old(education), then: delta(age) >= 2, because: They take time}
"""
ROW = {
    "fit": True, "age": 30, "pay": 1000, "hours-per-week": 40, "gender": "F",
    "education": "school", "term": 6, "h_own": 1, "h_rent": 0, "r_a": 1, "r_b": 0, "r_c": 0,
    "s_1k": 0, "s_5k": 0, "burden": 0.03,
}  # fmt: skip


def test_included_files_come_first_are_read_once_and_add_to_each_other(write, load):
    write(BASE, "common/base.yaml")
    write("include: base.yaml\nfeatures: {fit: {type: boolean}}", "common/more.yaml")
    policy = load("""
        include: [common/more.yaml, common/base.yaml]
        features: {pay: {min: 0, max: 9}, age: {max: 100.0, step: 1, change: increase}}
    """)
    assert policy.columns == ("age", "fit", "pay")
    assert (policy.feature("age").minimum, policy.feature("age").change) == (18, Change.INCREASE)
    assert [path.name for path in policy.files] == ["policy.yaml", "more.yaml", "base.yaml"]


def test_files_may_not_disagree(write, errors):
    write(BASE, "base.yaml")
    found = errors(
        "include: base.yaml\nothers: any\nfeatures: {age: {max: 70}}\nrules: {adult: true}"
    )
    assert [(error.line, error.code) for error in found] == [
        (2, "conflicting-setting"),
        (3, "conflicting-setting"),
        (4, "duplicate-rule"),
    ]
    assert all("base.yaml:" in error.message for error in found)


@pytest.mark.parametrize(
    "text",
    [
        "override: true\nfeatures: {age: {max: 70}}\nrules: {adult: age >= 21}",
        "features: {age: {max: 70, override: true}}\n"
        "rules: {adult: {always: age >= 21, override: true}}",
    ],
)
def test_override_wins_in_either_order(write, load, text):
    paths = [write(BASE, "base.yaml"), write(text, "local.yaml")]
    expected = load("features: {age: {min: 18, max: 70}}\nrules: {adult: age >= 21}")
    assert load_policy(paths) == load_policy(paths[::-1]) == expected


def test_a_guess_yields_to_what_is_stated(write):
    guesses = {"type": "number", "min": 0, "max": 500}
    features = [
        FeatureDraft(name, {key: Setting(value, is_guess=True) for key, value in guesses.items()})
        for name in "ab"
    ]
    stated = read_yaml(write("features: {a: {max: 9}, b: {values: [1, 2]}}"))
    a, b = link([Draft(features=features), stated]).policy.features
    assert (a.minimum, a.maximum, b.kind, b.maximum) == (0, 9, "category", None)


def test_a_file_cannot_include_itself(write, errors):
    write("include: policy.yaml", "other.yaml")
    assert [error.code for error in errors("include: other.yaml")] == ["include-cycle"]


def test_an_address_is_not_downloaded(errors):
    (error,) = errors("include: https://example.invalid/policy.yaml")
    assert "ever downloaded" in error.help


def test_data_is_found_beside_the_policy_unless_it_is_replaced(write, load):
    write("Age ;id\n20,5;007\n40;008\n", "people.csv")
    policy = load("data: people.csv\nid: id\nfeatures: {age: }")
    assert (policy.feature("age").minimum, policy.id_column) == (20.5, "id")
    frame = pd.DataFrame({"age": [3, 5]})
    assert load("data: gone.csv\nfeatures: {age: }", data=frame).feature("age").maximum == 5


@pytest.mark.parametrize(("source", "data"), [([], None), ({}, None), ("policy.yaml", [1])])
def test_an_argument_of_the_wrong_kind_is_refused(source, data):
    with pytest.raises(OptionError):
        load_policy(source, data)


def test_anchors_and_merge_keys_share_settings(load):
    policy = load("features:\n  a: &money {min: 0, max: 9}\n  b: {<<: *money, max: 5}\n  c: *money")
    assert [feature.maximum for feature in policy.features] == [9, 5, 9]


def test_the_way_a_file_is_saved_does_not_matter(load, tmp_path):
    saved = tmp_path / "windows.YML"
    saved.write_text(f"---\n{FEATURES}{RULES}\n---\n", encoding="utf-8-sig", newline="\r\n")
    pasted = (FEATURES + RULES).replace("  ", "\xa0\xa0").replace(": ", ":\xa0")
    assert load_policy(saved) == load(pasted) == load(FEATURES + RULES)


def test_a_policy_in_another_encoding_says_how_to_save_it(tmp_path):
    path = tmp_path / "policy.yaml"
    path.write_text("id: número", encoding="cp1252")
    with pytest.raises(PolicyError, match="save it as UTF-8"):
        load_policy(path)


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        ({}, set()),
        ({"age": 85}, {"seniors"}),
        ({"education": "master", "gender": "M"}, {"degrees", "change(gender)"}),
        ({"pay": 1250, "housing": "free"}, {"domain(pay)"}),
        ({"age": 40, "burden": 0.5}, {"formula(burden)"}),
    ],
)
def test_broken_rules(load, change, broken):
    assert set(load(FEATURES + RULES).broken_rules(pd.Series(ROW), change)) == broken


def test_a_misspelt_column_in_a_change_is_not_taken_for_no_change(load):
    with pytest.raises(DataError, match="did you mean `age`"):
        load(FEATURES).broken_rules(ROW, {"agee": 85})


def test_extra_rules_are_named_by_their_text(load):
    policy = load(FEATURES)
    stricter = policy.with_rules(["not changed(housing)"])
    assert stricter.broken_rules(ROW, {"h_own": 0}) == ["not changed(housing)"]
    assert policy.rules == ()
    with pytest.raises(PolicyError) as raised:
        policy.with_rules(["agee > 1", "age >"])
    assert {error.code for error in raised.value.diagnostics} == {
        "unknown-name",
        "condition-syntax",
    }


def test_a_policy_survives_pickling(load):
    policy = load(FEATURES + RULES + "tests: {a: b}", data=pd.DataFrame([ROW]))
    policy.broken_rules(ROW, ROW)
    copy = pickle.loads(pickle.dumps(policy))
    assert copy == policy
    assert copy.with_rules(["fit"]).broken_rules(ROW, {"fit": False}) == ["fit"]


def test_the_fingerprint_follows_the_meaning(load):
    fingerprint = load(FEATURES + RULES).fingerprint
    reworded = "# note\n" + FEATURES + RULES.replace("⇒ ¬", "=> not ").replace("They", "All")
    assert load(reworded).fingerprint == fingerprint
    assert load(FEATURES + RULES.replace("80", "81")).fingerprint != fingerprint


def in_fresh_process(code, hash_seed="0"):
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    command = [sys.executable, "-c", f"import sys, ifonly\n{code}"]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout


def test_the_fingerprint_is_the_same_in_every_process(write):
    write("a,b\n" + "".join(f"k{n},{n}\n" for n in range(20)), "data.csv")
    path = write("data: data.csv\nfeatures: {a: , b: }\nrules: {r: {observed: [a, b]}}")
    printed = in_fresh_process(f"print(ifonly.load_policy({str(path)!r}).fingerprint)", "7")
    assert printed.strip() == load_policy(path).fingerprint


def test_a_policy_without_data_loads_no_heavy_library(write):
    code = f"ifonly.load_policy({str(write(FEATURES + RULES))!r})\n"
    code += "print({'numpy', 'pandas', 'rdflib'} & set(sys.modules))"
    assert in_fresh_process(code).strip() == "set()"


def test_the_shipped_schema_is_current():
    shipped = files("ifonly.ontology").joinpath("policy.schema.json").read_text(encoding="utf-8")
    fix = "python -m ifonly.readers.yaml_files.definition > ontology/policy.schema.json"
    assert shipped == schema_text(), fix


def test_the_schema_knows_the_keys_of_a_test_case():
    validator = jsonschema.Draft7Validator(json.loads(schema_text()))
    case = {"from": {"age": 30, "pay": None}, "set": {"age": 29}}
    assert validator.is_valid({"tests": {"younger": case | {"forbidden_by": "change(age)"}}})
    assert not validator.is_valid({"tests": {"younger": case | {"forbiden_by": "change(age)"}}})


def test_the_schema_takes_the_examples_and_refuses_mistakes(examples):
    schema = json.loads(schema_text())
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    texts = [path.read_text(encoding="utf-8") for path in examples.glob("*/policy.yaml")]
    for text in [*texts, FEATURES + RULES]:
        validator.validate(yaml.safe_load(text))
    for text in ("feature: {}", "features: {a: {step: 0}}", "rules: {r: {nevr: a}}", "others: no"):
        assert not validator.is_valid(yaml.safe_load(text))


ONTOLOGY = """
    @prefix : <urn:example#> .
    @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :Manager a owl:Class ; rdfs:subClassOf :Employed .
    :Employed a owl:Class .
    :Person a owl:Class .
"""


def test_an_included_ontology_is_bound_again_to_a_models_inputs(write, load):
    write(ONTOLOGY, "jobs.ttl")
    policy = pickle.loads(
        pickle.dumps(load("include: jobs.ttl\nsubject: Person", columns=["manager"]))
    )
    completed = policy.for_model([Column("manager"), Column("employed")])
    assert set(completed.columns) == {"manager", "employed"}
    assert completed.broken_rules({"manager": 0, "employed": 0}, {"manager": 1})
    assert not completed.broken_rules({"manager": 0, "employed": 1}, {"manager": 1})
    assert [path.name for path in completed.files] == ["policy.yaml", "jobs.ttl"]
