import pytest

from tests.policy.helpers import FEATURES, underlined

RULES = [
    ("agee > 80", "unknown-name", "agee", "`age`"),
    ("age => 30", "type-mismatch", "age => 30", "`>=`"),
    ("if age > 80 then not fit", "condition-syntax", "if", "`a => b`"),
    ("age.old < age", "condition-syntax", "age.old", "`old(x)`"),
    ("age % 2 == 0", "condition-syntax", "%", "no remainders"),
    ("pay < $100", "condition-syntax", "$", "bare number"),
    ("unchanged(age)", "unknown-function", "unchanged", "`not changed(x)`"),
    ("round(age / 2) > 9", "unknown-function", "round", "`step`"),
    ("1 < agee < 3", "unknown-name", "agee", "`age`"),
    ("hours-per-week > 40", "unknown-name", "hours-per-week", "backticks"),
    ("housing == rent", "unknown-name", "rent", '"rent"'),
    ("fit == yes", "unknown-name", "yes", "`true`"),
    ("pay == null", "unknown-name", "null", "missing(x)"),
    ("housing == 'rnet'", "unknown-category", "'rnet'", '"rent"'),
    ("housing in ['own', 'Rent']", "unknown-category", "'Rent'", '"rent"'),
    ("term == 7", "unknown-category", "7", "`6`, `12`, `36`"),
    ("pay == -9", "unknown-category", "pay == -9", "missing(pay)"),
    ("housing > 'own'", "unordered-feature", "housing > 'own'", "`order`"),
    ("rank(gender) > 0", "unordered-feature", "gender", "`order`"),
    ("education + 1 > 2", "type-mismatch", "education", "rank(education)"),
    ("age and fit", "type-mismatch", "age", "age > 0"),
    ("age == '30'", "type-mismatch", "'30'", "no quotes"),
    ("age == true", "type-mismatch", "true", "a number"),
    ("housing == gender", "type-mismatch", "housing == gender", "two names"),
    ("education < risk", "type-mismatch", "education < risk", "same `order`"),
    ("risk > age", "type-mismatch", "risk", "edge"),
    ("risk < 66", "cuts-bucket", "66", "`risk >= 64`, `risk < 71`"),
    ("risk <= 64", "cuts-bucket", "64", "`risk >= 64`"),
    ("age / (2 - 2) > 1", "division-by-zero", "2 - 2", "divide"),
    ("\n    nevr: fit", "unknown-key", "nevr", "`never`"),
    ("\n    when: fit\n    then: age > 1", "unknown-key", "when", "`if`"),
    ("\n    if: fit", "bad-rule", "if", "`then` or `set`"),
    ("\n    then: fit", "bad-rule", "then", "`always`"),
    ("\n    never: fit\n    avoid: fit", "bad-rule", "avoid", "two rules"),
    ("\n    never: fit\n    weight: 2", "bad-rule", "weight", "`avoid`"),
    ("\n    never:", "bad-value", "never", "age >= 18"),
    ("", "bad-value", "r", "age >= 18"),
    ("{never: fit, existing: alow}", "bad-value", "alow", "`allow`"),
    ("{set: {agee: 1}}", "unknown-name", "agee", "`age`"),
    ("{set: {age: age + 1}}", "set-reads-target", "age", "old(age)"),
    ("{if: changed(fit), set: {fit: true}}", "set-reads-target", "fit", "old(fit)"),
    ("{set: {housing: rnet}}", "unknown-category", "rnet", '"rent"'),
    ("{set: {housing: age + 1}}", "type-mismatch", "age + 1", "`own`"),
    ("{set: {age: true}}", "type-mismatch", "true", "a number"),
    ("{set: {fit: 3}}", "type-mismatch", "3", "compare"),
    ("{set: {age: 3 +}}", "condition-syntax", "+", "finish"),
    ("{set: {burden: 1}}", "bad-set-target", "burden", "formula"),
    ("{set: {h_own: false}}", "bad-set-target", "h_own", "`housing`"),
    ("{observed: [age, fit]}", "no-data", "r", "--data"),
    ("`hours-per-week` > 4", "needs-quotes", "`hours-per-week` > 4", "'`hours-per-week` > 4'"),
    ("'M' == gender", "needs-quotes", "'M' == gender", "'''M'' == gender'"),
    ('gender == "a: b"', "needs-quotes", 'gender == "a: b"', "quotes"),
    ("{never: age in [1, 2]}", "needs-quotes", "age in [1, 2]", "'age in [1, 2]'"),
    ("{never: max(age, pay) > 1}", "comma-in-braces", "max(age, pay) > 1", "'max(age, pay) > 1'"),
    ("! fit", "yaml-syntax", "! fit", "`not`"),
    ("'fit and ''x'' == gendr'", "unknown-name", "gendr", "`gender`"),
    ('"gender == \\"M\\" and agee > 1"', "unknown-name", "agee", "`age`"),
    (">-\n    fit and\n    age > 1 and agee > 1", "unknown-name", "agee", "`age`"),
    ("fit and\n    agee > 1", "unknown-name", "agee", "`age`"),
]

