import textwrap

import pytest

import ifonly
from tests.cli.running import run

POLICY = """\
features:
  fit:     {type: boolean}
  gender:  {values: [F, M], change: never}
  town:    {type: category, change: never}
  weight:  {min: 80, max: 300}
  age:     {min: 18, max: 100, change: increase}
  ratio:   {formula: weight / age}
  housing: {one_hot: {housing_own: own, housing_rent: rent}}
rules:
  seniors-cannot-lift: {always: age > 80 => not fit, because: Safety manual}
  strong-men-qualify:
    if: gender == "M" and weight > 100 and age < 70
    set: {fit: true}
  staying-put: {avoid: changed(housing)}
"""
MAN = "from: {gender: M, weight: 95, age: 30, fit: no}"


@pytest.fixture
def files(tmp_path):
    def write(cases):
        (tmp_path / "policy.yaml").write_text(POLICY)
        (tmp_path / "cases.yaml").write_text("tests:\n" + textwrap.indent(cases, "  "))
        return [tmp_path / "policy.yaml", tmp_path / "cases.yaml"]

    return write


@pytest.fixture
def outcome(files):
    return lambda case: ifonly.run_tests(ifonly.load_policy(files(f"it: {{{case}}}"))).outcomes[0]


@pytest.mark.parametrize(
    "case",
    [
        "from: {age: 85, fit: no}, set: {fit: yes}, forbidden_by: seniors-cannot-lift",
        "from: {age: 30}, set: {age: 29}, forbidden_by: change(age)",
        "from: {town: Leeds}, set: {town: York}, forbidden_by: change(town)",
        "from: {town: Leeds}, set: {town: leeds}, allowed: true",
        "from: {gender: F, age: 30, fit: no}, set: {fit: yes}, allowed: true",
        "from: {gender: F, age: null, fit: no}, set: {fit: yes}, allowed: true",
        "from: {housing: own}, set: {housing: rent}, avoided: staying-put",
        MAN + ", set: {weight: 101}, consequences: {fit: true}",
        MAN + ", set: {weight: 101}, consequences: {fit: true, ratio: 3.37}",
        MAN + ", set: {weight: 100}, consequences: {}",
        MAN + ", set: {weight: 101, fit: no}, forbidden_by: strong-men-qualify",
        MAN + ", set: {weight: 301}, allowed: false",
    ],
)
def test_a_true_case_passes(outcome, case):
    assert outcome(case).failures == []


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("from: {age: 85, fit: no}, set: {fit: yes}, allowed: yes", "lift (Safety manual)"),
        ("from: {age: 30}, set: {age: 29}, forbidden_by: staying-put", "instead it breaks change"),
        (MAN + ", set: {age: 31}, allowed: false", "but it is allowed"),
        (MAN + ", set: {weight: 100}, consequences: {fit: true}", "does not follow"),
        (MAN + ", set: {weight: 101}, consequences: {}", "fit also becomes yes"),
        (MAN + ", set: {weight: 100}, consequences: {ratio: 3.34}", "it becomes 3.333"),
        ("from: {housing: own}, set: {housing: rent}, avoided: []", "those that do: staying-put"),
    ],
)
def test_a_false_case_says_what_happens_instead(outcome, case, words):
    (failure,) = outcome(case).failures
    assert words in failure


@pytest.mark.parametrize(
    ("case", "code", "words"),
    [
        ("from: {fit: no}, set: {fit: yes}, allowed: yes", "incomplete-case", "`age`"),
        ("from: {age: 30}, set: {fit: yes}, forbidden_by: fill(fit)", "incomplete-case", "`fit`"),
        (MAN + ", set: {age: 31}", "bad-case", "expects nothing"),
        (MAN + ", set: {agee: 31}, allowed: yes", "bad-case", "did you mean `age`?"),
        (MAN + ", set: {age: old}, allowed: yes", "bad-case", "is not a number"),
        (MAN + ", set: {ratio: 1}, allowed: yes", "bad-case", "is computed"),
        (MAN + ", set: {housing_own: 1}, allowed: yes", "bad-case", "one column of `housing`"),
        (MAN + ", forbidden_by: seniors", "bad-case", "no rule or limit `seniors`"),
        (MAN + ", alowed: yes", "unknown-key", "did you mean `allowed`?"),
    ],
)
def test_a_case_that_could_mislead_is_an_error(outcome, case, code, words):
    with pytest.raises(ifonly.PolicyError) as refusal:
        outcome(case)
    (found,) = refusal.value.diagnostics
    assert (found.code, found.line) == (code, 2)
    assert words in str(found)


def test_the_command_names_the_rules_that_no_case_exercises(files):
    paths = files(f"it: {{{MAN}, set: {{weight: 101}}, consequences: {{fit: true}}}}")
    ended = run("test", *paths, "--format", "json")

    unexercised = [(each["rule"], each["line"]) for each in ended.objects[0]["unexercised"]]
    assert (ended.status, unexercised) == (0, [("seniors-cannot-lift", 10), ("staying-put", 14)])
    assert run("test", *paths, "--strict").status == 1


def test_the_command_fails_with_no_cases(files):
    ended = run("test", files("")[0])
    assert ended.status == 1 and "no-cases" in ended.out


def test_cases_run_against_an_ontology(tmp_path):
    (tmp_path / "rules.ttl").write_text("""
        @prefix : <urn:example#> .
        @prefix owl: <http://www.w3.org/2002/07/owl#> .
        @prefix ifonly: <urn:ifonly:vocabulary#> .
        :Student a owl:Class ; ifonly:column "student" ; owl:disjointWith :Retired .
        :Retired a owl:Class ; ifonly:column "retired" .
    """)
    (tmp_path / "cases.yaml").write_text(
        "tests:\n"
        "  a: {from: {student: yes, retired: no}, set: {retired: yes}, allowed: no}\n"
        "  b: {from: {student: no, retired: no}, set: {retired: yes}, allowed: no}\n"
    )
    report = ifonly.run_tests(ifonly.load_policy([tmp_path / "rules.ttl", tmp_path / "cases.yaml"]))
    assert [each.passed for each in report.outcomes] == [True, False]
