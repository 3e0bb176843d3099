from fractions import Fraction

import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from ifonly import Explainer, load_policy
from ifonly.readers.ontologies import bindings_text
from tests.ontologies.kit import (
    about_people,
    errors,
    functional,
    load,
    outcome,
    turtle,
    warning_codes,
)

AGE = ":{} a owl:DatatypeProperty ; rdfs:domain :Person ; rdfs:range {} ."


def between(low, high, datatype="integer", ends=("minInclusive", "maxInclusive")):
    facets = f"([xsd:{ends[0]} {low}] [xsd:{ends[1]} {high}])"
    return f"[a rdfs:Datatype ; owl:onDatatype xsd:{datatype} ; owl:withRestrictions {facets}]"


def aged(name="age", more=""):
    return turtle(AGE.format(name, between(0, 120)) + more)


@pytest.mark.parametrize(
    ("name", "more", "column"),
    [
        ("hasAge", "", "age"),
        ("has_age_in_years", "", "Age In-Years"),
        ("age", "", "has_age"),
        ("P1", ':P1 rdfs:label "Alter"@de, "age"@en .', "AGE"),
        ("years", ':years ifonly:column "x1" .', "x1"),
    ],
)
def test_a_term_finds_its_column(tmp_path, name, more, column):
    policy = load(tmp_path, aged(name, more), columns=[column, "other"])
    assert [(each.name, each.maximum) for each in policy.features] == [(column, 120)]


@pytest.mark.parametrize("term", ["years", ":years", "http://example.org/t#years"])
def test_yaml_can_name_the_term(tmp_path, term):
    yaml = f'features: {{x1: {{term: "{term}"}}, years: {{type: boolean}}}}'
    policy = load(tmp_path, aged("years"), yaml)
    assert (policy.feature("x1").maximum, policy.feature("years").kind) == (120, "boolean")


def test_only_a_leading_word_is_dropped(tmp_path):
    (error,) = errors(load, tmp_path, aged("island"), columns=["land"])
    assert error.code == "nothing-bound" and "`island`" in error.message


def test_ambiguity_is_an_error(tmp_path):
    (two_columns,) = errors(load, tmp_path, aged(), columns=["age", "has_age"])
    rival = aged(more=":hasAge a owl:DatatypeProperty .")
    (two_terms,) = errors(load, tmp_path, rival, columns=["age"])
    (absent,) = errors(load, tmp_path, aged(), "features: {x: {term: aeg}}")
    annotated = aged(more=':Age a owl:Class ; ifonly:change "never" .')
    assert [each.code for each in errors(load, tmp_path, annotated, columns=["age"])] == [
        "ambiguous-binding"
    ]
    assert two_columns.code == two_terms.code == "ambiguous-binding"
    assert (absent.code, absent.help) == ("unknown-term", "did you mean `age`?")


def test_a_class_is_bound_only_to_a_boolean_column_that_no_property_has(tmp_path):
    classes = ":Age a owl:Class . :Job a owl:Class . :Smoker a owl:Class ."
    data = pd.DataFrame({"age": [1, 2], "job": ["a", "b"], "is_smoker": ["yes", "no"]})
    policy = load(tmp_path, aged(more=classes), data=data)
    assert [each.name for each in policy.features] == ["age", "is_smoker"]
    assert outcome(policy, "Job") == "no column (`job` does not hold true and false)"
    assert outcome(policy, "Age") == "no column (`age` belongs to `age`)"


def test_a_near_miss_gives_a_warning(tmp_path):
    text = aged(more=":cholesterol a owl:DatatypeProperty .")
    assert warning_codes(load(tmp_path, text, columns=["age", "cholestrol"])) == ["unbound-term"]


def test_the_subject_is_the_narrowest_domain_or_must_be_named(tmp_path):
    pay = ':pay a owl:DatatypeProperty ; rdfs:domain :Worker ; ifonly:change "never" .'
    policy = load(tmp_path, aged(more=pay + ":Worker rdfs:subClassOf :Person ."))
    assert outcome(policy, "Worker") == "the record's class"
    (error,) = errors(load, tmp_path, aged(more=pay))
    assert error.code == "no-subject" and "`Person`, `Worker`" in error.message
    assert (
        outcome(load(tmp_path, aged(more=pay), "subject: Person"), "Person") == "the record's class"
    )


