"""Rules that set columns from classes with no column, against an enumeration of all models."""

from collections import Counter
from itertools import product
from random import Random

from ifonly import PolicyError
from tests.ontologies.kit import SUBJECT, functional, load
from tests.reference.problems import seeds

COLUMNS, OPEN = "xyz", "ABC"
FEATURES = "features: {x: {type: boolean}, y: {type: boolean}, z: {type: boolean}}"


def literal(random, names, negative):
    return random.choice(names), random.random() > negative


def spelt(name, is_true):
    if name in COLUMNS:
        return f"DataHasValue(:{name} #{str(is_true).lower()})"
    return f":{name}" if is_true else f"ObjectComplementOf(:{name})"


def random_ontology(random):
    """Inclusions as (class, alternatives), and rules as (class, column and value)."""
    inclusions = [
        (literal(random, COLUMNS + OPEN, 0.2), [literal(random, OPEN, 0.1) for _ in range(size)])
        for size in random.choices([1, 2], k=3)
    ]
    rules = [(literal(random, OPEN, 0.15), literal(random, COLUMNS, 0.5)) for _ in range(3)]
    axioms = [
        f"SubClassOf({spelt(*left)} ObjectUnionOf(owl:Nothing {' '.join(spelt(*x) for x in some)}))"
        for left, some in inclusions
    ]
    axioms += [
        f"DLSafeRule(Body(ClassAtom({spelt(*body)} ?p)) "
        f"Head(DataPropertyAtom(:{name} ?p #{str(value).lower()})))"
        for body, (name, value) in rules
    ]
    axioms += [f"DataPropertyDomain(:{name} :Person)" for name in COLUMNS]
    return inclusions, rules, functional("\n".join([SUBJECT, *axioms]))


def admitted(record, inclusions, rules):
    """By OWL, and by rules that apply only where their body is entailed."""
    worlds = (
        {*record.items(), *zip(OPEN, truths, strict=True)}
        for truths in product([False, True], repeat=len(OPEN))
    )
    models = [w for w in worlds if all(a not in w or w & {*b} for a, b in inclusions)]
    unmet = [body for body, head in rules if head not in record.items()]
    return (
        any(not model & {*unmet} for model in models),
        bool(models) and not any(all(body in model for model in models) for body in unmet),
    )


def test_an_ontology_is_refused_just_when_its_rules_forbid_more_by_cases(tmp_path):
    records = [dict(zip(COLUMNS, x, strict=True)) for x in product([False, True, None], repeat=3)]
    seen = Counter()
    for seed in seeds(80):
        inclusions, rules, text = random_ontology(Random(seed))
        by_owl, by_entailment = zip(*(admitted(x, inclusions, rules) for x in records), strict=True)
        seen[by_owl == by_entailment] += 1
        try:
            policy = load(tmp_path, text, FEATURES)
        except PolicyError as error:
            assert by_owl != by_entailment and "by cases" in str(error), text
        else:
            assert tuple(not policy.broken_rules(x, x) for x in records) == by_owl, text
    assert min(seen[True], seen[False]) >= 10
