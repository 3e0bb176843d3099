"""A small policy and results of every kind, built without a solver."""

from dataclasses import replace
from fractions import Fraction

from ifonly.explaining.results import Counterfactual, Move, Result
from ifonly.ir import expressions as ex
from ifonly.ir.features import Change, Feature, Group, Indicator, Kind
from ifonly.ir.numbers import Interval
from ifonly.ir.rules import Avoid, CheckedPolicy, Require


def number(name, low, high, **keys):
    return Feature(
        name, Kind.NUMBER, minimum=Fraction(low), maximum=Fraction(high), step=Fraction(1), **keys
    )


BUCKETS = {
    "[0, 64)": Interval(Fraction(0), Fraction(64)),
    "[64, inf)": Interval(Fraction(64), None),
}
POLICY = CheckedPolicy(
    features=(
        number("duration", 6, 72, label="loan term", unit="months"),
        number("debt", 0, 50_000, unit="$"),
        number("age", 18, 99, unit="years", change=Change.INCREASE, max_increase=Fraction(1)),
        Feature("burden", Kind.NUMBER, formula=ex.Arithmetic("/", ex.Name("debt"), ex.Name("age"))),
        Feature("insured", Kind.BOOLEAN, (False, True)),
        Feature("sex", Kind.CATEGORY, ("F", "M"), change=Change.NEVER),
        Feature("housing", Kind.CATEGORY, ("own", "rent")),
        Feature(
            "risk",
            Kind.ORDINAL,
            tuple(BUCKETS),
            group=Group(
                tuple(Indicator(f"risk {name}", (name,)) for name in BUCKETS),
                spans=tuple(BUCKETS.values()),
            ),
        ),
    ),
    rules=(
        Require("short-loans-are-insured", ex.TRUE, because="Lending manual, section 4.2"),
        Avoid("moving-is-a-last-resort", ex.Changed(ex.Name("housing"))),
    ),
)
PROVENANCE = {
    "version": "0.1.0",
    "policy": "sha256:aaaa",
    "model": "sha256:bbbb",
    "options": {"target": "approved"},
}


def option(actions, consequences=None, distance=0.25, **fields):
    moves = {name: Move(*move) for name, move in actions.items()}
    follows = {name: Move(*move) for name, move in (consequences or {}).items()}
    return Counterfactual(moves, follows, 0, distance, "approved", 0.81, {}, **fields)


SHORTER = option(
    {"duration": (48, 24), "debt": (12_000, 9_500)},
    {"insured": (False, True, "short-loans-are-insured")},
    ranges={"duration": (6, 24)},
)
MOVING = option({"housing": ("rent", "own")}, avoided=["moving-is-a-last-resort"])
ANSWERED = Result(0, "A-101", "optimal", "refused", 0.31, [], 2, True, [SHORTER])
ANSWERED = replace(ANSWERED, provenance=PROVENANCE)


def result(status="optimal", **fields):
    options = {"counterfactuals": []} if status not in ("optimal", "feasible") else {}
    return replace(ANSWERED, status=status, **(options | fields))
