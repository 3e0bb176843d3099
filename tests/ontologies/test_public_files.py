"""Ontologies that others wrote, and the W3C's OWL 2 test cases that fit one record."""

import re
from itertools import product
from xml.etree import ElementTree

import pandas as pd
import pytest

from ifonly import load_policy
from ifonly.emit.text import policy_text
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from tests.ontologies.kit import errors, outcome

CONSISTENT = [
    "Consistent Datatype restrictions with Different Types",
    "Plus and Minus Zero Integer",
    "consistent-dataproperty-disjointness",
    "consistent-integer-filler",
]
INCONSISTENT = [
    "Contradicting datatype Restrictions",
    "Different types in Datatype Restrictions and Complement",
    "Inconsistent Byte Filler",
    "Inconsistent Data Complement with the Restrictions",
    "Inconsistent Disjoint Dataproperties",
    "New-Feature-DisjointDataProperties-001",
    "New-Feature-NegativeDataPropertyAssertion-001",
    "datatype-restriction-min-max-inconsistency",
    "functionality-clash",
    "inconsistent-integer-filler",
    "inconsistent_datatypes",
    "string-integer-clash",
    "DisjointClasses-002",
]


@pytest.fixture
def public(shared):
    return shared / "ontologies" / "public"


def with_yaml(folder, path, yaml, **options):
    (folder / "more.yaml").write_text(yaml)
    return load_policy([path, folder / "more.yaml"], **options)


def test_six_syntaxes_saved_by_the_owl_api_compile_alike(shared):
    folder = shared / "ontologies" / "syntaxes"
    first, *others = (
        load_policy(folder / f"hiring.{suffix}")
        for suffix in ("ofn", "owx", "ttl", "rdf", "nt", "jsonld")
    )

    def program(policy):
        return re.sub(r"\S*hiring\.\w+(:\d+)?", "", policy_text(policy))

    for other in others:
        assert (other.features, other.rules) == (first.features, first.rules)
        assert (other.fingerprint, program(other)) == (first.fingerprint, program(first))
    man = {"age": 85, "bmi": 30, "gender": "M", "job": "clerk", "weight": 110}
    assert first.broken_rules(*[man | {"fit": False}] * 2) == ["heavy-men"]
    (name,) = first.broken_rules(*[man | {"fit": True}] * 2)
    assert next(r for r in first.rules if r.name == name).because == "Nobody over 80 is fit"
    assert [each.code for each in errors(load_policy, folder / "hiring.omn")] == [
        "unsupported-syntax"
    ]


def test_the_ethical_decisions_are_classified_as_their_authors_report(public, tmp_path):
    decisions = pd.DataFrame(
        [(0.25, 0.45, 0.65), (0.75, 0.35, 0.25), (0.9, 0.75, 0.2)],
        columns=["autonomy_score", "fairness_score", "harm_score"],
    )
    rules = "rules: {low: {never: UnacceptableDecision}, high: {never: HighAcceptabilityDecision}}"
    policy = with_yaml(tmp_path, public / "ethical_decision_swrl.rdf", rules, data=decisions)
    found = [policy.broken_rules(row, row) for row in decisions.to_dict("records")]
    assert found == [["low"], [], ["high"]]


def test_each_malformed_restriction_is_reported_at_its_line(public):
    found = errors(load_policy, public / "ethical_decision_bad_restrictions.ttl")
    assert [each.code for each in found] == ["unsupported-axiom"] * 8
    assert all("`hasValue` and `someValuesFrom`" in each.message for each in found)
    assert len({each.line for each in found}) == 8


def test_the_people_ontology_gives_age_classes(public, tmp_path):
    path, data = public / "people_ontology.ttl", pd.DataFrame({"age": [5, 60]})
    assert [each.code for each in errors(load_policy, path)] == ["no-subject"]
    policy = with_yaml(tmp_path, path, "subject: Person\nrules: {adults: Adult}", data=data)
    found = [policy.broken_rules({"age": age}, {"age": age}) for age in (17, 18)]
    assert found == [["adults"], []]


def test_the_paracetamol_denial_reaches_past_the_record(public, tmp_path):
    path = public / "paracetamol_functional.owl"
    (error,) = errors(with_yaml, tmp_path, path, "subject: Patient")
    assert (error.code, error.line) == ("unsupported-axiom", 29)
    policy = with_yaml(tmp_path, path, f"subject: Patient\nignore: [{error.origin.rule}]")
    assert outcome(policy, error.origin.source) == "ignored"


@pytest.fixture(scope="module")
def premises(shared):
    cases = ElementTree.parse(shared / "ontologies" / "w3c-owl2" / "all.rdf").getroot()
    return {case.findtext("{*}identifier"): case.findtext("{*}fsPremiseOntology") for case in cases}


def as_record(premise):
    """What the case asserts of its one individual, said of every record instead."""
    name, literal = r":\w+", r'"[^"]*"(?:\^\^xsd:\w+)?'
    fact = rf"DataPropertyAssertion\(\s*({name})\s+{name}\s+({literal})\s*\)"
    premise = re.sub("Negative" + fact, r"DisjointClasses(:Record DataHasValue(\1 \2))", premise)
    premise = re.sub(fact, r"SubClassOf(:Record DataHasValue(\1 \2))", premise)
    premise = re.sub(
        r"(?s)ClassAssertion\((.*?)\s:(?:a|Stewie)\s*\)", r"SubClassOf(:Record \1)", premise
    )
    assert "Assertion" not in premise and ":Record" in premise
    return premise


@pytest.mark.parametrize("case", CONSISTENT + INCONSISTENT)
@pytest.mark.parametrize("has_columns", [True, False])
def test_a_record_is_admissible_just_when_the_w3c_case_is_consistent(
    premises, tmp_path, case, has_columns
):
    """Its properties are columns, whose values are tried in turn, or else have no column."""
    premise = as_record(premises[case])
    names = re.findall(r"Declaration\(\s*DataProperty\(\s*:(\w+)", premise) if has_columns else []
    numbers = {
        int(each) + step for each in re.findall(r'"(-?\d+)"', premise) for step in (-1, 0, 1)
    }
    texts = sorted({*re.findall(r'"([A-Za-z ]+)"', premise), "other"})
    extended = premise.rstrip()[:-1] + "Declaration(DataProperty(:unused)))"
    (tmp_path / "case.ofn").write_text(extended)
    admitted = False
    for kind, values in (("{type: number", [0, *numbers]), (f"{{values: {texts}", texts)):
        columns = [*names, "unused"]
        features = ", ".join(f"{name}: {kind}, change: never}}" for name in columns)
        yaml = f"subject: Record\nfeatures: {{{features}}}"
        if kind.startswith("{values") and names and "DatatypeRestriction" in premise:
            continue  # a numeric facet on a column of text is refused as a mistake
        policy = with_yaml(tmp_path, tmp_path / "case.ofn", yaml, columns=columns)
        records = pd.DataFrame(product([None, *values], repeat=len(columns)), columns=columns)
        codes = Codec(policy).read(records).codes
        admitted |= bool(Evaluator(policy).admissible(codes, codes).any())
    assert admitted == (case in CONSISTENT)
