import json
import os
import random
import re
import subprocess
import sys

import pytest
import rdflib

from ifonly import PolicyError, load_policy
from ifonly.readers.ontologies.loading import load_ontology
from ifonly.readers.ontologies.syntaxes import files
from tests.ontologies.kit import FEATURES, SUBJECT, errors, functional, load, refused, turtle

FUNCTIONAL = functional(f"""{SUBJECT}
Declaration(DataProperty(:age)) Declaration(DataProperty(:weight)) Declaration(Class(:Fit))
DataPropertyRange(:age [>= 0, <= 120])  # a comment
AnnotationAssertion(rdfs:label :Fit "fit \\"to\\" lift"@en)
DisjointClasses(Annotation(rdfs:label "old") :Fit DataMinCardinality(1 :age [> 80]))
DLSafeRule(Annotation(rdfs:label "heavy")
    Body(DataPropertyAtom(:weight ?p ?w) BuiltInAtom(swrlb:greaterThan ?w #100))
    Head(ClassAtom(:Fit ?p)))""")

OWL_XML = """<?xml version="1.0"?>
<!DOCTYPE Ontology [<!ENTITY xsd "http://www.w3.org/2001/XMLSchema#">]>
<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="http://example.org/t">
<Prefix name="ifonly" IRI="urn:ifonly:vocabulary#"/>
<Declaration><Class IRI="#Person"/></Declaration>
<AnnotationAssertion><AnnotationProperty abbreviatedIRI="ifonly:subject"/>
  <IRI>#Person</IRI><Literal>true</Literal></AnnotationAssertion>
<DataPropertyRange><DataProperty IRI="#age"/>
  <DatatypeRestriction><Datatype abbreviatedIRI="xsd:decimal"/>
  <FacetRestriction facet="&xsd;minInclusive"><Literal datatypeIRI="&xsd;decimal">0</Literal>
  </FacetRestriction>
  <FacetRestriction facet="&xsd;maxInclusive"><Literal datatypeIRI="&xsd;decimal">120</Literal>
  </FacetRestriction></DatatypeRestriction></DataPropertyRange>
<DisjointClasses>
  <Annotation><AnnotationProperty abbreviatedIRI="rdfs:label"/><Literal>old</Literal></Annotation>
  <Class IRI="#Fit"/>
  <DataMinCardinality cardinality="1"><DataProperty IRI="#age"/>
  <DatatypeRestriction><Datatype abbreviatedIRI="xsd:decimal"/>
  <FacetRestriction facet="&xsd;minExclusive"><Literal datatypeIRI="&xsd;decimal">80</Literal>
  </FacetRestriction></DatatypeRestriction></DataMinCardinality></DisjointClasses>
<DLSafeRule>
  <Annotation><AnnotationProperty abbreviatedIRI="rdfs:label"/><Literal>heavy</Literal></Annotation>
  <Body><DataPropertyAtom><DataProperty IRI="#weight"/><Variable IRI="#p"/><Variable IRI="#w"/>
  </DataPropertyAtom><BuiltInAtom IRI="http://www.w3.org/2003/11/swrlb#greaterThan">
  <Variable IRI="#w"/><Literal datatypeIRI="&xsd;decimal">100</Literal></BuiltInAtom></Body>
  <Head><ClassAtom><Class IRI="#Fit"/><Variable IRI="#p"/></ClassAtom></Head></DLSafeRule>
</Ontology>"""
AGE = turtle(':age a owl:DatatypeProperty ; ifonly:change "never" .')


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    path = tmp_path_factory.mktemp("syntaxes") / "t.ofn"
    path.write_text(FUNCTIONAL)
    return load_ontology([path]).graph


@pytest.fixture(scope="module")
def texts(graph):
    formats = ("turtle", "xml", "nt", "json-ld")
    return {"functional": FUNCTIONAL, "owl/xml": OWL_XML} | {
        each: graph.serialize(format=each) for each in formats
    }


def test_every_syntax_gives_the_same_policy_whatever_the_extension(tmp_path, texts):
    expected = load(tmp_path, FUNCTIONAL, FEATURES)
    assert refused(expected, age=[80, 81], weight=[100, 101], fit=[False]) == [
        (80, 101, False),
        (81, 101, False),
    ]
    for syntax, text in texts.items():
        for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
            policy = load(tmp_path, saved, FEATURES)
            assert (policy.features, policy.rules) == (expected.features, expected.rules), syntax


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1"])
def test_xml_declares_its_own_encoding(tmp_path, encoding):
    text = OWL_XML.replace('"1.0"', f'"1.0" encoding="{encoding}"').replace(">old<", ">âgé<")
    (tmp_path / "t.owl").write_text(text, encoding=encoding)
    assert "âgé" in [rule.name for rule in load_policy(tmp_path / "t.owl").rules]


