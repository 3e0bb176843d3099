import pandas as pd
import pytest

from ifonly import Explainer, load_policy
from ifonly.ir.printing import to_text
from tests.ontologies.kit import (
    PERSON,
    SUBJECT,
    about_people,
    broken,
    errors,
    functional,
    load,
    outcome,
    refused,
    warning_codes,
)

OLD = "DataSomeValuesFrom(:age [> 80])"
HEAVY = "DataSomeValuesFrom(:weight [> 100])"
JOBS = ["clerk", "mover", "pilot"]


def test_the_axiom_that_forbids_names_the_rule(tmp_path):
    policy = about_people(
        tmp_path,
        f"""SubClassOf({OLD} :Senior)
        SubClassOf(:Senior :Frail)
        DisjointClasses(Annotation(rdfs:label "no-lifting") Annotation(rdfs:comment "Manual 4")
                        :Frail :Fit)""",
    )
    (rule,) = policy.rules
    assert (rule.name, rule.because, rule.origin.line) == ("no-lifting", "Manual 4", 4)
    assert to_text(rule.condition) in ("not (age > 80 and fit)", "not (fit and age > 80)")
    assert outcome(policy, "Senior SubClassOf Frail") == "part of rule `no-lifting`"


def test_a_name_made_from_the_text_survives_other_edits(tmp_path):
    axiom = f"DisjointClasses({OLD} :Fit)"
    more = f'SubClassOf({HEAVY} :Fit) AnnotationAssertion(rdfs:label :Fit "fit to lift")'
    for axioms in (axiom, f"{more} {axiom}"):
        policy = about_people(tmp_path, axioms)
        assert broken(policy, age=90) == ["fit-disjointwith-age-some-over-80"]


def test_a_class_with_no_column_is_a_free_choice(tmp_path):
    policy = about_people(
        tmp_path,
        """SubClassOf(:Person ObjectUnionOf(:Pupil :Worker))
        SubClassOf(:Pupil DataAllValuesFrom(:age [< 20]))
        SubClassOf(:Worker :Fit)""",
    )
    assert refused(policy, age=[19, 20], fit=[True, False]) == [(20, False)]
    assert broken(policy, age=20, fit=False) == ["person-subclassof-pupil-or-worker"]


def test_a_missing_cell_has_no_value(tmp_path):
    some = about_people(tmp_path, "SubClassOf(:Person DataSomeValuesFrom(:age [>= 18]))")
    only = about_people(tmp_path, "SubClassOf(:Person DataAllValuesFrom(:age [>= 18]))")
    assert refused(some, age=[17, 18, None]) == [(17,), (None,)]
    assert refused(only, age=[17, 18, None]) == [(17,)]


def test_numbers_compare_by_value_whatever_their_type(tmp_path):
    over = 'DatatypeRestriction(xsd:integer xsd:minExclusive "80"^^xsd:float)'
    policy = about_people(tmp_path, f"DisjointClasses(:Person DataSomeValuesFrom(:age {over}))")
    assert refused(policy, age=[80, 80.5, 81]) == [(80.5,), (81,)]


def test_named_datatypes_and_data_ranges(tmp_path):
    policy = about_people(
        tmp_path,
        """DatatypeDefinition(:working [>= 18, < 65])
        DatatypeDefinition(:odd DataUnionOf(DataOneOf(#5 #70) :working))
        DataPropertyRange(:age DataIntersectionOf(:odd DataComplementOf(DataOneOf(#40))))""",
    )
    assert refused(policy, age=[4, 5, 18, 40, 64, 65, 70]) == [(4,), (40,), (65,)]


def test_patterns_and_lengths_pick_among_categories(tmp_path):
    facets = 'DatatypeRestriction(xsd:string xsd:pattern ".*er.*" xsd:minLength #5)'
    policy = about_people(tmp_path, f"SubClassOf(:Fit DataAllValuesFrom(:job {facets}))")
    assert refused(policy, job=JOBS) == [("pilot",)]


def test_disjoint_and_included_properties(tmp_path):
    apart = about_people(tmp_path, "DisjointDataProperties(:age :weight)")
    within = about_people(tmp_path, "SubDataPropertyOf(:age :weight)")
    grid = {"age": [70, 71, None], "weight": [70, None]}
    assert refused(apart, **grid) == [(70, 70)]
    assert refused(within, **grid) == [(70, None), (71, 70), (71, None)]


def test_an_equivalent_property_reads_the_same_column(tmp_path):
    policy = about_people(
        tmp_path,
        """EquivalentDataProperties(:years :age)
        SubClassOf(:Fit DataSomeValuesFrom(:years [< 60]))""",
    )
    assert refused(policy, age=[59, 60, None]) == [(60,), (None,)]


