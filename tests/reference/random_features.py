"""Random features of every kind, and random records for them."""

import math
from fractions import Fraction
from itertools import pairwise

from tests.reference import meaning
from tests.reference.language import number, plain, round_half_up
from tests.reference.policies import Feature

STEPS = [Fraction(each) for each in ("1", "1", "1", "2", "5", "100", "0.1", "0.25", "0.01")]
COSTS = [None, None, None, *map(Fraction, ("2", "3", "0.5", "0.1"))]
COLOURS = ("red", "green", "blue", "None")
GRADES = ("low", "fair", "good", "top")


def boolean(random, name, allows_text):
    cells = random.choice([(False, True), (0, 1), ("no", "yes")][: 3 if allows_text else 2])
    return Feature(name, "boolean", (False, True), cells, declaration={"type": "boolean"})


def category(random, name, allows_text):
    labels = COLOURS if allows_text and random.random() < 0.8 else (1, 2, 5, 7)
    values = tuple(random.sample(labels, random.randint(2, 4)))
    declaration = {"type": "category", "values": list(values)}
    return Feature(name, "category", values, values, declaration=declaration)


def ordinal(random, name, allows_text):
    labels = (GRADES if allows_text else (10, 20, 40, 80))[: random.randint(3, 4)]
    ranks = tuple(range(len(labels)))
    return Feature(name, "ordinal", ranks, labels, declaration={"order": list(labels)})


def grid(random, name, allows_text=False, size=None):
    step = random.choice(STEPS)
    minimum = random.choice([0, 0, 1, 3, -2]) * step
    maximum = minimum + ((size or random.randint(3, 7)) - 1) * step
    if random.random() < 0.15:  # bounds need not be on the grid
        minimum, maximum = minimum - step / 2, maximum + step / 5
    scale = random.choice([None, None, None, step, step * 10])
    return Feature(name, "number", minimum=minimum, maximum=maximum, step=step, scale=scale)


def bucketed_grid(random, name, allows_text):
    """A number with 0/1 columns that follow it."""
    feature = grid(random, name)
    edges = [-math.inf, *sorted(random.sample(feature.domain[1:], 2)), math.inf]
    feature.indicators = {f"{name}_{at}": ends for at, ends in enumerate(pairwise(edges))}
    intervals = {column: _interval(*ends) for column, ends in feature.indicators.items()}
    feature.declaration = {"type": "number", "one_hot": intervals}
    return feature


def one_hot(random, name, allows_text):
    values = tuple(random.sample(COLOURS[:3], 3))
    has_baseline = random.random() < 0.5
    columns = {f"{name}_{value}": value for value in values[has_baseline:]}
    declaration = {"one_hot": columns} | ({"baseline": values[0]} if has_baseline else {})
    indicators = {column: (value,) for column, value in columns.items()}
    return Feature(name, "category", values, indicators=indicators, declaration=declaration)


def buckets(random, name, allows_text):
    edges = (0, *sorted(random.sample(range(10, 90), random.randint(2, 3))), math.inf)
    intervals = {f"{name}_{rank}": _interval(*ends) for rank, ends in enumerate(pairwise(edges))}
    return Feature(
        name,
        "ordinal",
        tuple(range(len(intervals))),
        indicators={column: (rank,) for rank, column in enumerate(intervals)},
        edges=edges[1:-1],
        declaration={"one_hot": intervals},
    )


def thermometer(random, name, allows_text):
    levels = (1000, 5000, 20000)[: random.randint(2, 3)]
    columns = {f"{name}_{level}": level for level in levels}
    ranks = tuple(range(len(levels) + 1))
    has_levels = random.random() < 0.6
    return Feature(
        name,
        "ordinal",
        ranks,
        indicators={column: ranks[at + 1 :] for at, column in enumerate(columns)},
        edges=levels if has_levels else (),
        declaration={"thermometer": columns if has_levels else list(columns)},
    )


KINDS = [boolean] * 4 + [grid] * 6 + [category] * 2 + [ordinal] * 2
KINDS += [one_hot, buckets, thermometer, bucketed_grid]


