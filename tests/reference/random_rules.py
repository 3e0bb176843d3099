"""Random rules of every kind. Each is tried on sample records, so that few are idle or fatal."""

from fractions import Fraction

from tests.reference.language import COMPARISONS, number, reads, round_half_up, value_of
from tests.reference.policies import Rule

ORDERINGS = ["<", "<=", ">", ">="]
FACTORS = ["2", "3", "0.5", "0.1", "1.5", "-1"]
TRIES = 12


def literal(feature, value):
    if feature.kind == "boolean":
        return ("literal", value, str(value).lower())
    label = feature.cells[value] if feature.kind == "ordinal" else value
    return ("literal", value, f'"{label}"' if isinstance(label, str) else str(label))


class Expressions:
    """Makes expressions over some features. `samples` are pairs of an original and a record."""

    def __init__(self, random, features, samples):
        self.random, self.features, self.samples = random, features, samples

    def without(self, names):
        features = [each for each in self.features if each.name not in names]
        return Expressions(self.random, features, self.samples)

    def term(self):
        feature = self.random.choice(self.features)
        name = ("name", feature.name)
        if feature.kind == "category":
            return ("count", self.test_of(feature))
        value = ("rank", name) if feature.kind == "ordinal" else name
        return self.random.choice([value, value, value, ("delta", value), ("old", value)])

    def quantity(self, depth=1):
        random = self.random
        if depth == 0:
            return self.term()
        first, second = self.quantity(random.randrange(depth)), self.term()
        return random.choice(
            [
                ("+", first, second),
                ("-", first, second),
                ("+", first, ("*", number(random.choice(FACTORS)), second)),
                ("*", first, second),
                ("/", first, second),
                ("/", first, number(random.choice(["3", "2", "0.7"]))),
                ("abs", ("-", first, second)),
                (random.choice(["min", "max"]), first, second),
                (random.choice(["min", "max"]), first, self.value_taken_by(first)),
                ("count", *(self.test_of(random.choice(self.features)) for _ in range(3))),
            ]
        )

    def value_taken_by(self, quantity):
        """A literal on, or next to, a value of the quantity: boundaries are where faults hide."""
        value = value_of(quantity, *self.random.choice(self.samples))
        return number(round_half_up(Fraction(value or 0), Fraction(1, 1000)))

    def against_a_number(self, quantity):
        comparison = self.random.choice([*COMPARISONS, *ORDERINGS])
        return (comparison, quantity, self.value_taken_by(quantity))

    def test_of(self, feature):
        """A condition on one feature."""
        random, name = self.random, ("name", feature.name)
        tests = [("changed", name)]
        if feature.may_be_missing or feature.formula:
            tests.append(("missing", random.choice([name, name, ("old", name)])))
        if feature.kind == "number":
            low, high = sorted(self.value_taken_by(name) for _ in range(2))
            tests += [self.against_a_number(each) for each in (name, name, name, ("delta", name))]
            tests += [("and", ("<=", low, name), ("<", name, high)), ("in", name, low, high)]
        elif feature.kind == "boolean":
            tests += [name, name, ("not", name), ("not", name), ("old", name)]
        else:
            tests += self._tests_of_labels(feature, name)
        if feature.kind in ("number", "ordinal"):
            tests.append((random.choice(list(COMPARISONS)), name, ("old", name)))
        return random.choice(tests)

    def _tests_of_labels(self, feature, name):
        random = self.random
        tests = [("column", feature.name, *each) for each in feature.indicators.items()]
        if feature.edges:
            rank = random.randrange(len(feature.edges))
            edge = ("literal", rank + 1, str(feature.edges[rank]))
            tests += [("<", name, edge), (">=", name, edge)]
        if feature.kind == "category" or feature.cells:
            one, another = (literal(feature, each) for each in random.sample(feature.values, 2))
            tests += [("==", name, one), ("!=", name, one), ("==", ("old", name), one)]
            tests += [(random.choice(["in", "not in"]), name, one, another)]
            if feature.kind == "ordinal":
                tests += [(random.choice(ORDERINGS), name, one)] * 2
            else:
                tests.append((random.choice(["==", "!="]), name, ("old", name)))
        return tests

    def atom(self):
        chance = self.random.random()
        if chance < 0.6:
            return self.test_of(self.random.choice(self.features))
        if chance < 0.87:
            return self.against_a_number(self.quantity(self.random.randint(1, 2)))
        if chance < 0.97:
            comparison = self.random.choice(list(COMPARISONS))
            return (comparison, self.quantity(self.random.randint(0, 1)), self.term())
        return ("missing", self.quantity())

    def condition(self, depth):
        if depth == 0 or self.random.random() < 0.3:
            return self.atom()
        connective = self.random.choice(["and", "and", "or", "or", "=>", "<=>", "not"])
        count = 1 if connective == "not" else 2
        return (connective, *(self.condition(depth - 1) for _ in range(count)))

    def condition_that_holds(self, least, most, depth=2):
        """A condition on new values that is true of about that share of the samples."""
        found = None
        for _ in range(TRIES):
            candidate = self.condition(depth)
            if reads(candidate):
                found = candidate
                truths = [value_of(found, old, new) for old, new in self.samples]
                if least <= truths.count(True) / len(truths) <= most:
                    break
        return found or ("changed", ("name", self.features[0].name))

    def value_for(self, feature):
        """What a `set` rule might give the feature. It must not be among `features`."""
        random = self.random
        if feature.kind == "boolean":
            constant = literal(feature, random.random() < 0.6)
            return random.choice([constant, constant, self.condition_that_holds(0.2, 0.8, 1)])
        if feature.kind != "number":
            twins = [each for each in self.features if each.cells and each.cells == feature.cells]
            copies = [("name", each.name) for each in twins if each.kind == feature.kind]
            copies.append(("old", ("name", feature.name)))
            return random.choice([*[literal(feature, random.choice(feature.values))] * 4, *copies])
        start, step = ("old", ("name", feature.name)), feature.step
        movers = [each for each in self.features if each.kind != "category"]
        values = [("+", start, number(step * random.choice([1, -1, Fraction(1, 2)])))]
        if movers:
            mover = random.choice(movers)
            name = ("name", mover.name)
            move = ("delta", ("rank", name) if mover.kind == "ordinal" else name)
            rate = step / (mover.step or 1) * random.choice([1, 1, -1, Fraction(1, 2)])
            values += [("+", start, ("*", number(rate), move))] * 4
        if feature.domain:
            low, high = number(feature.domain[0]), number(feature.domain[-1])
            values += [number(random.choice(feature.domain))] * 2
            values.append(("min", ("max", self.quantity(), low), high))
        else:
            values += [self.quantity(), self.quantity(2)]
        return random.choice(values)