FEATURE_LINES = [
    ("{type: integer, min: 0, max: 5}", "bad-value", "integer", "`number`"),
    ("{min: 0, max: 5, change: fixed}", "bad-value", "fixed", "`never`"),
    ("{min: 0, max: 5, missing: ?}", "needs-quotes", "?", "'?'"),
    ("{min: 0, mx: 5}", "unknown-key", "mx", "`max`"),
    ("{range: [0, 5]}", "unknown-key", "range", "`min`"),
    ("{min:0, max: 5}", "unknown-key", "min:0", "`min: 0`"),
    ("{min: 0, max: 100,000}", "comma-in-braces", "100,000", "100000"),
    ("{min: 0, max: 9, step: 0,5}", "comma-in-braces", "0,5", "0.5"),
    ("{order: [1,000, 2,000]}", "comma-in-braces", "1,000", "1000"),
    ("{min: 0, max: 1:30}", "bad-value", "1:30", "digits"),
    ("{min: 0, max: .inf}", "bad-value", ".inf", "digits"),
    ("{min: 0, max: 5, step: 0}", "bad-value", "0", "raise it"),
    ("{min: 0, max: 5, cost: -1}", "bad-value", "-1", "sign"),
    ("{min: 0, max: 5, change: increse}", "bad-value", "increse", "`increase`"),
    ("{values: a}", "bad-value", "a", "square brackets"),
    ("{min: 0, min: 1, max: 5}", "duplicate-key", "min", "keep one"),
    ("{values: [a, b, a]}", "duplicate-value", "a", "remove"),
    ("{min: 9, max: 5}", "empty-domain", "9", "swap"),
    ("{min: 1, max: 9, step: 10}", "empty-domain", "10", "smaller"),
    ("{min: 0}", "no-domain", "x", "`max`"),
    ("", "no-domain", "x", "`data`"),
    ("{type: ordinal, change: never}", "no-domain", "x", "`order`"),
    ("{min: 0, max: 1e12, step: 1}", "grid-too-large", "1", "step: 1000`"),
    ("{min: 1e14, max: 1e14, step: 0.01}", "grid-too-large", "0.01", "larger"),
    ("{min: 0, max: 1e16}", "number-too-large", "1e16", "unit"),
    ("{values: [a, b], change: increase}", "unordered-feature", "increase", "`order`"),
    ("{values: [a, b], min: 0}", "conflicting-keys", "0", "remove `min`"),
    ("{type: number, values: [1, 2]}", "conflicting-keys", "[1, 2]", "`order`"),
    ("{type: boolean, values: [on, off]}", "conflicting-keys", "[on, off]", "false one first"),
    ("{values: [a], baseline: b}", "conflicting-keys", "b", "`one_hot`"),
    ("{one_hot: [a, b], order: [a, c]}", "conflicting-keys", "[a, c]", "`a`, `b`"),
    ("{one_hot: {a: k, b: k}}", "duplicate-value", "{a: k, b: k}", "its own"),
    ("{one_hot: [a, age]}", "duplicate-name", "[a, age]", "one place"),
    (
        "{one_hot: {a: '[0, 5]', b: '[5, 9]'}}",
        "bad-bucket",
        "{a: '[0, 5]', b: '[5, 9]'}",
        "one bucket",
    ),
    ("{one_hot: {a: '[5, 0)'}}", "bad-bucket", "'[5, 0)'", "lower end"),
    ("{one_hot: {a: '[0, 5)', b: high}}", "bad-bucket", "high", "[0, 64)"),
    ("{one_hot: {a: [0, 5), b: [5, 9)}}", "needs-quotes", "[0, 5)", "'[0, 5)'"),
    ("{formula: x + 1}", "circular-definition", "x", "without"),
    ("{formula: delta(age)}", "formula-reads-old", "age", "derived"),
    ("{min: 0, max: 5", "yaml-syntax", "{", "close"),
]


