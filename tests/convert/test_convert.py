import re
import shutil
from importlib.resources import files

import pytest
from rdflib import OWL, RDF, RDFS, Graph

from ifonly.authoring.convert import to_turtle, to_yaml
from ifonly.policy import load_policy
from ifonly.readers.ontologies.graph import IFONLY, SWRL
from ifonly.readers.yaml_files.definition import FEATURE_KEYS, POLICY_KEYS, RULE_KEYS
from tests.cli.running import run
from tests.convert.test_round_trip import reloaded

FEATURES = """
features:
  age: {min: 0, max: 99}
  pay: {min: 0, max: 9, step: 0.5}
  fit: {type: boolean}
  job: {values: [clerk, mover, pilot]}
"""
AWKWARD = r"""
id: "row: no"
others: never
missing: [-9, "n/a"]
features:
  hours-per-week: {min: 0.0, max: 1.0, label: '"usual" hours # a week', unit: "%", reason: "R: 1"}
  hours per week: {values: ["yes", "no", "010", "a, b", "it's", "null", "größer 😀", 'back\slash']}
  Record: {order: [3, 1, 2], change: increase}
  年齢: {type: boolean, values: ["no", "yes"]}
  risk: {one_hot: {risk a: "[0, 64)", risk b: "[64, 71)"}, baseline: "[71, inf)"}
  savings: {thermometer: {s1: 1000, s5: 5000}}
  country: {change: never}
concepts:
  Record two: "`hours-per-week` > 0.5"
rules:
  "first: rule":
    never: '`hours per week` in ["it''s", "a, b", "back\\slash", "010"] and `Record two`'
    because: "Line one\nline \"two\" \e[31m"
  its twin: '`hours per week` != "null"'
  the twin: '`hours per week` != "null"'
  abroad: {if: country == "NO", set: {hours per week: "no", 年齢: "yes"}}
  at home: country not in ["SE", "dk"] or 年齢
  buckets: {avoid: "`risk a` and savings >= 5000", weight: 0.25}
tests:
  one case: {from: {Record: 3, hours per week: "010"}, set: {Record: 1}, allowed: true}
"""


def written(folder, text):
    return reloaded(text, folder / "policy.yaml", None)


@pytest.mark.parametrize(
    ("rule", "form"),
    [
        ("age > 80 => not fit", "axiom"),
        ("{never: job != 'pilot' and (missing(age) or 3 <= pay), existing: allow}", "axiom"),
        ("fit <=> age == 30", "axiom"),
        ("2 * pay + 1 < abs(age - 3)", "swrl"),
        ("{if: job == 'mover' and age < 70, set: {fit: true}}", "swrl"),
        ("{set: {pay: age * 0.1}}", "swrl"),
        ("age / pay < 3", "annotation"),
        ("delta(age) >= 0", "annotation"),
        ("{avoid: fit}", "annotation"),
    ],
)
def test_a_rule_is_standard_owl_or_swrl_where_that_means_the_same(tmp_path, rule, form):
    policy = written(tmp_path, f"{FEATURES}rules:\n  only: {rule}")

    graph = Graph().parse(data=to_turtle(policy), format="turtle")

    forms = {
        "axiom": (None, RDFS.subClassOf, None),
        "swrl": (None, RDF.type, SWRL.Imp),
        "annotation": (None, RDF.type, IFONLY.Rule),
    }
    assert [name for name, pattern in forms.items() if pattern in graph] == [form]


def test_awkward_names_and_texts_survive_both_ways(tmp_path):
    policy = written(tmp_path, AWKWARD)

    turtle = reloaded(to_turtle(policy), tmp_path / "policy.ttl", None)
    again = written(tmp_path, to_yaml(turtle))

    def remarks(each):
        features = [(f.label, f.unit, f.reason, f.spelling) for f in each.features]
        return features, [(r.name, r.because) for r in each.rules], each.id_column, each.others

    for converted in (turtle, again):
        assert converted.features == policy.features
        assert remarks(converted) == remarks(policy)
        assert converted.concepts == policy.concepts
    assert to_yaml(again).split("tests:")[1] == to_yaml(policy).split("tests:")[1]
    assert written(tmp_path, to_yaml(policy)).fingerprint == policy.fingerprint


@pytest.mark.parametrize(
    "name", ["diabetes/clinic.ttl", "hiring/hiring.ttl", "buckets/policy.yaml"]
)
def test_an_example_as_yaml_is_the_same_policy(examples, tmp_path, name):
    policy = load_policy(examples / name)

    assert written(tmp_path, to_yaml(policy)).fingerprint == policy.fingerprint


def test_the_command_keeps_the_data_in_reach_of_the_new_file(examples, tmp_path):
    source = shutil.copytree(examples / "loan", tmp_path / "loan") / "policy.yaml"
    turtle, back = tmp_path / "loan.ttl", tmp_path / "loan" / "back.yml"

    assert run("convert", source, "-o", turtle).status == 0
    assert run("convert", turtle, "-o", back).status == 0

    assert "data: applicants.csv" in back.read_text()
    assert load_policy(back).features == load_policy(source).features
    assert run("convert", turtle, "-o", tmp_path / "loan.rdf").status == 2
    assert run("convert", source).out.startswith("@prefix")
    assert run("convert", source, "--to", "yaml", "-o", source).status == 2


def test_the_vocabulary_declares_every_key_and_no_other():
    text = files("ifonly.ontology").joinpath("ifonly.ttl").read_text(encoding="utf-8")
    graph = Graph().parse(data=text, format="turtle")
    # These have a standard spelling, or are how the others are grouped.
    standard = {"label", "term", "include", "features", "concepts", "rules"}
    keys = {*FEATURE_KEYS, *RULE_KEYS, *POLICY_KEYS, "column", "position", "rule", "concept"}

    declared = set(graph.subjects(RDF.type, OWL.AnnotationProperty))

    assert declared == {
        IFONLY[re.sub("_(.)", lambda match: match[1].upper(), key)] for key in keys - standard
    }
    assert run("convert", "--vocabulary").out == text
