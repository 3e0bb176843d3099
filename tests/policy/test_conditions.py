import operator
import random
from fractions import Fraction

import numpy as np
import pytest

from ifonly import PolicyError, load_policy
from ifonly.evaluate.evaluator import Evaluator
from ifonly.ir import expressions as ex
from ifonly.ir.origins import Origin
from ifonly.ir.printing import to_text
from ifonly.readers.conditions import parse_condition
from tests.policy.helpers import FEATURES, underlined


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    path = tmp_path_factory.mktemp("conditions") / "policy.yaml"
    path.write_text(FEATURES + "concepts: {senior: age > 80, years: age}")
    return load_policy(path)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("age > 80 ⇒ ¬fit", "(age > 80) => (not fit)"),
        ("a ∧ b ∨ c ⇔ d ≤ 1", "((a and b) or c) <=> (d <= 1)"),
        ("a ≥ 1 ∧ b ≠ 2", "a >= 1 and b != 2"),
        ("a => b => c", "a => (b => c)"),
        ("not a == b", "not (a == b)"),
        ("1 < a <= 3", "1 < a and a <= 3"),
        ("a - b - c * d / e", "(a - b) - ((c * d) / e)"),
        ("a not in [1, -2.5, 'x',]", 'not (a in [1, -2.5, "x"])'),
        ("a in [b, 1]", "a == b or a == 1"),
        ("NOT a AND True", "not a and true"),
        ("android or order or income or notes", "`android` or `order` or `income` or `notes`"),
        ("a == “rent”", "a == 'rent'"),
        ("1_000 + 1e3 + .5", "1000 + 1000 + 0.5"),
        ("-a * 2", "(0 - a) * 2"),
        ("größe\n  > 1", "`größe` > 1"),
    ],
)
def test_two_spellings_read_alike(text, same):
    assert parse_condition(text) == parse_condition(same)


def test_decimals_are_exact_and_text_keeps_its_characters():
    assert parse_condition("0.1") == ex.Number(Fraction(1, 10))
    assert parse_condition(r'"a \"b\" \\ c\d"') == ex.Text('a "b" \\ c\\d')


@pytest.mark.parametrize(
    ("text", "marked", "help"),
    [
        ("a = 1", "=", "`==`"),
        ("a && b", "&&", "`and`"),
        ("!a", "!", "`not`"),
        ("a -> b", "->", "`=>`"),
        ("a <> 1", "<>", "`!=`"),
        ("a > 1,000", "1,000", "no commas"),
        ("max(a, 1,000) > 1", "000", "without commas"),
        ("a < 35%", "35%", "0.35"),
        ("a in ('x')", "in (", "square brackets"),
        ("a is null", "is null", "missing(x)"),
        ("a between 1 and 2", "between", "chain"),
        ("(a > 1", "(", "`)`"),
        ("a >", ">", "finish"),
        ("a == 'rent", "'rent", "close it"),
        ("net pay > 1", "pay", "backticks"),
        ("chnged(a)", "chnged", "`changed`"),
        ("old(a, b)", "old(a, b)", "old(a)"),
        ("a > 1e400", "1e400", "another unit"),
        ("__import__('os')", "__import__", "functions are"),
    ],
)
def test_a_slip_is_underlined_with_its_fix(text, marked, help):
    with pytest.raises(PolicyError) as raised:
        parse_condition(text)
    (error,) = raised.value.diagnostics
    assert underlined(error) == marked
    assert help in error.help


def test_spans_are_placed_within_the_origins_line():
    origin = Origin("a.ttl", 7, source='  ifonly:rule "age = 3" .')
    with pytest.raises(PolicyError) as raised:
        parse_condition("age = 3", origin)
    (error,) = raised.value.diagnostics
    assert (error.line, error.column, underlined(error)) == (7, 20, "=")


@pytest.mark.parametrize(
    ("text", "checked"),
    [
        ("old(senior) and years < 90", "old(age) > 80 and age < 90"),
        ("h_own", 'housing == "own"'),
        ("old(s_1k)", 'old(savings) in ["[1000, 5000)", "[5000, inf)"]'),
        ("'bachelor' <= education", 'education in ["bachelor", "master"]'),
        ("education in ['master', 'school']", 'education in ["school", "master"]'),
        ("education > 'master'", "education in []"),
        ("education > old(education)", "rank(education) > rank(old(education))"),
        ("delta(education) >= 1", "rank(education) - rank(old(education)) >= 1"),
        ("risk < 60 + 4", 'risk == "[0, 64)"'),
        ("risk == '[64,71)'", 'risk == "[64, 71)"'),
        ("savings >= 5000", 'savings == "[5000, inf)"'),
        ("term > 10", "term in [12, 36]"),
        ("fit == 'no'", "not fit"),
        ("age in [20, 30]", "age == 20 or age == 30"),
        ("old(changed(age))", "false"),
    ],
)
def test_shorthand_is_written_out(policy, text, checked):
    assert to_text(policy.condition(text)) == checked