@pytest.mark.parametrize(("rule", "code", "marked", "help"), RULES)
def test_one_mistake_in_a_rule_gives_one_error(errors, rule, code, marked, help):
    (error,) = errors(f"{FEATURES}rules:\n  r: {rule}\n")
    assert (error.code, underlined(error)) == (code, marked)
    assert help in error.help


@pytest.mark.parametrize(("keys", "code", "marked", "help"), FEATURE_LINES)
def test_one_mistake_in_a_feature_gives_one_error_however_it_is_used(
    errors, keys, code, marked, help
):
    (error,) = errors(f"{FEATURES}  x: {keys}\nrules:\n  r: x > 0 or changed(x)\n")
    assert (error.code, underlined(error)) == (code, marked)
    assert help in error.help


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("# nothing yet\n", "empty-policy", None),
        ("- a\n", "bad-value", 1),
        ("```yaml\nothers: any\n```\n", "yaml-syntax", 1),
        ("features: {a: {type: boolean}}\nrules:\n  never: a\n", "bad-rule", 3),
        ("features:\n\tage: {min: 0, max: 1}\n", "yaml-syntax", 2),
        ("others: any\n---\nothers: never\n", "yaml-syntax", 3),
        ("others: !!python/object/apply:os.getcwd []\n", "yaml-syntax", 1),
        ("others: any\nid: a\x07\n", "yaml-syntax", 2),
        ("features: &a\n  b: *a\n", "yaml-syntax", 2),
        ("featurs:\n  a: {type: boolean}\nrules: {r: a}\n", "unknown-key", 1),
        ("variables:\n  a: {type: boolean}\nrules: {r: a}\n", "unknown-key", 1),
        ("features: [a]\nrules: {r: a}\n", "bad-value", 1),
        ("features: {a: }\nfeatures: {b: }\nrules: {r: a and b}\n", "duplicate-key", 2),
        ("data: absent.csv\nfeatures: {a: }\nrules: {r: a > b}\n", "file-not-found", 1),
        ("include: [absent.yaml]\nrules: {r: a}\n", "file-not-found", 1),
        ("concepts:\n  a: b\n  b: not a\nrules: {r: a, s: b}\n", "circular-definition", 3),
        ("concepts:\n  a: 1 +\nrules: {r: a, s: a > 1}\n", "condition-syntax", 2),
        ("concepts:\n  unused: b > 1\n", "unknown-name", 2),
        ("features: {a: {type: boolean}}\nconcepts:\n  a: true\n", "duplicate-name", 3),
        ("features: {a: {type: boolean}}\nrules:\n  change(a): a\n", "duplicate-rule", 3),
    ],
)
def test_one_mistake_in_a_file_gives_one_error(errors, text, code, line):
    assert [(error.code, error.line) for error in errors(text)] == [(code, line)]