def test_a_domain_classifies_records_that_have_a_value(tmp_path):
    policy = about_people(
        tmp_path, f"ObjectPropertyDomain(:job :Worker) DisjointClasses(:Worker {OLD})"
    )
    assert refused(policy, age=[90], job=["clerk", None]) == [(90, "clerk")]


@pytest.mark.parametrize(
    "manual",
    [
        "ClassAssertion(:Manual :mover)",
        "EquivalentClasses(:Manual ObjectOneOf(:mover))",
        "ClassAssertion(:Heavy :mover) SubClassOf(:Heavy :Manual)",
        "SubClassOf(:Mover :Manual)",
        "SameIndividual(:mover :porter) ClassAssertion(:Manual :porter)",
        """Declaration(DataProperty(:load)) DataPropertyAssertion(:load :mover #40)
        DataPropertyAssertion(:load :clerk #2)
        SubClassOf(DataSomeValuesFrom(:load [> 20]) :Manual)""",
        """Declaration(DataProperty(:load)) DataPropertyAssertion(:load :mover #40)
        DLSafeRule(Body(DataPropertyAtom(:load ?j ?l) BuiltInAtom(swrlb:greaterThan ?l #20))
                   Head(ClassAtom(:Manual ?j)))""",
    ],
)
@pytest.mark.parametrize(
    "demand",
    [
        "SubClassOf(ObjectSomeValuesFrom(:job :Manual) :Fit)",
        "InverseObjectProperties(:job :of) SubClassOf(:Manual ObjectAllValuesFrom(:of :Fit))",
        "SubClassOf(:Manual ObjectAllValuesFrom(ObjectInverseOf(:job) :Fit))",
    ],
)
def test_the_classes_of_a_category_are_reasoned_about(tmp_path, manual, demand):
    policy = about_people(tmp_path, f"{manual} {demand}")
    assert refused(policy, job=JOBS, fit=[True, False]) == [("mover", False)]


def test_a_category_is_in_a_class_unless_something_keeps_it_out(tmp_path):
    demand = "SubClassOf(:Fit ObjectAllValuesFrom(:job :Desk)) ClassAssertion(:Desk :clerk)"
    assert refused(about_people(tmp_path, demand), job=JOBS) == []
    barred = f"{demand} ClassAssertion(:Manual :mover) DisjointClasses(:Desk :Manual)"
    assert refused(about_people(tmp_path, barred), job=JOBS) == [("mover",)]
    closed = f"{demand} EquivalentClasses(:Desk ObjectOneOf(:clerk))"
    assert refused(about_people(tmp_path, closed), job=JOBS) == [("mover",), ("pilot",)]


def test_a_chain_reaches_facts_about_a_category(tmp_path):
    policy = about_people(
        tmp_path,
        f"""Declaration(ObjectProperty(:sector)) ObjectPropertyAssertion(:sector :pilot :air)
        SubObjectPropertyOf(ObjectPropertyChain(:job :sector) :worksIn)
        DisjointClasses(ObjectHasValue(:worksIn :air) {OLD})""",
    )
    assert refused(policy, job=JOBS, age=[30, 90]) == [("pilot", 90)]


def test_a_data_property_with_no_column_can_still_tie_columns_together(tmp_path):
    axioms = f"""SubClassOf({OLD} DataSomeValuesFrom(:dose [< 5]))
        SubClassOf({HEAVY} DataSomeValuesFrom(:dose [> 8]))"""
    grid = {"age": [30, 90], "weight": [70, 150]}
    assert refused(about_people(tmp_path, axioms), **grid) == []
    single = about_people(tmp_path, f"{axioms} FunctionalDataProperty(:dose)")
    assert refused(single, **grid) == [(90, 150)]
    capped = about_people(tmp_path, f"{axioms} DataPropertyRange(:dose [<= 8])")
    assert refused(capped, **grid) == [(30, 150), (90, 150)]


def test_a_link_that_must_exist_brings_its_domain(tmp_path):
    policy = about_people(
        tmp_path,
        f"SubClassOf({OLD} ObjectSomeValuesFrom(:carer :Nurse)) ObjectPropertyDomain(:carer :Fit)",
    )
    assert refused(policy, age=[30, 90], fit=[True, False]) == [(90, False)]


def test_everyday_links_to_other_things_say_nothing(tmp_path):
    policy = about_people(
        tmp_path,
        f"""SubClassOf({OLD} ObjectExactCardinality(1 :carer :Nurse))
        SubClassOf(:Person ObjectAllValuesFrom(:carer :Nurse))
        EquivalentClasses(:Parent ObjectSomeValuesFrom(:child :Person))
        SubClassOf(:Parent DataAllValuesFrom(:age [> 12]))""",
    )
    assert (policy.rules, policy.warnings) == ((), ())