def test_a_long_sum_stays_shallow_and_keeps_its_signs(policy):
    signs = random.Random(0).choices("+-", k=900)
    text = "0" + "".join(f" {sign} {number}" for number, sign in enumerate(signs))
    total = sum(number if sign == "+" else -number for number, sign in enumerate(signs))
    assert policy.condition(f"age == {text}") == policy.condition(f"age == {total}")


# A second reading of the language, on plain values, with None for unknown.
DOMAINS = {
    "fit": [False, True],
    "age": [18, 19, 81],
    "pay": [0, 500],
    "education": ["school", "bachelor", "master"],
    "term": [6, 12, 36],
    "housing": ["own", "rent", "free"],
    "risk": [10, 65, 90],
}
SIGNS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def strict(function, *parts):
    def meaning(old, new):
        values = [part(old, new) for part in parts]
        return None if None in values else function(*values)

    return meaning


def named(name):
    return lambda old, new: new[name]


def before(meaning):
    return lambda old, new: meaning(old, old)


def random_number(rng, depth):
    kind = rng.randrange(10 if depth else 4)
    if kind == 0:
        value = rng.choice([-1, 2, 12, 19])
        return str(value), lambda old, new: value
    if kind == 1:
        return "rank(education)", strict(DOMAINS["education"].index, named("education"))
    if kind < 4:
        name = rng.choice(["age", "pay", "term", "fit"])
        return name, named(name)
    (a, f), (b, g) = random_number(rng, depth - 1), random_number(rng, depth - 1)
    (c, h), (d, i) = random_condition(rng, depth - 1), random_condition(rng, depth - 1)
    return rng.choice(
        [
            (f"({a} - {b})", strict(operator.sub, f, g)),
            (f"({a} * {b})", strict(operator.mul, f, g)),
            (f"({a} / pay)", strict(lambda x, y: Fraction(x, y) if y else None, f, named("pay"))),
            (f"max({a}, abs({b}))", strict(lambda x, y: max(x, abs(y)), f, g)),
            (f"old({a})", before(f)),
            (f"delta({a})", strict(operator.sub, f, before(f))),
            (f"count({c}, {d})", lambda *both: [h(*both), i(*both)].count(True)),
        ]
    )


def either(left, right):
    def meaning(old, new):
        values = left(old, new), right(old, new)
        return True if True in values else None if None in values else False

    return meaning


def random_condition(rng, depth):
    sign = rng.choice(list(SIGNS))
    test, rank = SIGNS[sign], strict(DOMAINS["education"].index, named("education"))
    if not depth:
        return rng.choice(
            [
                ("fit", named("fit")),
                ("h_rent", strict(lambda x: x == "rent", named("housing"))),
                ("(housing not in ['free'])", strict(lambda x: x != "free", named("housing"))),
                (f"('bachelor' {sign} education)", strict(lambda x: test(1, x), rank)),
                (f"(education {sign} old(education))", strict(test, rank, before(rank))),
                (f"(term {sign} 12)", strict(lambda x: test(x, 12), named("term"))),
                ("(64 <= risk < 71)", strict(lambda x: 64 <= x < 71, named("risk"))),
                ("(age in [])", strict(lambda x: False, named("age"))),
            ]
        )
    (a, f), (b, g) = random_number(rng, depth - 1), random_number(rng, depth - 1)
    (c, h), (d, i) = random_condition(rng, depth - 1), random_condition(rng, depth - 1)
    return rng.choice(
        [
            (f"(({a} + 0) {sign} {b})", strict(test, f, g)),
            (
                f"(term {sign} age - {a})",
                strict(lambda t, x, y: test(t, x - y), named("term"), named("age"), f),
            ),
            (f"({c} or {d})", either(h, i)),
            (f"({c} => {d})", either(strict(operator.not_, h), i)),
            (f"({c} <=> {d})", strict(operator.eq, h, i)),
            (f"({c} != true)", strict(operator.not_, h)),
            (f"old({c})", before(h)),
            (f"missing({a})", lambda *both: f(*both) is None),
            (f"changed({a})", lambda old, new: f(old, new) != f(old, old)),
            (f"changed({c})", lambda old, new: h(old, new) != h(old, old)),
        ]
    )


def test_checking_keeps_the_meaning_of_random_conditions(policy):
    rng = random.Random(1)
    pairs = [
        [
            {name: rng.choice([*values, *values, None]) for name, values in DOMAINS.items()}
            for _ in "ab"
        ]
        for _ in range(40)
    ]
    codes = np.zeros((2, len(pairs), len(policy.features)))
    for row, pair in enumerate(pairs):
        for side, record in enumerate(pair):
            for name, value in record.items():
                code = np.nan if value is None else DOMAINS[name].index(value)
                is_amount = name in ("age", "pay") and value is not None
                codes[side, row, policy.positions[name]] = value if is_amount else code
    evaluator = Evaluator(policy)
    for _ in range(250):
        text, meaning = random_condition(rng, rng.randrange(4))
        checked = policy.condition(text)
        true, false = evaluator.truth(checked, *codes)
        found = [True if t else False if f else None for t, f in zip(true, false, strict=True)]
        assert found == [meaning(*pair) for pair in pairs], text
        reread = evaluator.truth(policy.condition(to_text(checked)), *codes)
        assert np.array_equal(reread, (true, false)), text