def is_settable(feature):
    has_labels = feature.kind != "ordinal" or bool(feature.cells)
    return has_labels and not feature.formula and (feature.kind != "number" or bool(feature.step))


def set_rule(expressions, name, targets):
    random, others = expressions.random, expressions.without({each.name for each in targets})
    # The brute force finds the values of a number without bounds before it works out formulas.
    bounded = others.without({each.name for each in others.features if each.domain is None})
    assignments = {
        each.name: (others if each.domain else bounded).value_for(each) for each in targets
    }
    is_moving = all(reads(value) for value in assignments.values())
    if is_moving and random.random() < 0.6:
        return Rule(name, "set", assignments=assignments)
    return Rule(name, "set", others.condition_that_holds(0.15, 0.6, 1), assignments=assignments)


def cycle(expressions, name, first, second):
    """Two rules, each of which sets the value that makes the other apply."""

    def value(feature):
        chosen = expressions.random.choice(feature.domain)
        return number(chosen) if feature.kind == "number" else literal(feature, chosen)

    ends = [(first, value(first)), (second, value(second))]
    rest = expressions.without({first.name, second.name})
    rules = []
    for suffix, ((cause, held), (effect, given)) in zip("ab", (ends, ends[::-1]), strict=True):
        condition = ("==", ("name", cause.name), held)
        if rest.features and expressions.random.random() < 0.4:
            condition = ("or", condition, rest.condition_that_holds(0.1, 0.4, 0))
        rules.append(Rule(f"{name}-{suffix}", "set", condition, assignments={effect.name: given}))
    return rules


def random_rules(random, features, samples, allows_observed):
    expressions = Expressions(random, features, samples)
    bounded = [each for each in features if each.domain]
    settable = [each for each in bounded if is_settable(each)]
    derived = [each for each in features if each.change == "derived"]
    rules = [set_rule(expressions, f"sets-{each.name}", [each]) for each in derived]
    kinds = ["always", "never", "then", "then", "avoid", "avoid"]
    kinds += ["set", "set", "cycle"] * (len(settable) > 1) + ["observed"] * 2 * allows_observed
    for count in range(random.choice([0, 1, 2, 2, 3, 3, 4])):
        kind = random.choice(kinds)
        name = f"{kind}-{count}"
        if kind == "cycle":
            rules += cycle(expressions, name, *random.sample(settable, 2))
        elif kind == "set":
            targets = random.sample(settable, random.choice([1, 1, 2]))
            rules.append(set_rule(expressions, name, targets))
        elif kind == "observed":
            names = tuple(each.name for each in random.sample(bounded, 2))
            rules.append(Rule(name, kind, observed=names))
        elif kind == "then":
            condition = expressions.condition_that_holds(0.15, 0.7, 1)
            rules.append(Rule(name, kind, condition, expressions.condition_that_holds(0.2, 0.7, 1)))
        else:
            shares = {"always": (0.55, 0.95), "never": (0.05, 0.4), "avoid": (0.25, 0.75)}[kind]
            condition = expressions.condition_that_holds(*shares)
            if random.random() < 0.2:
                condition = ("concept", f"concept_{count}", condition)
            weight = random.choice(["1", "2", "0.5", "0.1"]) if kind == "avoid" else "1"
            rules.append(Rule(name, kind, condition, weight=Fraction(weight)))
    for rule in rules:
        rule.allows_existing = rule.kind not in ("avoid", "observed") and random.random() < 0.2
    return rules
