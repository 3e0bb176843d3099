"""Random ontologies, judged by trying every membership of the classes that have no column."""

import random
from itertools import combinations, product

import pandas as pd
import pytest

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from tests.ontologies.kit import about_people

FREE = ["A", "B", "C", "D"]
JOBS = ["clerk", "mover", "pilot"]
RECORDS = [
    {"age": age, "weight": 70, "fit": fit, "job": job}
    for age, fit, job in product([10, 18, 40, 80, None], [True, False, None], [*JOBS, None])
]
SIGNS = {"<": int.__lt__, "<=": int.__le__, ">": int.__gt__, ">=": int.__ge__}


def expression(rng, depth):
    """Its text, and a function of the record and the set of classes that it is in."""
    kind = rng.choice(["free"] * 4 + ["age", "age", "fit", "job"] + ["and", "or", "not"] * depth)
    if kind == "free":
        name = rng.choice(FREE)
        return f":{name}", lambda record, classes: name in classes
    if kind == "fit":
        return ":Fit", lambda record, classes: record["fit"] is True
    if kind == "not":
        text, holds = expression(rng, depth - 1)
        return f"ObjectComplementOf({text})", lambda *world: not holds(*world)
    if kind in ("and", "or"):
        texts, parts = zip(
            *(expression(rng, depth - 1) for _ in range(rng.randint(2, 3))), strict=True
        )
        name, join = ("Intersection", all) if kind == "and" else ("Union", any)
        return f"Object{name}Of({' '.join(texts)})", lambda *world: join(p(*world) for p in parts)
    sign, bound, jobs = rng.choice(list(SIGNS)), rng.choice([18, 40]), rng.sample(JOBS, 2)
    sort, filler = "Data", f"[{sign} {bound}]"
    if kind == "job":
        sort, filler = "Object", f"ObjectOneOf(:{jobs[0]} :{jobs[1]})"

    def count(record):
        value = record[kind]
        return int(
            value is not None and (value in jobs if kind == "job" else SIGNS[sign](value, bound))
        )

    n = rng.randint(0, 2)
    return rng.choice(
        [
            (f"{sort}SomeValuesFrom(:{kind} {filler})", lambda r, _: count(r) == 1),
            (
                f"{sort}AllValuesFrom(:{kind} {filler})",
                lambda r, _: r[kind] is None or count(r) == 1,
            ),
            (f"{sort}MinCardinality({n} :{kind} {filler})", lambda r, _: count(r) >= n),
            (f"{sort}MaxCardinality({n} :{kind} {filler})", lambda r, _: count(r) <= n),
            (f"{sort}ExactCardinality({n} :{kind})", lambda r, _: (r[kind] is not None) == n),
        ]
    )


def axiom(rng):
    (a, first), (b, second), (c, third) = (expression(rng, rng.randint(0, 2)) for _ in range(3))
    name = rng.choice(FREE)

    def apart(*parts):
        return lambda *world: not any(p(*world) and q(*world) for p, q in combinations(parts, 2))

    def splits(record, classes):
        inside = first(record, classes) + second(record, classes)
        return inside == (name in classes)

    inclusion = f"SubClassOf({a} {b})", lambda *world: not first(*world) or second(*world)
    return rng.choice(
        [
            inclusion,
            inclusion,
            (f"SubClassOf({a} :{name})", lambda r, cs: not first(r, cs) or name in cs),
            (f"EquivalentClasses(:{name} {a})", lambda r, cs: (name in cs) == first(r, cs)),
            (f"DisjointClasses({a} {b} {c})", apart(first, second, third)),
            (f"DisjointUnion(:{name} {a} {b})", splits),
            (f"DLSafeRule(Body(ClassAtom({a} ?x) ClassAtom({b} ?x)) Head())", apart(first, second)),
        ]
    )


