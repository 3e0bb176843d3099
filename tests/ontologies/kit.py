"""Small ontologies in functional syntax or Turtle, and questions to ask of their policies."""

import re
from itertools import product

import pytest

from ifonly import PolicyError, load_policy

PREFIXES = {
    "": "http://example.org/t#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "swrlb": "http://www.w3.org/2003/11/swrlb#",
    "swrla": "http://swrl.stanford.edu/ontologies/3.3/swrla.owl#",
    "ifonly": "urn:ifonly:vocabulary#",
}
SUBJECT = 'Declaration(Class(:Person)) AnnotationAssertion(ifonly:subject :Person "true")'
FEATURES = """
features:
  age: {min: 0, max: 120}
  weight: {min: 40, max: 200}
  fit: {type: boolean}
  job: {values: [clerk, mover, pilot]}
"""
PERSON = {"age": 30, "weight": 70, "fit": True, "job": "clerk"}
_FACETS = {">": "minExclusive", ">=": "minInclusive", "<": "maxExclusive", "<=": "maxInclusive"}


def functional(axioms):
    """One line of prefixes, then the axioms. `[>= 18, < 65]`, `#5` and `?x` are spelt out."""

    def facets(match):
        ends = (end.split() for end in match[1].split(","))
        listed = " ".join(f"xsd:{_FACETS[sign]} #{number}" for sign, number in ends)
        return f"DatatypeRestriction(xsd:decimal {listed})"

    axioms = re.sub(r"\[([<>][^\]]*)\]", facets, axioms)
    axioms = re.sub(r"#(-?[\d.]+)", r'"\1"^^xsd:decimal', axioms)
    axioms = re.sub(r"#(true|false)", r'"\1"^^xsd:boolean', axioms)
    axioms = re.sub(r"\?(\w+)", r"Variable(:\1)", axioms)
    prefixes = " ".join(f"Prefix({name}:=<{iri}>)" for name, iri in PREFIXES.items())
    return f"{prefixes} Ontology(<http://example.org/t>\n{axioms}\n)"


def turtle(statements):
    """One line of prefixes, then the statements."""
    prefixes = " ".join(f"@prefix {name}: <{iri}> ." for name, iri in PREFIXES.items())
    return f"{prefixes}\n{statements}"


def load(folder, text, yaml=None, **options):
    (folder / "t.owl").write_text(text, encoding="utf-8")
    (folder / "t.yaml").write_text(yaml or "", encoding="utf-8")
    return load_policy([folder / "t.owl", *([folder / "t.yaml"] if yaml else [])], **options)


def about_people(folder, axioms, yaml=""):
    """The policy of axioms over the columns of `PERSON`."""
    return load(folder, functional(f"{axioms}\n{SUBJECT}"), FEATURES + yaml, columns=list(PERSON))


def broken(policy, **changes):
    record = PERSON | changes
    return list(policy.broken_rules(record, record))


def refused(policy, **grid):
    """The combinations of these values that the policy does not admit."""
    combinations = product(*grid.values())
    return [each for each in combinations if broken(policy, **dict(zip(grid, each, strict=True)))]


def errors(build, *arguments, **options):
    with pytest.raises(PolicyError) as caught:
        build(*arguments, **options)
    return caught.value.diagnostics


def outcome(policy, text):
    (found,) = (each.outcome for each in policy.bindings if each.subject == text)
    return found


def warning_codes(policy):
    return [each.code for each in policy.warnings]
