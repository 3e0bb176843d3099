from itertools import permutations

import pytest

from ifonly import Explainer
from ifonly.ir.printing import to_text
from ifonly.ir.rules import Set
from tests.ontologies.kit import PERSON, about_people, errors, outcome, refused, warning_codes

AGE, WEIGHT = "DataPropertyAtom(:age ?p ?a)", "DataPropertyAtom(:weight ?p ?w)"
HEAVY = f"{WEIGHT} BuiltInAtom(swrlb:greaterThan ?w #100)"
JOBS = ["clerk", "mover", "pilot"]


def rule(body, head="", notes=""):
    return f"DLSafeRule({notes} Body({body}) Head({head}))"


@pytest.mark.parametrize("head", ["DataPropertyAtom(:fit ?p #true)", "ClassAtom(:Fit ?p)"])
def test_a_head_on_a_column_is_a_consequence(tmp_path, head):
    axioms = "SubClassOf(DataSomeValuesFrom(:weight [> 100]) :Strong) " + rule(
        "ClassAtom(:Strong ?p)", head, 'Annotation(rdfs:label "strong")'
    )
    explainer = Explainer(lambda rows: rows["weight"] > 100, about_people(tmp_path, axioms), True)
    (best,) = explainer.explain(PERSON | {"fit": False}).to_dict()["counterfactuals"]
    assert best["actions"] == {"weight": {"from": 70, "to": 101}}
    assert best["consequences"] == {"fit": {"from": False, "to": True, "rule": "strong"}}


@pytest.mark.parametrize("head", ["", "ClassAtom(owl:Nothing ?p)"])
def test_denials_take_their_atoms_in_any_order(tmp_path, head):
    atoms = [AGE, WEIGHT, "BuiltInAtom(swrlb:divide ?r ?w ?a)", "BuiltInAtom(swrlb:lessThan #5 ?r)"]
    for body in list(permutations(atoms))[::5]:
        policy = about_people(tmp_path, rule(" ".join(body), head))
        assert refused(policy, age=[10, 14, None], weight=[70, None]) == [(10, 70)]


@pytest.mark.parametrize(
    ("built_in", "value"),
    [
        ("add ?r ?a ?w #1", 101),
        ("subtract ?r ?w ?a", 40),
        ("multiply ?r ?a #0.1", 3),
        ("unaryMinus ?r ?a", -30),
        ("abs ?r ?a", 30),
        ("pow ?r ?a #2", 900),
        ("equal ?r ?a", 30),
    ],
)
def test_built_ins_compute(tmp_path, built_in, value):
    body = f"{AGE} {WEIGHT} BuiltInAtom(swrlb:{built_in}) BuiltInAtom(swrlb:equal ?r #{value})"
    assert refused(about_people(tmp_path, rule(body)), age=[29, 30, 31]) == [(30,)]


def test_a_head_may_compute_a_column(tmp_path):
    head = "DataPropertyAtom(:weight ?p ?w)"
    (found,) = about_people(tmp_path, rule(f"{AGE} BuiltInAtom(swrlb:add ?w ?a #40)", head)).rules
    assert isinstance(found, Set)
    assert [to_text(each) for each in found.expressions] == ["true", "age + 40"]


def test_a_value_with_no_column_is_passed_between_rules_and_axioms(tmp_path):
    derive = rule(
        f"{AGE} {WEIGHT} BuiltInAtom(swrlb:divide ?r ?w ?a)", "DataPropertyAtom(:ratio ?p ?r)"
    )
    by_rule = rule("DataPropertyAtom(:ratio ?p ?r) DataRangeAtom([> 5] ?r)")
    for use in (
        by_rule,
        "DataPropertyRange(:ratio [<= 5])",
        "SubClassOf(:Fit DataAllValuesFrom(:ratio [<= 5]))",
    ):
        policy = about_people(tmp_path, f"{derive} {use}")
        assert (refused(policy, age=[10, 14, None]), policy.warnings) == ([(10,)], ())


def test_facts_about_a_category_can_be_looked_up(tmp_path):
    facts = """Declaration(DataProperty(:leastAge)) Declaration(ObjectProperty(:job))
        DataPropertyAssertion(:leastAge :pilot #21) DataPropertyAssertion(:leastAge :mover #18)"""
    body = f"""ObjectPropertyAtom(:job ?p ?j) DataPropertyAtom(:leastAge ?j ?m) {AGE}
        BuiltInAtom(swrlb:lessThan ?a ?m)"""
    policy = about_people(tmp_path, f"{facts} {rule(body)}")
    assert refused(policy, job=JOBS, age=[17, 20]) == [("mover", 17), ("pilot", 17), ("pilot", 20)]


@pytest.mark.parametrize(
    "test",
    [
        "DifferentIndividualsAtom(?j :clerk) DifferentIndividualsAtom(?j :pilot)",
        "SameIndividualAtom(?j :mover)",
        'BuiltInAtom(swrlb:startsWith ?j "mo")',
        'BuiltInAtom(swrlb:stringEqualIgnoreCase ?j "MOVER")',
        'BuiltInAtom(swrlb:matches ?j "v.r$")',
    ],
)
def test_categories_can_be_tested(tmp_path, test):
    policy = about_people(tmp_path, rule(f"ObjectPropertyAtom(:job ?p ?j) {test}"))
    assert refused(policy, job=[*JOBS, None]) == [("mover",)]


def test_a_built_in_in_the_head_is_a_demand(tmp_path):
    policy = about_people(tmp_path, rule(f"{AGE} {WEIGHT}", "BuiltInAtom(swrlb:lessThan ?a ?w)"))
    assert refused(policy, age=[69, 70, None]) == [(70,)]


