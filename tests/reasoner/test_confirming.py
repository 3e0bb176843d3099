from dataclasses import replace

import pytest
from rdflib import Graph

from ifonly.authoring.reasoner import confirm_with_reasoner
from ifonly.authoring.reasoner.confirming import Hearing
from ifonly.authoring.reasoner.hermit import classify
from ifonly.ir.diagnostics import IfonlyError
from ifonly.policy import load_policy
from tests.reasoner.random_ontologies import atom, built_in, has, is_in
from tests.shacl.judging import load

AGE = "features: {age: {min: 0, max: 99}, job: {values: [clerk, mover]}}\nsubject: Person\n"
ADULTS = """:Person rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :age ; owl:allValuesFrom
    [ a rdfs:Datatype ; owl:onDatatype xsd:float ;
      owl:withRestrictions ( [ xsd:minInclusive 18 ] ) ] ] .
    :age rdfs:domain :Person ."""


def disagreements(*policies):
    """Of each policy, in one run of Java."""
    hearings = [Hearing(policy) for policy in policies]
    cases = [(hearing, hearing.boundary_records()) for hearing in hearings]
    hierarchies = classify([hearing.graph(records) for hearing, records in cases])
    assert None not in hierarchies
    return [
        [
            fault.message
            for v in hearing.verdicts(records, hierarchy)
            for fault in v.disagreements.values()
        ]
        for (hearing, records), hierarchy in zip(cases, hierarchies, strict=True)
    ]


def test_the_clinic_is_confirmed_from_a_graph_in_memory(java, examples):
    policy = load_policy(Graph().parse(examples / "diabetes" / "clinic.ttl"))

    (note,) = confirm_with_reasoner(policy)

    assert (note.code, note.severity) == ("reasoner-agrees", "note")
    assert " 0 not" not in note.message


def test_a_threshold_that_is_one_off_is_caught_either_way(java, examples):
    policy = load_policy(examples / "hiring" / "hiring.ttl")

    def miscompiled(age):
        wrong = policy.condition(f"not (age > {age} and fit)")
        rules = [replace(r, condition=wrong) if "senior" in r.name else r for r in policy.rules]
        return replace(policy, rules=tuple(rules))

    strict, right, lax = disagreements(miscompiled(79), miscompiled(80), miscompiled(81))

    assert strict and all("admits" in each and "age = 80" in each for each in strict)
    assert not right
    assert lax and all("refuses a record" in each and "age = 81" in each for each in lax)


def test_buckets_spellings_computed_values_and_ignored_axioms_are_put_rightly(java, tmp_path):
    def within(facets):
        values = (
            f"[ a rdfs:Datatype ; owl:onDatatype xsd:integer ; owl:withRestrictions ( {facets} ) ]"
        )
        return f"[ a owl:Restriction ; owl:onProperty :risk ; owl:someValuesFrom {values} ]"

    buckets = f""":Person owl:disjointUnionOf ( :Low :High ) . :High owl:disjointWith :Insured .
        :Low owl:equivalentClass {within("[ xsd:maxExclusive 64 ]")} .
        :High owl:equivalentClass {within("[ xsd:minInclusive 64 ]")} ."""
    spellings = """:Person owl:disjointWith [ a owl:Class ; owl:intersectionOf (
        [ a owl:Restriction ; owl:onProperty :job ; owl:hasValue "MOVER"@en ]
        [ a owl:Restriction ; owl:onProperty :age ; owl:hasValue "7"^^xsd:double ] ) ] ."""
    third = f"{has('age', ':x')} {built_in('divide', ':y', ':x', '3')}"
    computed = f""":Person a owl:Class .
        :p a swrl:Variable . :x a swrl:Variable . :y a swrl:Variable .
        [] a swrl:Imp ; swrl:body ( {third} ) ; swrl:head ( {has("third", ":y")} ) .
        [] a swrl:Imp ; swrl:body ( {has("third", ":y")} ) ; swrl:head ( {has("leave", ":y")} ) .
        [] a swrl:Imp ; swrl:body ( {has("third", ":y")} {built_in("greaterThan", ":y", "20")} ) ;
            swrl:head ( {is_in(":Old")} ) ."""
    least = atom("DatavaluedProperty", propertyPredicate=":least", argument1=":j", argument2=":y")
    lookup = f""":least a owl:DatatypeProperty . :mover :least 21 . :clerk :least 16 .
        :Person a owl:Class . :j a swrl:Variable . :p a swrl:Variable .
        :x a swrl:Variable . :y a swrl:Variable . :job a owl:ObjectProperty .
        [] a swrl:Imp ; swrl:head () ; swrl:body (
            {least} {has("job", ":j")} {has("age", ":x")} {built_in("lessThan", ":x", ":y")} ) ."""
    unforced = f""":Person rdfs:subClassOf [ a owl:Class ; owl:unionOf ( :A :B ) ] .
        :p a swrl:Variable . :x a swrl:Variable . {ADULTS}
        [] a swrl:Imp ; swrl:body ( {is_in(":A")} ) ; swrl:head ( {has("age", "30")} ) ."""
    policies = [
        load(tmp_path, unforced, AGE, columns=[], name="f"),
        load(tmp_path, lookup, AGE, columns=[], name="e"),
        load(tmp_path, buckets, "subject: Person", columns=["low", "high", "insured"], name="a"),
        load(tmp_path, spellings, AGE, columns=[], name="b"),
        load(
            tmp_path,
            computed,
            AGE.replace("{age", "{leave: {min: 0, max: 33}, age"),
            columns=[],
            name="c",
        ),
        load(tmp_path, ADULTS, AGE + "ignore: [person-subclassof-age-only-from-18]", name="d"),
    ]

    assert [bool(each.rules) for each in policies] == [True] * 5 + [False]
    assert disagreements(*policies) == [[]] * 6
    assert not any(Hearing(each).warnings for each in policies)


def test_an_ontology_that_contradicts_itself_is_reported(java, tmp_path):
    policy = load(tmp_path, ADULTS + ":tim :age 7 . :age a owl:DatatypeProperty .", AGE)

    assert [each.code for each in confirm_with_reasoner(policy)] == ["inconsistent-ontology"]


def test_hermit_is_given_no_import_annotation_or_address_of_the_authors(tmp_path):
    header = """<urn:example> a owl:Ontology ; owl:imports <urn:ifonly:vocabulary> ;
        <http://example.org/owlready#python_module> "os" ."""
    hearing = Hearing(load(tmp_path, header + ADULTS, AGE))

    nodes = {node for triple in hearing.graph(hearing.boundary_records()) for node in triple}

    addresses = {node.split("/")[2] for node in nodes if "://" in node}
    assert addresses == {"www.w3.org"}
    assert not any("imports" in node or "example" in node for node in nodes)


def test_without_java_the_check_says_so(examples, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(IfonlyError) as raised:
        confirm_with_reasoner(load_policy(examples / "hiring" / "hiring.ttl"))

    assert [each.code for each in raised.value.diagnostics] == ["java-missing"]


def test_a_policy_with_no_ontology_is_not_called_confirmed(java, examples):
    found = confirm_with_reasoner(load_policy(examples / "hiring" / "policy.yaml"))

    assert [each.code for each in found] == ["reasoner-skipped"]