def test_graphs_and_owlready2_ontologies_are_policies(tmp_path, graph):
    import owlready2

    expected = load(tmp_path, FUNCTIONAL, FEATURES)
    assert load_policy([graph, tmp_path / "t.yaml"]).rules == expected.rules
    dataset = rdflib.Dataset()
    dataset.addN((*triple, rdflib.URIRef("urn:example:named")) for triple in graph)
    assert load_policy([dataset, tmp_path / "t.yaml"]).rules == expected.rules

    ontology = owlready2.World().get_ontology("http://example.org/live")
    with ontology:
        person = type("Person", (owlready2.Thing,), {})
        age = type("age", (owlready2.DataProperty,), {"domain": [person]})
        weight = type("weight", (owlready2.DataProperty,), {})
        person.is_a.append(weight.only(owlready2.ConstrainedDatatype(int, max_inclusive=150)))
        owlready2.Imp().set_as_rule(f"{age.name}(?p, ?a), greaterThan(?a, 80) -> weight(?p, 60)")
    policy = load_policy([ontology, tmp_path / "t.yaml"])
    assert refused(policy, age=[30, 90], weight=[60, 151]) == [(30, 151), (90, 151)]


def test_the_program_is_the_same_from_run_to_run(tmp_path, texts):
    (tmp_path / "t.owl").write_text(texts["xml"])
    script = "import ifonly.emit.text as t; print(t.policy_text(ifonly.load_policy('t.owl')))"
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", f"import ifonly; {script}"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "12"
    }
    assert len(outputs) == 1 and b'"old"' in outputs.pop()


def test_axioms_have_lines_where_the_syntax_has_them(tmp_path, texts):
    def line(text):
        return load(tmp_path, text, FEATURES).rules[-1].origin.line

    assert (line(FUNCTIONAL), line(OWL_XML), line(texts["json-ld"])) == (6, 14, None)
    spaced = turtle(
        ':Person ifonly:subject true .\n\n# remark\n:Fit\n  rdfs:label """a\nb""" ;\n'
        "  owl:disjointWith [ owl:onProperty :age ;\n owl:hasValue 3 ] ."
    )
    assert line(spaced) == 8


@pytest.mark.parametrize(
    ("text", "code", "line", "words"),
    [
        ("Prefix: : <urn:t#>\nOntology: <urn:t>", "unsupported-syntax", None, "Turtle"),
        (turtle(":a :b :c\n:d :e :f ."), "ontology-syntax", 3, "Turtle"),
        (turtle("\nex:a :b :c ."), "ontology-syntax", 3, "ex:"),
        (functional("\nSubClasOf(:A :B)"), "ontology-syntax", 3, "did you mean `SubClassOf`"),
        (functional("SubClassOf(:A)"), "ontology-syntax", 2, "wrong parts"),
        (functional("SubClassOf(:A B)"), "ontology-syntax", 2, "`:B`"),
        (functional("SubClassOf(:A :B"), "ontology-syntax", 1, "never closed"),
        (OWL_XML.replace("</Body>", ""), "ontology-syntax", 26, "mismatched tag"),
        ('{"@id": "urn:a",\n}', "ontology-syntax", 2, "JSON-LD"),
        ('{"@context": "context.jsonld"}', "remote-context", None, "context.jsonld"),
        ('{"@context": {"p": {"@context": [["c"]]}}}', "remote-context", None, "`c`"),
        ('{"@context": {"@import": "c"}}', "remote-context", None, "`c`"),
        (functional("SubClassOf(:A " + "ObjectComplementOf(" * 99), "ontology-limit", None, "60"),
        (turtle(":a :b " + "[ :b " * 5000), "ontology-limit", None, "nested"),
        ("# nothing yet", "empty-policy", None, "empty"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_file_that_cannot_be_read_says_where_and_why(tmp_path, text, code, line, words):
    (error,) = errors(load, tmp_path, text)
    assert (error.code, error.file, error.line) == (code, str(tmp_path / "t.owl"), line)
    assert words in error.message + error.help


def test_xml_entities_are_bounded_and_never_external(tmp_path, texts):
    doubling = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(40))
    external = f'<!ENTITY e40 SYSTEM "{(tmp_path / "other.txt").as_uri()}">'
    body = texts["xml"].partition("?>")[2].replace(">old<", ">&e40;<")
    for entities in (f'<!ENTITY e0 "ha">{doubling}', doubling, external):
        (error,) = errors(load, tmp_path, f"<!DOCTYPE rdf:RDF [{entities}]>{body}")
        assert error.code == "ontology-limit"


def test_a_file_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 100)
    assert [each.code for each in errors(load, tmp_path, AGE)] == ["ontology-limit"]


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ('[owl:onProperty :fit ; owl:hasValue "yes"^^xsd:boolean]', '"yes" is not a value'),
        ("[owl:onProperty :age ; owl:hasValue 3 ; owl:someValuesFrom xsd:int]", "has both"),
        ("[owl:onProperty :age]", "no condition"),
        (
            "[owl:onProperty :age ; owl:allValuesFrom _:a] . _:a owl:datatypeComplementOf _:a",
            "itself",
        ),
        ("[owl:onProperty :age ; owl:allValuesFrom [owl:oneOf 3]]", "list"),
        ("[owl:onProperty :age ; owl:allValuesFrom :Adult]", "restricted by a class"),
    ],
)
def test_a_malformed_restriction_on_a_column_is_an_error(tmp_path, expression, reason):
    text = turtle(f":Person ifonly:subject true ; rdfs:subClassOf {expression} .")
    (error,) = errors(load, tmp_path, text, FEATURES)
    assert error.code == "unsupported-axiom" and reason in error.message


