"""A term whose column is in the rows, but neither in the data nor among the model's inputs."""

import pickle

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import ifonly
from ifonly.authoring.convert import to_yaml
from tests.ontologies.kit import errors, functional, load, turtle

SENIORS = functional("""
DataPropertyDomain(:hasAge :Person) DataPropertyRange(:hasAge [>= 18, <= 100])
DataPropertyDomain(:isFit :Person) DataPropertyRange(:isFit xsd:boolean)
SubClassOf(Annotation(rdfs:label "seniors")
  DataSomeValuesFrom(:hasAge [> 80]) DataHasValue(:isFit #false))
""")
ROW = {"id": "A-1", "fit": False, "age": 85}
ROWS = pd.DataFrame([ROW, ROW | {"age": 30}])
FITNESS = pd.DataFrame({"fit": [False, True]})
ACTIONS = [{"age": 80, "fit": True}, {"fit": True}]


@pytest.fixture
def tree():
    return DecisionTreeClassifier().fit(FITNESS, ["refused", "hired"])


@pytest.fixture(params=[{}, {"data": FITNESS}], ids=["no data", "data without age"])
def policy(request, tmp_path):
    return load(tmp_path, SENIORS, **request.param)


def actions(result):
    return {name: move.new for name, move in result.best.actions.items()}


def test_the_rule_binds_the_advice(tree, policy, tmp_path):
    explainer = ifonly.Explainer(tree, policy)
    assert actions(explainer.explain(ROW)) == ACTIONS[0]
    as_the_cli_loads_it = load(tmp_path, SENIORS, data=policy.data, columns=list(ROW))
    assert explainer.policy == as_the_cli_loads_it.for_model(explainer.model.columns)


def test_a_function_gets_the_columns_by_the_names_that_the_rows_use(policy):
    assert actions(ifonly.Explainer(lambda rows: rows["fit"], policy).explain(ROW)) == ACTIONS[0]


def test_a_rule_file_may_use_the_names_of_the_rows(policy, tmp_path):
    (tmp_path / "model.yaml").write_text("rules: [{if: fit, then: hired}]\ndefault: refused")
    explainer = ifonly.Explainer(ifonly.load_model(tmp_path / "model.yaml"), policy)
    assert actions(explainer.explain(ROW)) == ACTIONS[0]


def test_a_path_that_a_shape_requires_may_be_in_the_rows_alone(tree, tmp_path):
    shapes = turtle("""@prefix sh: <http://www.w3.org/ns/shacl#> .
    :Shape sh:targetClass :Person ; sh:property [ sh:path :fit ; sh:datatype xsd:boolean ] ,
        [ sh:path :age ; sh:minCount 1 ; sh:minInclusive 18 ; sh:maxInclusive 100 ] ;
      sh:or ( [ sh:path :age ; sh:maxInclusive 80 ] [ sh:path :fit ; sh:hasValue false ] ) .""")
    explainer = ifonly.Explainer(tree, load(tmp_path, shapes))
    assert errors(lambda: explainer.route)[0].code == "path-without-column"
    assert errors(explainer.explain, {"fit": False})[0].code == "path-without-column"
    assert actions(explainer.explain(ROW)) == ACTIONS[0]


def test_rows_that_leave_an_axiom_idle_give_the_warning_of_the_command_line(tree, tmp_path):
    with pytest.warns(RuntimeWarning, match="`hasAge`, which has no column"):
        ifonly.Explainer(tree, load(tmp_path, SENIORS)).explain({"fit": False, "aeg": 85})


def test_the_policy_is_what_the_file_said_when_it_was_loaded(tree, policy, tmp_path):
    (tmp_path / "t.owl").write_text(SENIORS.replace('"80"', '"90"'))
    assert actions(ifonly.Explainer(tree, policy).explain(ROW)) == ACTIONS[0]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_stream_of_rows_is_bound_before_it_is_shared_out(tree, tmp_path, jobs):
    explainer = ifonly.Explainer(tree, load(tmp_path, SENIORS))
    results = explainer.explain_many(iter([ROWS[:1], ROWS[1:]]), jobs=jobs)
    assert list(map(actions, results)) == ACTIONS


def test_a_later_row_without_the_column_is_refused(tree, policy):
    explainer = ifonly.Explainer(tree, policy)
    explainer.explain(ROW)
    with pytest.raises(ifonly.DataError, match="age"):
        explainer.explain({"fit": False})


def test_a_pickled_explainer_refuses_a_column_that_it_can_no_longer_bind(tree, policy):
    copy = pickle.loads(pickle.dumps(ifonly.Explainer(tree, policy)))
    assert [each.code for each in errors(copy.explain, ROW)] == ["unbound-column"]


def test_the_other_calls_see_the_rule_too(tree, policy, tmp_path):
    assert policy.broken_rules(ROW, {"fit": True}) == ["seniors"]
    assert "seniors" in ifonly.Explainer(tree, policy).program(ROW)
    assert not ifonly.why_not(policy, ROW, {"fit": True}, tree).works
    verdicts = ifonly.verify(ROWS.assign(fit=True), policy, tree, originals=ROWS)
    assert [each.to_dict()["admissible"] for each in verdicts] == [False, True]
    lenient = tmp_path / "lenient.owl"
    lenient.write_text(SENIORS.replace('"80"', '"90"'))
    assert ifonly.diff(policy, lenient, tree, ROWS).verdict == "looser"


def test_diff_binds_an_ontology_to_the_columns_of_the_other_policy(tmp_path):
    (tmp_path / "same.yaml").write_text("""
        features: {fit: {type: boolean}, age: {min: 18, max: 100}}
        rules: {seniors: {never: age > 80 and (fit or missing(fit))}}""")
    assert ifonly.diff(load(tmp_path, SENIORS), tmp_path / "same.yaml").verdict == "equivalent"
    more = SENIORS.removesuffix(")") + (
        'DataPropertyRange(:ill xsd:boolean) AnnotationAssertion(ifonly:change :ill "never")'
        'DisjointClasses(DataHasValue(:ill "true") DataHasValue(:isFit "true")))'
    )
    assert ifonly.diff(tmp_path / "same.yaml", load(tmp_path, more)).verdict == "stricter"


@pytest.mark.parametrize("name", ["age", "hasAge"])
def test_a_condition_may_name_the_property_or_its_column(tmp_path, name):
    rule = f'AnnotationAssertion(ifonly:rule :Person "changed({name}) => abs(delta({name})) <= 5"))'
    policy = load(tmp_path, SENIORS.removesuffix(")") + rule)
    for row, age in ((ROW, "age"), ({"isFit": False, "hasAge": 85}, "hasAge")):
        assert [len(policy.broken_rules(row, {age: each})) for each in (90, 91)] == [0, 1]
    (tmp_path / "again.yaml").write_text(to_yaml(policy.for_rows(ROW)))
    assert ifonly.diff(policy, tmp_path / "again.yaml").verdict == "equivalent"
