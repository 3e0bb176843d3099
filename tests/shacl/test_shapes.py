"""What shapes mean beyond conformance: domains, names, advice, and what is refused."""

import pandas as pd
import pytest

from ifonly import Explainer
from ifonly.ir.diagnostics import PolicyError
from ifonly.ir.rules import Avoid
from tests.shacl.judging import load, verdicts

FEATURES = """
features:
  age: {min: 0, max: 100}
  pay: {min: 0, max: 9, step: 0.5}
  colour: {values: [red, green]}
  grade: {order: [low, high]}
  start: {values: ["2023-12-31", "2024-02-01", soon]}
"""


def shape(*constraints):
    return ":Shape a sh:NodeShape ; sh:targetClass :Person ;\n" + " ;\n".join(constraints) + " ."


def on(path, constraints):
    return f"sh:property [ sh:path {path} ; {constraints} ]"


def forbidden(policy, **columns):
    size = len(next(iter(columns.values())))
    cells = {name: columns.get(name, [None] * size) for name in policy.columns}
    return [broken for broken, _ in verdicts(policy, pd.DataFrame(cells, dtype=object))]


def mistakes(folder, turtle, yaml=FEATURES):
    with pytest.raises(PolicyError) as raised:
        load(folder, turtle, yaml, columns=[])
    return raised.value.diagnostics


def test_shapes_alone_give_domains_and_steer_an_explanation(tmp_path):
    policy = load(
        tmp_path,
        shape(
            on(":debt", "sh:datatype xsd:integer ; sh:minInclusive 0 ; sh:maxInclusive 50"),
            on(":pay", "sh:datatype xsd:integer ; sh:minExclusive 0 ; sh:maxInclusive 90"),
            on(":debt", "sh:lessThan :pay"),
            on(":housing", 'sh:in ( "rent" "own" ) ; sh:pattern "^[ro]"'),
            on(":housing", 'sh:in ( "rent" ) ; sh:severity sh:Warning ; ifonly:weight 3'),
        ),
    )

    model = tmp_path / "model.yaml"
    model.write_text("{rules: [{if: debt >= 40 or housing == 'own', then: high}], default: low}")

    result = Explainer(model, policy, target="high").explain(
        {"debt": 10, "pay": 20, "housing": "rent"}, minimize="distance"
    )

    assert not policy.warnings
    assert policy.feature("housing").values == ("rent", "own")
    assert [rule.weight for rule in policy.rules if isinstance(rule, Avoid)] == [3]
    assert result.counterfactuals[0].record == {"debt": 40, "pay": 41, "housing": "rent"}


def test_a_value_in_the_data_that_a_list_lacks_breaks_the_rule_and_is_not_invalid(tmp_path):
    data = pd.DataFrame({"home": ["here", "abroad"]})
    policy = load(tmp_path, shape(on(":home", "sh:in ( :here )")), data=data)

    assert forbidden(policy, home=["here", "abroad"]) == [False, True]


def test_a_warning_or_a_conditional_shape_gives_no_domain(tmp_path):
    turtle = shape(on(":age", "sh:minInclusive 30 ; sh:severity sh:Warning"))
    turtle += f"[] sh:targetSubjectsOf :pay ; {on(':age', 'sh:maxInclusive 40')} ."
    policy = load(tmp_path, turtle, data=pd.DataFrame({"age": [18, 70], "pay": [2, 3]}))

    assert (policy.feature("age").minimum, policy.feature("age").maximum) == (18, 70)


def test_rules_take_the_name_message_and_line_of_their_shape(tmp_path):
    turtle = shape("sh:property :adults-only", on(":colour", "sh:minCount 1"))
    turtle += """\n:adults-only sh:path :age ; sh:minInclusive 18 ; ifonly:existing "allow" ;
        sh:message "Zu jung"@de, "Too young"@en ."""
    adults, colour = load(tmp_path, turtle, FEATURES).rules

    assert (adults.name, adults.because, adults.origin.line) == ("adults-only", "Too young", 4)
    assert adults.spares_existing
    assert (colour.name, colour.origin.source) == ("colour-mincount-1", "colour: minCount 1")


def test_a_shape_on_a_defined_class_binds_only_its_members(tmp_path):
    turtle = f"""
        :Senior a owl:Class, sh:NodeShape ; {on(":pay", "sh:maxInclusive 2")} ;
            owl:equivalentClass [ owl:onProperty :age ; owl:someValuesFrom
                [ owl:onDatatype xsd:int ; owl:withRestrictions ( [ xsd:minInclusive 65 ] ) ] ] .
        :Person a owl:Class ; ifonly:subject true ."""
    policy = load(tmp_path, turtle, FEATURES)

    assert forbidden(policy, age=[64, 65, 65, None], pay=[3, 3, 2, 3]) == [
        False,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("turtle", "column", "cells", "expected"),
    [
        (shape(on(":pay", "sh:datatype xsd:integer")), "pay", [2, 2.5], [0, 1]),
        (shape(on(":age", "sh:in ( 18.0 21 )")), "age", [18, 19, None], [0, 1, 0]),
        (shape(on(":start", "sh:datatype xsd:date")), "start", ["2023-12-31", "soon"], [0, 1]),
        (
            shape(on(":start", 'sh:minInclusive "2024-01-01"^^xsd:date')),
            "start",
            ["2023-12-31", "2024-02-01", "soon"],
            [1, 0, 1],
        ),
        (shape(on(":colour", 'sh:pattern "r.d" ; sh:flags "q"')), "colour", ["red"], [1]),
        ("[] sh:targetObjectsOf :age ; sh:minInclusive 18 .", "age", [17, 18, None], [1, 0, 0]),
    ],
)
def test_cells_are_read_by_value(tmp_path, turtle, column, cells, expected):
    assert forbidden(load(tmp_path, turtle, FEATURES), **{column: cells}) == expected