def test_a_value_is_not_its_own_cause(tmp_path):
    axioms = f"""SubClassOf(:Fit :Strong) SubClassOf(DataSomeValuesFrom(:weight [> 100]) :Strong)
        {rule("ClassAtom(:Strong ?p)", "ClassAtom(:Fit ?p)")}"""
    (found,) = about_people(tmp_path, axioms).rules
    assert to_text(found.condition) == "weight > 100"
    promotion = rule(
        f"{HEAVY} ObjectPropertyAtom(:job ?p :clerk)", "ObjectPropertyAtom(:job ?p :mover)"
    )
    assert refused(about_people(tmp_path, promotion), weight=[150], job=JOBS) == [(150, "clerk")]


def test_a_body_that_is_possible_but_never_entailed_gives_a_warning(tmp_path):
    axioms = "SubClassOf(:Person ObjectUnionOf(:A :B))" + rule(
        "ClassAtom(:A ?p)", "ClassAtom(:Fit ?p)"
    )
    policy = about_people(tmp_path, axioms)
    assert (policy.rules, warning_codes(policy)) == ((), ["idle-axiom"])


EITHER = "SubClassOf(:Person ObjectUnionOf(:A :B))"
FIT = "DataPropertyAtom(:fit ?p #true)"


@pytest.mark.parametrize(
    ("axioms", "classes"),
    [
        (EITHER + rule("ClassAtom(:A ?p)", FIT) + rule("ClassAtom(:B ?p)", FIT), "`A`, `B`"),
        (
            EITHER
            + rule("ClassAtom(:A ?p)", FIT)
            + rule("ClassAtom(:B ?p)", "DataPropertyAtom(:age ?p #30)")
            + rule("ClassAtom(:C ?p)", "DataPropertyAtom(:age ?p #40)"),
            "`A`, `B`",
        ),
        (rule("ClassAtom(:A ?p)", FIT) + rule("ClassAtom(ObjectComplementOf(:A) ?p)", FIT), "`A`"),
    ],
)
def test_rules_that_bind_only_by_cases_are_an_error_that_names_the_classes(
    tmp_path, axioms, classes
):
    (found,) = (d for d in errors(about_people, tmp_path, axioms) if d.severity == "error")
    assert found.code == "unsupported-axiom"
    assert f"by cases over {classes}, which" in found.message


def test_cases_that_add_nothing_to_the_other_axioms_are_no_error(tmp_path):
    cases = EITHER + rule("ClassAtom(:A ?p)", FIT) + rule("ClassAtom(:B ?p)", FIT)
    covered = cases + rule("ClassAtom(ObjectUnionOf(:A :B) ?p)", FIT)
    assert refused(about_people(tmp_path, covered), fit=[False, True]) == [(False,)]


def test_a_class_that_follows_from_a_rule_not_applying_cannot_be_used(tmp_path):
    axioms = EITHER + rule("ClassAtom(:A ?p)", FIT)
    found = errors(about_people, tmp_path, axioms, "rules: {no-b: {never: B}}")
    (found,) = (each for each in found if each.severity == "error")
    assert found.code == "unusable-class"
    assert "cases over `A`" in found.message


def test_disabled_rules_and_queries_are_skipped(tmp_path):
    select = "<http://sqwrl.stanford.edu/ontologies/built-ins/3.4/sqwrl.owl#select>"
    disabled = rule(HEAVY, notes="Annotation(swrla:isRuleEnabled #false)")
    policy = about_people(tmp_path, disabled + rule(AGE, f"BuiltInAtom({select} ?a)"))
    assert policy.rules == ()
    assert outcome(policy, "age(?p, ?a) -> select(?a)") == "skipped: it is a query"
    assert "disabled" in outcome(policy, "weight(?p, ?w) ^ greaterThan(?w, 100) ->")


@pytest.mark.parametrize(
    ("body", "head", "reason"),
    [
        (f"{AGE} BuiltInAtom(swrlb:mod #0 ?a #2)", "", "`mod` is not supported"),
        (f"{AGE} BuiltInAtom(swrlb:lessThan ?a ?limit)", "", "?limit"),
        ("DataPropertyAtom(:age :p #3)", "", "neither a variable nor an individual"),
        (AGE, "DataPropertyAtom(:weight ?p ?w)", "?w"),
        (f"{AGE} DataPropertyAtom(:age ?q ?a)", "", "other individuals"),
        (f"{AGE} ObjectPropertyAtom(:child ?p ?c)", "ClassAtom(:Fit ?p)", "`child`"),
        (f"{AGE} BuiltInAtom(swrlb:add ?b ?a #1)", "DataPropertyAtom(:age ?p ?b)", "from itself"),
        (HEAVY, 'DataPropertyAtom(:job ?p "wrestler")', "no value `wrestler`"),
    ],
)
def test_a_rule_on_columns_that_cannot_be_compiled_is_an_error(tmp_path, body, head, reason):
    (error,) = errors(about_people, tmp_path, rule(body, head, 'Annotation(rdfs:label "S1")'))
    assert (error.code, error.origin.rule, error.line) == ("unsupported-axiom", "S1", 2)
    assert reason in error.message


def test_rules_about_other_individuals_say_nothing(tmp_path):
    older = rule(
        f"{AGE} DataPropertyAtom(:age ?q ?b) BuiltInAtom(swrlb:lessThan ?b ?a)",
        "ObjectPropertyAtom(:olderThan ?p ?q)",
    )
    carer = rule(f"ObjectPropertyAtom(:child ?p ?c) {AGE}", "ClassAtom(:Parent ?p)")
    policy = about_people(tmp_path, f"{older} {carer} ObjectPropertyRange(:olderThan :Person)")
    assert (policy.rules, warning_codes(policy)) == ((), [])