def test_axioms_about_a_subclass_of_the_inferred_subject_give_a_warning(tmp_path):
    only = f"[owl:onProperty :age ; owl:allValuesFrom {between(18, 65)}]"
    (warning,) = load(tmp_path, aged(more=f":Worker rdfs:subClassOf :Person, {only} .")).warnings
    assert warning.code == "idle-axiom" and "`Worker`" in warning.message


@pytest.mark.parametrize(
    ("range_", "domain"),
    [
        (between(0, 10, ends=("minExclusive", "maxExclusive")), (1, 9, 1)),
        (between("0.0", "1.00", "decimal"), (0, 1, Fraction(1, 100))),
        (between(0, 10_000_000), (0, 10_000_000, 1000)),
    ],
)
def test_a_range_gives_the_domain(tmp_path, range_, domain):
    (feature,) = load(tmp_path, turtle(AGE.format("x", range_))).features
    assert (feature.minimum, feature.maximum, feature.step) == domain


@pytest.mark.parametrize("datatype", ["xsd:int", "xsd:unsignedInt", "xsd:long"])
def test_the_ends_of_a_datatype_are_no_domain(tmp_path, datatype):
    data = pd.DataFrame({"x": [3, 9]})
    (feature,) = load(tmp_path, turtle(AGE.format("x", datatype)), data=data).features
    assert (feature.minimum, feature.maximum) == (3, 9)


@pytest.mark.parametrize(
    "jobs",
    [
        ":Job owl:equivalentClass [owl:oneOf (:FullTime :PartTime)] .",
        ":FullTime a :Job . :PartTime a :Job .",
        ":FullTime rdfs:subClassOf :Job . :PartTime rdfs:subClassOf :Job .",
    ],
)
def test_individuals_are_categories_in_the_spelling_of_the_data(tmp_path, jobs):
    text = turtle(f":job a owl:ObjectProperty ; rdfs:domain :Person ; rdfs:range :Job . {jobs}")
    assert load(tmp_path, text, columns=["job"]).feature("job").values == ("FullTime", "PartTime")
    data = pd.DataFrame({"job": ["full_time", "part-time"]})
    assert load(tmp_path, text, data=data).feature("job").values == ("full_time", "part-time")


def test_individuals_can_be_numbered_into_an_order(tmp_path):
    text = turtle("""
        :degree rdfs:domain :Person ; rdfs:range :Degree ; ifonly:change "increase" .
        :master a :Degree ; ifonly:order 10 . :school a :Degree ; ifonly:order 2 .""")
    (degree,) = load(tmp_path, text, data=pd.DataFrame({"degree": ["Master", "School"]})).features
    assert (degree.kind, degree.values) == ("ordinal", ("School", "Master"))


def test_a_range_is_a_rule_unless_it_spares_existing_rows(tmp_path):
    old = {"age": 130}
    assert load(tmp_path, aged()).broken_rules(old, old) == ["age-range-from-0-to-120"]
    note = f"""[a owl:Axiom ; owl:annotatedSource :age ; owl:annotatedProperty rdfs:range ;
        owl:annotatedTarget {between(0, 120)} ; ifonly:existing "allow"] ."""
    policy = load(tmp_path, aged(more=note))
    assert (policy.rules, policy.feature("age").maximum) == ((), 120)


def test_a_restriction_is_a_rule_and_takes_no_value_from_the_range(tmp_path):
    text = turtle(
        AGE.format("colour", '[owl:oneOf ("green" "red")]')
        + ":Person rdfs:subClassOf [owl:onProperty :colour ;"
        + ' owl:allValuesFrom [owl:oneOf ("green")]] .'
    )
    policy, red = load(tmp_path, text), {"colour": "red"}
    assert policy.feature("colour").values == ("green", "red")
    assert policy.broken_rules(red, red) == ["person-subclassof-colour-only-green"]


def test_others_covers_the_terms_that_nothing_lists(tmp_path):
    text = aged(more=":race a owl:DatatypeProperty . :pay a owl:DatatypeProperty ; ifonly:cost 2 .")
    data = pd.DataFrame({"age": [20, 30], "race": ["a", "b"], "pay": [5, 9]})

    def changes(policy):
        return {each.name: each.change for each in policy.features}

    by_yaml = load(tmp_path, text, "others: never", data=data)
    assert changes(by_yaml) == {"age": "never", "pay": "any", "race": "never"}
    by_itself = load(tmp_path, text + '<urn:t> a owl:Ontology ; ifonly:others "never" .', data=data)
    assert changes(by_itself) == {"age": "any", "pay": "any", "race": "never"}