def test_links_that_might_clash_are_not_passed_over(tmp_path):
    axioms = f"""SubClassOf({OLD} ObjectSomeValuesFrom(:carer :Nurse))
        SubClassOf(:Person ObjectAllValuesFrom(:carer :Doctor)) DisjointClasses(:Nurse :Doctor)"""
    (error,) = errors(about_people, tmp_path, axioms)
    assert error.code == "unsupported-axiom" and "`carer`" in error.message


def test_a_denial_past_the_record_is_an_error_until_ignored(tmp_path):
    axiom = (
        f"SubClassOf(ObjectIntersectionOf({OLD} ObjectSomeValuesFrom(:takes :Drug)) owl:Nothing)"
    )
    (error,) = errors(about_people, tmp_path, axiom)
    text = "(age some decimal[> 80]) and (takes some Drug) SubClassOf Nothing"
    assert (error.code, error.line, error.origin.source) == ("unsupported-axiom", 2, text)
    assert f"ignore: [{error.origin.rule}]" in error.help
    for name in (error.origin.rule, text, "takes"):
        policy = about_people(tmp_path, axiom, f'ignore: ["{name}"]')
        assert (outcome(policy, text), policy.warnings) == ("ignored", ())
    marked = axiom.replace("SubClassOf(", "SubClassOf(Annotation(ifonly:ignore #true) ")
    assert outcome(about_people(tmp_path, marked), text) == "ignored"


def test_a_restriction_that_lacks_its_column_gives_a_warning(tmp_path):
    policy = about_people(tmp_path, "DisjointClasses(DataSomeValuesFrom(:bmi [> 40]) :Fit)")
    assert (policy.rules, warning_codes(policy)) == ((), ["idle-axiom"])


def test_slips_give_warnings(tmp_path):
    policy = about_people(
        tmp_path,
        'SubClassOf(DataHasValue(:job "movr") :Fit) Declaration(Class(:Senior))',
        "ignore: [no-such-axiom]\nrules: {r: {never: Senior}}",
    )
    assert sorted(warning_codes(policy)) == ["empty-class", "nothing-to-ignore", "unknown-value"]


def test_a_contradiction_admits_no_record(tmp_path):
    policy = about_people(
        tmp_path,
        "SubClassOf(:Person :A) SubClassOf(:A :B) DisjointClasses(:A :B) SubClassOf(:Fit :A)",
    )
    assert broken(policy) == ["a-disjointwith-b"]
    assert "unsatisfiable-axiom" in warning_codes(policy)


def test_what_cannot_be_compiled_matters_only_where_it_is_used(tmp_path):
    date = 'DatatypeRestriction(xsd:dateTime xsd:minInclusive "2020-01-01T00:00:00"^^xsd:dateTime)'
    definition = f"EquivalentClasses(:Recent DataSomeValuesFrom(:age {date}))"
    assert about_people(tmp_path, definition).rules == ()
    (used,) = errors(about_people, tmp_path, f"{definition}\nDisjointClasses(:Recent :Fit)")
    assert (used.code, used.line) == ("unsupported-axiom", 2)
    (named,) = errors(about_people, tmp_path, definition, "rules: {r: {never: Recent}}")
    assert named.code == "unusable-class" and "is not a number" in named.message


def test_a_class_in_a_yaml_rule_is_entailed_and_not_guessed(tmp_path):
    policy = about_people(
        tmp_path,
        f"""SubClassOf({OLD} ObjectUnionOf(:Frail :Slow)) SubClassOf(:Frail :AtRisk)
        SubClassOf(:Slow :AtRisk) AnnotationAssertion(rdfs:label :AtRisk "at risk")""",
        'rules: {covered: "`at risk` or fit", by-name: {never: Frail}}',
    )
    assert refused(policy, age=[30, 90], fit=[True, False]) == [(30, False)]


def test_reasoning_by_cases_has_a_limit(tmp_path):
    holes = range(11)
    pigeons = [[f":In{pigeon}x{hole}" for hole in holes] for pigeon in range(12)]
    axioms = [f"SubClassOf(:Fit ObjectUnionOf({' '.join(each)}))" for each in pigeons]
    axioms += [f"DisjointClasses({' '.join(each[hole] for each in pigeons)})" for hole in holes]
    (error,) = errors(about_people, tmp_path, "\n".join(axioms))
    assert error.code == "ontology-limit" and "`In" in error.message