def check(folder, axioms, records, classes, other_facts=()):
    texts, tests = zip(*axioms, strict=True)
    declarations = [f"Declaration(Class(:{name}))" for name in [*classes, "Fit"]]
    policy = about_people(folder, "\n".join([*texts, *declarations]))
    evaluator, codes = Evaluator(policy), Codec(policy).read(pd.DataFrame(records)).codes
    admitted = evaluator.admissible(codes, codes)
    truths = {name: evaluator.truth(policy.condition(name), codes, codes) for name in classes}

    facts = [*classes, *other_facts]
    worlds = [set(chosen) for n in range(len(facts) + 1) for chosen in combinations(facts, n)]
    for row, record in enumerate(records):
        models = [world for world in worlds if all(test(record, world) for test in tests)]
        assert admitted[row] == bool(models), (record, texts)
        for name, (true, false) in truths.items() if models else ():
            entailed = all(name in model for model in models)
            assert (true[row], false[row]) == (entailed, not entailed), (name, record, texts)


@pytest.mark.parametrize("seed", range(120))
def test_admissibility_and_entailment_are_those_of_the_models(seed, tmp_path):
    rng = random.Random(seed)
    check(tmp_path, [axiom(rng) for _ in range(rng.randint(1, 5))], RECORDS, FREE)


DOSES = [1, 5, 9, "text"]  # one of each sort that the bound 5 can tell apart


def open_expression(rng, depth):
    """Over a data property with no column, and a class that the jobs may or may not be in."""
    kind = rng.choice(["dose", "dose", "job", "job", "fit", "free"] + ["and", "or", "not"] * depth)
    quantifier, join = rng.choice([("Some", any), ("All", all)])
    if kind == "dose":
        sign = rng.choice(list(SIGNS))
        text = f"Data{quantifier}ValuesFrom(:dose [{sign} 5])"
        inside = [dose for dose in DOSES[:3] if SIGNS[sign](dose, 5)]
        return text, lambda _, facts: join(dose in inside for dose in DOSES if dose in facts)
    if kind == "job":
        text = f"Object{quantifier}ValuesFrom(:job :Manual)"
        return text, lambda r, facts: join(job in facts for job in JOBS if job == r["job"])
    if kind in ("fit", "free"):
        name = "Fit" if kind == "fit" else "A"
        return f":{name}", lambda r, facts: r["fit"] is True if kind == "fit" else name in facts
    (a, first), (b, second) = (open_expression(rng, depth - 1) for _ in range(2))
    if kind == "not":
        return f"ObjectComplementOf({a})", lambda *world: not first(*world)
    if kind == "and":
        return f"ObjectIntersectionOf({a} {b})", lambda *world: first(*world) and second(*world)
    return f"ObjectUnionOf({a} {b})", lambda *world: first(*world) or second(*world)


def open_axiom(rng):
    (a, first), (b, second) = (open_expression(rng, rng.randint(0, 2)) for _ in range(2))
    job = rng.choice(JOBS[1:])
    text = f"SubClassOf(ObjectIntersectionOf(:Person {a}) {b})"
    return rng.choice(
        [(text, lambda *world: not first(*world) or second(*world))] * 8
        + [
            ("FunctionalDataProperty(:dose)", lambda _, facts: len(facts & set(DOSES)) < 2),
            ("DataPropertyRange(:dose [<= 5])", lambda _, facts: not facts & {9, "text"}),
            (f"ClassAssertion(:Manual :{job})", lambda _, facts: job in facts),
            ("ClassAssertion(ObjectComplementOf(:Manual) :clerk)", lambda _, f: "clerk" not in f),
        ]
    )


@pytest.mark.parametrize("seed", range(60))
def test_what_has_no_column_is_as_open_as_in_the_models(seed, tmp_path):
    rng = random.Random(seed)
    axioms = [open_axiom(rng) for _ in range(rng.randint(3, 9))]
    records = [each for each in RECORDS if each["age"] == 18]
    check(tmp_path, axioms, records, ["A"], [*DOSES, *JOBS])