def test_terms_are_bound_again_to_the_columns_of_a_model(tmp_path):
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier().fit(pd.DataFrame({"age": [10, 30]}), ["no", "yes"])
    policy = load(tmp_path, aged("hasAge", ":nickname a owl:DatatypeProperty ."))
    assert warning_codes(policy) == ["held-fixed"]
    (best,) = Explainer(model, policy).explain({"age": 12}).counterfactuals
    assert best.record == {"age": 21}


def test_annotations_say_what_yaml_says(tmp_path):
    (tmp_path / "rows.csv").write_text(
        "no,debt,pay,level,own,rent\nA,1,5,low,1,0\nB,9,50,high,0,1\n"
    )
    (tmp_path / "same.yaml").write_text("""
        data: rows.csv
        id: no
        others: never
        missing: [-9]
        features:
          pay: {min: 5, max: 90, step: 5, max_increase: 20, cost: 2, unit: k, change: increase}
          burden: {formula: debt / pay}
          debt: {fill: true}
          housing: {one_hot: {own: own, rent: rent}, baseline: free}
          level: {order: [low, high]}
        concepts: {stretched: burden > 0.4}
        rules:
          calm: {avoid: changed(housing), weight: 3}
          grow: {if: pay > 50, set: {level: high}}
          safe: {always: not stretched, existing: allow}
          seen: {observed: [level, housing]}
    """)
    policy = load(
        tmp_path,
        turtle("""
        <urn:t> a owl:Ontology ; ifonly:data "rows.csv" ; ifonly:id "no" ; ifonly:others "never" ;
            ifonly:missing -9 ; ifonly:rule "not stretched" .
        [a owl:Axiom ; owl:annotatedSource <urn:t> ; owl:annotatedProperty ifonly:rule ;
            owl:annotatedTarget "not stretched" ; rdfs:label "safe" ; ifonly:existing "allow"] .
        :pay ifonly:min 5 ; ifonly:max 90 ; ifonly:step 5 ; ifonly:maxIncrease 20 ; ifonly:cost 2 ;
            ifonly:unit "k" ; ifonly:change "increase" ; ifonly:position 1 .
        :burden ifonly:formula "debt / pay" .
        :debt ifonly:fill true .
        :housing ifonly:oneHot "own: own, rent: rent" ; ifonly:baseline "free" .
        :level ifonly:order ("low" "high") .
        :Stretched a owl:Class ; rdfs:label "stretched" ; ifonly:concept "burden > 0.4" .
        :calm ifonly:avoid "changed(housing)" ; ifonly:weight 3 .
        :grow a ifonly:Rule ; ifonly:if "pay > 50" ; ifonly:set "{level: high}" .
        [rdfs:label "seen" ; ifonly:observed "level, housing"] .
        """),
    )
    same = load_policy(tmp_path / "same.yaml")
    assert (policy.features, policy.rules) == (same.features, same.rules)
    assert policy.id_column == "no"


@pytest.mark.parametrize(
    ("annotation", "code"),
    [
        ('ifonly:chnage "never"', "unknown-annotation"),
        ("ifonly:weight 2", "unknown-annotation"),
        ('ifonly:change "sometimes"', "bad-value"),
        ('ifonly:change "never", "any"', "duplicate-key"),
        ('ifonly:missing "[1, 2"', "yaml-syntax"),
        ('ifonly:rule "aeg > 3"', "unknown-name"),
    ],
)
def test_a_mistaken_annotation_is_placed_at_its_line(tmp_path, annotation, code):
    (error,) = errors(load, tmp_path, aged(more=f"\n:age {annotation} ."))
    assert (error.code, error.file, error.line) == (code, str(tmp_path / "t.owl"), 3)


def test_the_listing_accounts_for_every_term_and_axiom(tmp_path):
    more = '\n:Cat rdfs:subClassOf :Pet ; rdfs:label "tom\\u001b[2J cat" .'
    lines = bindings_text(load(tmp_path, aged(more=more)).bindings).splitlines()
    assert [" ".join(line.split()).replace(f"{tmp_path}/", "") for line in lines] == [
        "Terms",
        "Person the record's class",
        "age column `age`",
        "Pet no column",
        "tom\\x1b[2J cat no column",
        "",
        "Axioms",
        "'tom\\x1b[2J cat' SubClassOf Pet (t.owl:3)",
        "says nothing about the record",
        "age Domain Person (t.owl:2)",
        "forbids nothing that the columns can hold",
        "age Range integer[>= 0, <= 120] (t.owl:2)",
        "rule `age-range-from-0-to-120`; the domain of `age`",
    ]