@pytest.mark.parametrize(
    ("constraint", "code", "words"),
    [
        (on(":age", "sh:minInclusiv 18"), "malformed-shape", "did you mean `sh:minInclusive`"),
        (on(":age", 'sh:minCount "many"'), "malformed-shape", "needs a count"),
        (on(":age", "sh:lessThan 18"), "malformed-shape", "sh:maxExclusive"),
        (on(":age, :pay", "sh:minCount 1"), "malformed-shape", "more than one `sh:path`"),
        ("sh:minInclusive 18", "malformed-shape", "property shape"),
        ("sh:or :age", "malformed-shape", "list"),
        ("sh:node :Elsewhere", "empty-shape", "load the file"),
        (on(":height", "sh:minCount 1"), "path-without-column", "ignore: [height]"),
        (on(":age", "sh:lessThan :limit"), "path-without-column", "ignore: [limit]"),
        (
            f"sh:or ( [ {on(':age', 'sh:in ( 1 )')} ] [ {on(':height', 'sh:in ( 1 )')} ] )",
            "path-without-column",
            "`height`",
        ),
        (on("( :colour :hue )", "sh:maxInclusive 1"), "unsupported-shape", "past the record"),
        (on(":age", 'sh:pattern "^1"'), "unsupported-shape", "is a number"),
        (on(":colour", 'sh:pattern "("'), "unsupported-shape", "cannot be read"),
        (on(":grade", 'sh:minInclusive "high"'), "unsupported-shape", "alphabet"),
        (on(":colour", "sh:minInclusive 3"), "unsupported-shape", "text"),
        ('sh:sparql [ sh:select "..." ]', "unsupported-shape", "SHACL core"),
        ("sh:not :Shape", "unsupported-shape", "refers to itself"),
        ("sh:node :Shape", "unsupported-shape", "refers to itself"),
    ],
)
def test_what_cannot_be_compiled_is_an_error_at_its_line(tmp_path, constraint, code, words):
    (found,) = mistakes(tmp_path, shape(on(":pay", "sh:minCount 1"), constraint))

    assert found.code == code
    assert words in f"{found.message} {found.help}"
    assert found.line in ((3,) if "[" in constraint else (1, 3))


def test_ignoring_an_absent_column_keeps_the_rest_of_its_shape(tmp_path):
    turtle = shape(
        on(":age", "sh:lessThan :limit ; sh:minInclusive 18"), on(":height", "sh:minCount 1")
    )
    policy = load(tmp_path, turtle, FEATURES + "ignore: [limit, height]", columns=[])

    assert forbidden(policy, age=[17, 18]) == [True, False]
    assert not policy.warnings


def test_the_name_in_an_error_is_one_that_ignore_takes(tmp_path):
    turtle = shape(on(":pay", "sh:minCount 1"), on(":age", 'sh:pattern "^1"'))
    (found,) = mistakes(tmp_path, turtle)

    policy = load(tmp_path, turtle, FEATURES + found.help.split("`")[-2])

    assert [rule.name for rule in policy.rules] == ["pay-mincount-1"]


def test_shapes_that_bind_nothing_are_listed_and_likely_slips_are_warned_of(tmp_path):
    turtle = shape(on(":pay", "sh:minCount 1"), on(":height", "sh:minInclusive 1"))
    turtle += f":Loose a sh:NodeShape ; {on(':age', 'sh:minCount 1')} ."
    turtle += f":Off sh:targetClass :Person ; sh:deactivated true ; {on(':age', 'sh:minCount 1')} ."
    policy = load(tmp_path, turtle, FEATURES, columns=[])

    outcomes = {each.subject: each.outcome for each in policy.bindings if not each.is_term}
    assert outcomes == {
        "pay: minCount 1": "rule `pay-mincount-1`",
        "height: >= 1": "says nothing about the record",
        "shape Loose": "says nothing about the record: it has no target",
        "shape Off": "skipped: it is deactivated",
    }
    assert [each.code for each in policy.warnings] == ["idle-shape"]


def test_shapes_that_double_at_every_level_are_refused(tmp_path):
    levels = [f":s{n} sh:xone ( :s{n + 1} :s{n + 1} ) ." for n in range(40)]
    turtle = "\n".join([shape("sh:not :s0"), *levels, f":s40 {on(':age', 'sh:minCount 1')} ."])

    (found,) = mistakes(tmp_path, turtle)

    assert "more than" in found.message