def importing(iri):
    return turtle(f"<urn:main> a owl:Ontology ;\n owl:imports <{iri}>, <urn:ifonly:vocabulary> .")


@pytest.mark.parametrize("name", ["core.ttl", "anything.owl"])
def test_an_import_is_found_among_the_siblings(tmp_path, name):
    core = "<urn:example:core> a owl:Ontology ; owl:imports <urn:main> ."
    (tmp_path / name).write_text(AGE + core)
    (tmp_path / "broken.ttl").write_text("<urn:example:core> ???")
    policy = load(tmp_path, importing("urn:example:core"))
    assert policy.feature("age").origin.file == str(tmp_path / name)
    assert tmp_path / name in policy.files


def test_an_import_is_found_through_the_catalog(tmp_path):
    (error,) = errors(load, tmp_path, importing("urn:example:core"))
    assert (error.code, error.line) == ("import-not-found", 3)
    entry = re.search("<uri .*/>", error.help)[0].replace("copy.owl", "my%20copy.ttl")
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "my copy.ttl").write_text(AGE)
    (tmp_path / "catalog-v001.xml").write_text(
        f"""<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
        <group xml:base="parts/">{entry}</group></catalog>"""
    )
    assert load(tmp_path, importing("urn:example:core")).feature("age").change == "never"


def test_two_siblings_with_the_imported_name_are_not_guessed_between(tmp_path):
    for name in ("old.ttl", "new.ttl"):
        (tmp_path / name).write_text(AGE + "<urn:example:core> a owl:Ontology .")
    (error,) = errors(load, tmp_path, importing("urn:example:core"))
    assert "`new.ttl`, `old.ttl`" in error.message


def test_a_python_module_annotation_runs_nothing(tmp_path, monkeypatch):
    (tmp_path / "side_effect.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    module = (
        "<http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#python_module>"
    )
    policy = load(tmp_path, AGE + f'<urn:t> a owl:Ontology ; {module} "side_effect" .')
    assert policy.columns == ("age",) and "side_effect" not in sys.modules


def damaged(text, rng):
    """With a few tokens dropped, repeated, swapped or replaced."""
    tokens = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        here, there = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        oddity = rng.choice(['"', "(", ")", "<", "\\", "\0", "-1", "1e999", "_:b", "[]", "é", "@"])
        tokens[here] = rng.choice(["", tokens[there], tokens[there], tokens[here] * 2, oddity])
    return "".join(tokens)


def test_damaged_text_gives_a_policy_or_a_diagnostic(tmp_path, texts):
    rng, outcomes = random.Random(0), set()
    for syntax in ["functional", "owl/xml"] * 120 + ["turtle", "xml", "json-ld"] * 30:
        try:
            load(tmp_path, damaged(texts[syntax], rng))
            outcomes.add("read")
        except PolicyError as error:
            outcomes.update(each.code for each in error.diagnostics)
    assert {"read", "ontology-syntax", "unsupported-axiom"} <= outcomes


def test_a_damaged_graph_gives_a_policy_or_a_diagnostic(graph):
    triples = sorted(graph, key=lambda triple: json.dumps(triple))
    rng, outcomes = random.Random(0), set()
    for _ in range(150):
        changed = rdflib.Graph()
        for triple in triples:
            parts = [
                rng.choice(triples)[at] if rng.random() < 0.02 else triple[at] for at in range(3)
            ]
            changed.add(parts)
        try:
            load_policy(changed)
            outcomes.add("read")
        except PolicyError as error:
            outcomes.update(each.code for each in error.diagnostics)
    assert {"read", "unsupported-axiom"} <= outcomes


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("rdfs:subclassOf", "rdf-schema#subClassOf"),
        ("owl:subClassOf", "rdf-schema#subClassOf"),
        ("rdfs:range xsd:Integer ; :see", "XMLSchema#integer"),
        ("owl:disjoinWith", "owl#disjointWith"),
        ("<https://www.w3.org/2002/07/owl#disjointWith>", "http://www.w3.org/2002/07/owl#"),
        ("<https://www.w3.org/ns/shacl#targetClass>", "http://www.w3.org/ns/shacl#targetClass"),
    ],
)
def test_a_misspelt_standard_term_does_not_lose_its_axiom_in_silence(tmp_path, written, meant):
    text = turtle(f':fit rdfs:range xsd:boolean ; rdfs:coment "harmless" .\n:A {written} :B .')
    (found,) = errors(load, tmp_path, text)
    assert (found.code, found.line) == ("misspelt-term", 3)
    assert meant in found.help