def test_independent_mistakes_come_in_one_run_in_reading_order(errors):
    found = errors("""\
        other: never
        features:
          age: {min: 18, max: 100, chnage: increase}
          pay: {min: 9, max: 1, cost: high}
          home: {values: [own, rent]}
        rules:
          a: agee > 1 and home == "onw"
          b:
            if: age = 3
            then: home > "own"
          c: age and pay
    """)
    assert [(error.line, underlined(error)) for error in found] == [
        (1, "other"),
        (3, "chnage"),
        (4, "9"),
        (4, "high"),
        (7, "agee"),
        (7, '"onw"'),
        (9, "="),
        (10, 'home > "own"'),
        (11, "age"),
    ]


def test_an_error_shows_the_place_the_rule_the_line_and_the_fix(errors, tmp_path):
    (error,) = errors("features: {fit: {type: boolean}}\nrules:\n  lifting: true ⇒ ¬fitt\n")
    assert str(error).splitlines() == [
        "error[unknown-name]: there is no feature or concept called `fitt`",
        f"  --> {tmp_path / 'policy.yaml'}:3:20, in rule `lifting`",
        "3 |   lifting: true ⇒ ¬fitt",
        "  |                    ^^^^",
        "  help: did you mean `fit`?",
    ]


def doubling(first, step, times):
    return "\n".join([first, *(step.format(n + 1, n) for n in range(times))]) + "\n"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        pytest.param("#" * 2_000_001, "file-too-large", id="size"),
        pytest.param("tests: " + "[" * 100_000, "policy-too-large", id="nesting"),
        pytest.param(
            doubling("a0: &a0 x", "a{0}: &a{0} [*a{1}, *a{1}]", 60),
            "policy-too-large",
            id="aliases",
        ),
        pytest.param(
            "rules:\n  r: " + "(" * 3000 + "true" + ")" * 3000, "too-complex", id="brackets"
        ),
        pytest.param("rules:\n  r: " + "not " * 3000 + "true", "too-complex", id="negations"),
        pytest.param(
            "rules:\n  r: " + "true => " * 3000 + "true", "too-complex", id="implications"
        ),
        pytest.param(
            "rules:\n  r: " + "1 < (" * 30 + "1" + ") < 2" * 30, "too-complex", id="chains"
        ),
        pytest.param(
            FEATURES + "rules:\n  r: 0 < " + "delta(" * 60 + "age" + ")" * 60,
            "too-complex",
            id="deltas",
        ),
        pytest.param(
            FEATURES + doubling("concepts:\n  c0: fit", "  c{0}: c{1} or c{1}", 60),
            "too-complex",
            id="concepts",
        ),
        pytest.param(
            doubling("concepts:\n  c0: 10", "  c{0}: c{1} * c{1}", 60),
            "number-too-large",
            id="powers",
        ),
        pytest.param(
            FEATURES
            + doubling("concepts:\n  c0: fit", "  c{0}: c{1} or c{1}", 14)
            + doubling("rules:", "  r{0}: c14", 99),
            "policy-too-large",
            id="copies",
        ),
    ],
)
def test_input_past_a_limit_is_refused(errors, text, code):
    assert [error.code for error in errors(text)] == [code]


@pytest.mark.parametrize("codes", [" [?]", " [-9, ?]", " [?, -9]", " ?", "\n  - ?"])
def test_a_bare_question_mark_is_shown_its_quotes(errors, codes):
    (error,) = errors(f"missing:{codes}\n{FEATURES}")
    assert (error.code, error.help[-3:]) == ("needs-quotes", "'?'")


@pytest.mark.parametrize(
    ("keys", "codes"),
    [("max: 1", ["two-valued-number"]), ("max: 1.0", []), ("max: 1, step: 1", []), ("max: 2", [])],
)
def test_a_share_with_no_step_is_warned_of(load, keys, codes):
    policy = load(f"features:\n  rate: {{min: 0, {keys}}}\n")
    assert [each.code for each in policy.warnings] == codes


def test_an_input_that_nothing_has_shown_yet_must_be_listed(errors, load):
    text = f"others: never\n{FEATURES}rules:\n  r: zone > 3 => fit\n"
    assert "`zone: {change: never}`" in errors(text)[0].help
    assert load(text, columns=["zone"]).feature("zone").is_number