def _interval(low, high):
    start = "(-inf" if low == -math.inf else f"[{plain(Fraction(low))}"
    return f"{start}, {'inf' if high == math.inf else plain(Fraction(high))})"


def restrict(random, feature):
    """Give the feature its limits, its cost and its missing values."""
    changes = ["any"] * 8 + ["never", "derived", "derived"]
    if feature.kind != "category":
        changes += ["increase", "increase", "decrease"]
    feature.change = random.choice(changes)
    if feature.change not in ("never", "derived"):
        feature.cost = random.choice(COSTS)
    if feature.kind in ("number", "ordinal") and feature.change != "never":
        moves = [Fraction(1), Fraction(2)]
        if feature.kind == "number":
            reach = feature.maximum - feature.minimum
            moves = [feature.step, feature.step * 5 / 2, round_half_up(reach / 2, feature.step)]
        if feature.change != "decrease" and random.random() < 0.2:
            feature.max_increase = random.choice(moves)
        if feature.change != "increase" and random.random() < 0.2:
            feature.max_decrease = random.choice(moves)
    if random.random() < 0.2:
        feature.may_be_missing = True
        feature.fill = feature.change != "never" and random.random() < 0.6
        if not feature.indicators and feature.kind != "boolean" and random.random() < 0.5:
            feature.missing_code = (
                "?" if feature.cells and feature.cells[0] in COLOURS + GRADES else -999
            )
    return feature


def without_bounds(random, name, change):
    """A number that no action can move: one that rules set, or one that is fixed."""
    step = random.choice(STEPS[2:]) if change == "derived" else None
    minimum = Fraction(0) if change == "derived" and random.random() < 0.3 else None
    declaration = {"type": "number"}
    return Feature(
        name, "number", declaration=declaration, change=change, step=step, minimum=minimum
    )


def formula(random, name, inputs, is_rounded):
    first, second = (("name", each.name) for each in random.sample(inputs, 2))
    third = ("name", random.choice(inputs).name)
    if random.random() < 0.12:
        condition = (random.choice(["<", ">="]), first, ("*", number("0.5"), second))
        return Feature(name, "boolean", (False, True), (False, True), formula=condition)
    expression = random.choice(
        [
            ("/", first, second),
            ("/", first, second),
            ("/", ("+", first, third), second),
            ("*", first, second),
            ("+", first, second),
            ("-", first, ("*", number("0.3"), second)),
            ("/", ("abs", ("-", first, second)), number(3)),
            ("max", first, second),
        ]
    )
    step = random.choice([Fraction(1, 100), Fraction(1, 2), Fraction(1)]) if is_rounded else None
    return Feature(name, "number", formula=expression, step=step)


def restrict_formula(random, feature, records):
    """Sometimes bind a formula, at a value that it really takes."""
    values = [each[feature.name] for each in records if each[feature.name] is not None]
    if not values or feature.kind == "boolean" or random.random() < 0.65:
        return
    value = round_half_up(random.choice(values), Fraction(1, 100))
    key = random.choice(["minimum", "maximum", "change", "max_increase", "max_decrease"])
    if key == "change":
        feature.change = random.choice(["increase", "decrease"])
    else:
        setattr(feature, key, abs(value) or Fraction(1) if key.startswith("max_") else value)


def random_record(random, policy, *, untidy=False):
    """A record on the grid. An untidy one, like a real row, may be off it or out of date."""
    record = {}
    for feature in policy.features:
        step = feature.step or Fraction(1, 10)
        if feature.formula:
            value = meaning.formula_value(feature, record)
            if untidy and value is not None and feature.kind == "number" and random.random() < 0.15:
                value = round_half_up(value, Fraction(1, 10)) + random.choice([0, 0, 1])
        elif feature.may_be_missing and random.random() < (0.45 if untidy else 0.15):
            value = None
        else:
            value = random.choice(feature.domain or [step * multiple for multiple in range(8)])
            if untidy and feature.kind == "number" and random.random() < 0.3:
                shifts = [step / 2, step / 4, step * -3 / 10, step * 8, step * -17 / 4]
                value += random.choice(shifts)
        record[feature.name] = value
    return record