def test_a_large_union_is_read_by_the_members_that_matter(tmp_path):
    names = [f":C{n}" for n in range(1000)]
    axioms = f"""DisjointUnion(:Person {" ".join(names)})
        SubClassOf({OLD} :C7) SubClassOf({HEAVY} :C900)"""
    policy = about_people(tmp_path, axioms, "rules: {r: not (C0 or C1 or C999)}")
    assert refused(policy, age=[30, 90], weight=[70, 150]) == [(90, 150)]
    every = " ".join(f"SubClassOf({name} :Fit)" for name in names)
    assert [each.code for each in errors(about_people, tmp_path, axioms + every)] == [
        "ontology-limit"
    ]


def test_a_long_chain_of_classes_is_followed(tmp_path):
    chain = [f"SubClassOf(:C{n} :C{n + 1})" for n in range(1200)]
    policy = about_people(
        tmp_path, "\n".join([f"SubClassOf({OLD} :C0)", *chain, "DisjointClasses(:C1200 :Fit)"])
    )
    assert refused(policy, age=[80, 81]) == [(81,)]


BUCKETS = f"""{SUBJECT}
    DisjointUnion(:Person :Low :Middle :High)
    EquivalentClasses(:Low DataSomeValuesFrom(:risk [< 64]))
    EquivalentClasses(:Middle ObjectIntersectionOf(:Person DataSomeValuesFrom(:risk [>= 64, < 71])))
    EquivalentClasses(:High DataSomeValuesFrom(:risk [>= 71]))
    DataPropertyRange(:risk [>= 0, <= 100])
    AnnotationAssertion(ifonly:change :risk "increase")"""


def test_a_disjoint_union_of_facet_classes_is_one_feature(tmp_path):
    policy = load(tmp_path, functional(BUCKETS), columns=["low", "middle", "high"])
    (risk,) = policy.features
    assert (risk.values, risk.change) == (("[0, 64)", "[64, 71)", "[71, 100]"), "increase")
    explainer = Explainer(lambda rows: rows["high"] == 1, policy, target=True)
    (best,) = explainer.explain({"low": 1, "middle": 0, "high": 0}).counterfactuals
    assert (best.size, best.record) == (1, {"low": 0, "middle": 0, "high": 1})


def test_buckets_follow_their_number_and_cannot_be_cut_without_it(tmp_path):
    text = functional(
        f"{BUCKETS} SubClassOf(:Person DataAllValuesFrom(:risk DataComplementOf([> 66, < 68])))"
    )
    policy = load(tmp_path, text, columns=["risk", "low", "middle", "high"])
    assert [each.columns for each in policy.features] == [("risk", "low", "middle", "high")]
    cut = functional(f"{BUCKETS} SubClassOf(DataSomeValuesFrom(:risk [> 66]) :Fit)")
    (error,) = errors(load, tmp_path, cut, columns=["fit", "low", "middle", "high"])
    assert "cuts through the bucket [64, 71)" in error.message


def test_a_disjoint_union_of_value_classes_is_one_category(tmp_path):
    axioms = f"""{SUBJECT} DisjointUnion(:Person :Owner :Tenant)
        EquivalentClasses(:Owner DataHasValue(:housing "own"))
        EquivalentClasses(:Tenant DataHasValue(:housing "rent"))"""
    data = pd.DataFrame({"owner": [0, 1], "tenant": [1, 0]})
    (housing,) = load(tmp_path, functional(axioms), data=data).features
    assert (housing.name, housing.values) == ("housing", ("own", "rent"))


def test_meeting_an_inclusion_costs_an_action(tmp_path):
    about_people(tmp_path, f"SubClassOf({HEAVY} :Fit)")
    policy = load_policy([tmp_path / "t.owl", tmp_path / "t.yaml"])
    explainer = Explainer(lambda rows: rows["weight"] > 100, policy, target=True)
    (best,) = explainer.explain(PERSON | {"fit": False}).counterfactuals
    assert (set(best.actions), best.consequences) == ({"weight", "fit"}, {})


@pytest.mark.parametrize("back", [":conditionOf", "ObjectInverseOf(:condition)"])
def test_a_required_link_brings_what_its_class_demands_of_the_record(tmp_path, back):
    axioms = f"""InverseObjectProperties(:condition :conditionOf) SubClassOf(:Frailty :Illness)
    SubClassOf(DataSomeValuesFrom(:age [> 80]) ObjectSomeValuesFrom(:condition :Frailty))
    SubClassOf(:Illness ObjectAllValuesFrom({back} DataHasValue(:fit #false)))"""
    policy = about_people(tmp_path, axioms)
    assert [each.outcome for each in policy.bindings if "only" in each.subject] == [
        "part of each rule that requires such a link"
    ]
    assert refused(policy, age=[80, 81], fit=[False, True]) == [(81, True)]