@pytest.mark.parametrize(
    "values",
    [
        ":smoking a owl:ObjectProperty ; rdfs:domain :Person ; rdfs:range :Habit ."
        ':CurrentSmoker a :Habit . :Quitter a :Habit ; rdfs:label "former smoker" .',
        "@prefix sh: <http://www.w3.org/ns/shacl#> . :Shape sh:targetClass :Person ;"
        "sh:property [ sh:path :smoking ; sh:in ( :CurrentSmoker :FormerSmoker ) ] .",
    ],
)
def test_with_no_data_individuals_are_spelt_as_the_model_spells_them(tmp_path, values):
    rows = pd.DataFrame({"smoking": ["current smoker", "former smoker"]})
    model = make_pipeline(OneHotEncoder(), DecisionTreeClassifier()).fit(rows, [0, 1])
    policy = load(tmp_path, turtle(values), columns=["smoking"])
    assert Explainer(model, policy).explain(rows[:1]).best.record == {"smoking": "former smoker"}


@pytest.mark.parametrize("serial", ["P_01", "P569", "NCIT_C25150", "RBx7kqWm3ZpLnYh2TdVc9Qe"])
def test_a_serial_number_gives_way_to_the_label_in_the_name_of_a_rule(tmp_path, serial):
    axioms = f'AnnotationAssertion(rdfs:label :{serial} "age") DataPropertyRange(:{serial} [>= 18])'
    assert [each.name for each in about_people(tmp_path, axioms).rules] == ["age-range-from-18"]


@pytest.mark.parametrize(
    "annotation", [':change :age "never"', "<urn:ifonly:vocabulary/maxIncrease> :age #5"]
)
def test_an_annotation_in_the_wrong_namespace_is_an_error(tmp_path, annotation):
    axioms = f"DataPropertyDomain(:age :Person) AnnotationAssertion({annotation})"
    (found,) = errors(about_people, tmp_path, axioms)
    assert found.code == "unknown-annotation"
    assert "urn:ifonly:vocabulary#" in found.help


def test_a_change_of_the_ontologys_own_is_left_alone(tmp_path):
    axioms = """DataPropertyDomain(:age :Person) AnnotationAssertion(:change :age "renamed")
    ClassAssertion(:Trend :rise) DataPropertyAssertion(:change :rise "increase")"""
    assert about_people(tmp_path, axioms).warnings == ()


def test_a_property_with_no_domain_is_told_to_get_a_range(tmp_path):
    text = functional("DataPropertyDomain(:age :Person) DataPropertyRange(:age xsd:integer)")
    (found,) = errors(load, tmp_path, text, columns=["age"])
    assert found.code == "no-domain"
    assert "a range such as `decimal[" in found.help


@pytest.mark.parametrize(
    ("condition", "codes"),
    [("not changed(weight)", ["rule-binds-everyone"]), ("Senior => not changed(weight)", [])],
)
def test_a_rule_on_a_narrower_class_is_said_to_bind_everyone(tmp_path, condition, codes):
    axioms = f"""EquivalentClasses(:Senior DataSomeValuesFrom(:age [> 80]))
    AnnotationAssertion(ifonly:rule :Senior "{condition}")"""
    assert warning_codes(about_people(tmp_path, axioms)) == codes


def test_the_annotations_of_a_bucket_belong_on_its_property(tmp_path):
    text = functional("""DisjointUnion(:Person :Low :High) DataPropertyDomain(:risk :Person)
    EquivalentClasses(:Low DataSomeValuesFrom(:risk [< 5]))
    EquivalentClasses(:High DataSomeValuesFrom(:risk [>= 5]))
    AnnotationAssertion(ifonly:subject :Person "true")
    AnnotationAssertion(ifonly:change :High "never")""")
    (found,) = errors(load, tmp_path, text, columns=["low", "high"])
    assert (found.code, found.help) == ("unknown-annotation", "move its annotations to `risk`")
