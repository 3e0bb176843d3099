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


@pytest.mark.parametrize("seed", range(150))
def test_admissibility_and_entailment_are_those_of_the_models(seed, tmp_path):
    rng = random.Random(seed)
    texts, tests = zip(*(axiom(rng) for _ in range(rng.randint(1, 5))), strict=True)
    declarations = [f"Declaration(Class(:{name}))" for name in [*FREE, "Fit"]]
    policy = about_people(tmp_path, "\n".join([*texts, *declarations]))
    evaluator, codes = Evaluator(policy), Codec(policy).read(pd.DataFrame(RECORDS)).codes
    admitted = evaluator.admissible(codes, codes)
    truths = {name: evaluator.truth(policy.condition(name), codes, codes) for name in FREE}

    worlds = [set(chosen) for n in range(len(FREE) + 1) for chosen in combinations(FREE, n)]
    for row, record in enumerate(RECORDS):
        models = [world for world in worlds if all(test(record, world) for test in tests)]
        assert admitted[row] == bool(models), (record, texts)
        for name, (true, false) in truths.items() if models else ():
            entailed = all(name in model for model in models)
            assert (true[row], false[row]) == (entailed, not entailed), (name, record, texts)
