"""Loading Turtle written in a test, and asking what the policy makes of records."""

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from ifonly.policy import load_policy

PREFIXES = (
    "@prefix : <urn:example#> . @prefix ifonly: <urn:ifonly:vocabulary#> . "
    "@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix sh: <http://www.w3.org/ns/shacl#> . "
    "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . "
    "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . "
    "@prefix swrl: <http://www.w3.org/2003/11/swrl#> . "
    "@prefix swrlb: <http://www.w3.org/2003/11/swrlb#> . "
    "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . "
)


def load(folder, turtle, yaml=None, name="policy", **options):
    """The prefixes share the first line, so that lines count as in the test."""
    files = {f"{name}.ttl": PREFIXES + turtle} | ({f"{name}.yaml": yaml} if yaml else {})
    for file, text in files.items():
        (folder / file).write_text(text, encoding="utf-8")
    return load_policy([folder / file for file in files], **options)


def verdicts(policy, records):
    """For each record: whether it breaks a rule, and whether it meets an `avoid` rule."""
    rows = Codec(policy).read(records)
    assert not any(rows.problems), rows.problems
    evaluator = Evaluator(policy)
    findings = evaluator.breaks(rows.codes), evaluator.avoided(rows.codes, rows.codes)
    return [
        tuple(any(flags[row] for flags in found.values()) for found in findings)
        for row in range(len(rows.codes))
    ]
