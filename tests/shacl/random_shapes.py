"""Random shapes and records, judged by ifonly and by pySHACL."""

import random
from decimal import Decimal

import pandas as pd
import pyshacl
from rdflib import RDF, SH, Graph, Literal, Namespace

from tests.shacl.judging import PREFIXES, load, verdicts

EX = Namespace("urn:example#")
FEATURES = """
subject: Person
features:
  age:    {min: 0, max: 6}
  tenure: {min: 0, max: 6}
  score:  {min: 0, max: 6, step: 0.5}
  colour: {values: [red, green, Grey, blue]}
  trim:   {values: [red, green, black]}
  job:    {values: [clerk, mover, pilot]}
  fit:    {type: boolean}
  Smoker: {type: boolean}
"""
BACKGROUND = """
:Smoker a owl:Class . :Manual a owl:Class . :Heavy rdfs:subClassOf :Manual .
:clerk a :Manual . :mover a :Heavy .
:job a owl:ObjectProperty .
"""
VALUES = {
    "age": range(7),
    "tenure": range(7),
    "score": [0.5, 1.5, 2.5, 3.5, 5.5],
    "colour": ["red", "green", "Grey", "blue"],
    "trim": ["red", "green", "black"],
    "job": ["clerk", "mover", "pilot"],
    "fit": [False, True],
}
ALIKE = [("age", "tenure", "score"), ("colour", "trim")]
BOUNDS = ["minInclusive", "minExclusive", "maxInclusive", "maxExclusive"]


def term(column, value):
    if column == "job":
        return EX[value]
    return Literal(Decimal(str(value)) if column == "score" else value)


class Shapes:
    def __init__(self, chance):
        self.chance = chance

    def one(self, *options):
        return self.chance.choice(options)()

    def value(self, column):
        return term(column, self.chance.choice(VALUES[column])).n3()

    def joined(self, inner):
        connective = self.chance.choice(["and", "or", "or", "xone", "not", "node"])
        if connective in ("not", "node"):
            return f"sh:{connective} [ {inner()} ]"
        members = " ".join(f"[ {inner()} ]" for _ in range(self.chance.randint(2, 3)))
        return f"sh:{connective} ( {members} )"

    def on_value(self, column, depth):
        pick = self.chance.choice
        if depth and self.chance.random() < 0.3:
            return self.joined(lambda: self.on_value(column, depth - 1))
        options = [
            f"sh:in ( {' '.join(self.value(column) for _ in range(3))} )",
            f"sh:hasValue {self.value(column)}",
            pick(["sh:not [ sh:datatype xsd:date ]", "sh:datatype xsd:date"]),
        ]
        if column in ALIKE[0]:
            own = "xsd:decimal" if column == "score" else "xsd:integer"
            bounds = [f"sh:{each} {self.value(pick(ALIKE[0]))}" for each in BOUNDS]
            options += [f"sh:datatype {own}", "sh:nodeKind sh:Literal", *bounds]
        elif column in ALIKE[1]:
            options += [
                "sh:datatype xsd:string",
                f'sh:pattern "{pick(["^gr", "e$", "^(red|blue)$", "l"])}"',
                'sh:pattern "^GR" ; sh:flags "i"',
                f"sh:{pick(['minLength', 'maxLength'])} {pick([3, 4, 5])}",
                f"sh:{pick(BOUNDS)} {self.value(column)}",
            ]
        elif column == "job":
            kind = pick(["IRI", "Literal", "BlankNodeOrIRI"])
            options += [f"sh:class {pick([':Manual', ':Heavy'])}", f"sh:nodeKind sh:{kind}"]
        else:
            options.append("sh:datatype xsd:boolean")
        return pick(options)

    def on_property(self, depth):
        pick = self.chance.choice
        column = pick(list(VALUES))
        others = [other for kin in ALIKE if column in kin for other in kin if other != column]
        path, parts = f":{column}", [self.on_value(column, depth)]
        if others and self.chance.random() < 0.3:
            pair = pick(["lessThan", "lessThanOrEquals", "equals", "disjoint"])
            parts = [f"sh:{pair} :{pick(others)}"]
        elif self.chance.random() < 0.1:
            count = f"sh:qualified{pick(['Min', 'Max'])}Count {pick([0, 1])}"
            parts = [f"sh:qualifiedValueShape [ {parts[0]} ] ; {count}"]
        if column in ("age", "colour") and self.chance.random() < 0.2:
            path = f"[ sh:alternativePath ( :{column} :{others[0]} ) ]"
        if self.chance.random() < 0.3:
            count = pick(["minCount 1", "minCount 1", "minCount 2", "maxCount 1", "maxCount 0"])
            parts = [*parts[: pick([0, 1])], f"sh:{count}"]
        return " ; ".join([f"sh:path {path}", *parts, *self.settings()])

    def settings(self):
        odds = {"sh:severity sh:Warning": 0.15, "sh:deactivated true": 0.04}
        return [setting for setting, odd in odds.items() if self.chance.random() < odd]

    def on_record(self, depth):
        if depth and self.chance.random() < 0.6:
            return self.joined(lambda: self.on_record(depth - 1))
        if self.chance.random() < 0.1:
            return "sh:class :Smoker"
        return f"sh:property [ {self.on_property(2)} ]"

    def text(self):
        lines = [":Any a sh:NodeShape ; sh:targetClass :Person ; sh:property [ sh:path :age ] ."]
        targets = ["sh:targetClass :Smoker", "sh:targetSubjectsOf :fit"]
        for number in range(self.chance.randint(1, 3)):
            target = self.chance.choice([*targets, *["sh:targetClass :Person"] * 4])
            parts = ["a sh:NodeShape", target, self.on_record(2), *self.settings()]
            lines.append(f":Shape{number} {' ; '.join(parts)} .")
        return "\n".join([BACKGROUND, *lines])


def random_text(chance):
    return Shapes(chance).text()


def random_record(chance):
    cells = {c: None if chance.random() < 0.15 else chance.choice(v) for c, v in VALUES.items()}
    return cells | {"Smoker": chance.random() < 0.5}


def by_pyshacl(shapes, records):
    data = Graph().parse(data=PREFIXES + BACKGROUND, format="turtle")
    for number, record in enumerate(records):
        node = EX[f"record{number}"]
        for each in ("Person", "Smoker") if record["Smoker"] else ("Person",):
            data.add((node, RDF.type, EX[each]))
        for column in VALUES:
            if record[column] is not None:
                data.add((node, EX[column], term(column, record[column])))
    graph = Graph().parse(data=PREFIXES + shapes, format="turtle")
    _, report, _ = pyshacl.validate(data, shacl_graph=graph, max_validation_depth=50)
    found = {
        (report.value(result, SH.focusNode), report.value(result, SH.resultSeverity))
        for result in report.objects(None, SH.result)
    }
    return [
        tuple((EX[f"record{number}"], severity) in found for severity in (SH.Violation, SH.Warning))
        for number in range(len(records))
    ]


def compare(seed, folder, count=10):
    """The shapes, and for each record: it, our (forbidden, discouraged), and pySHACL's."""
    chance = random.Random(seed)
    shapes = random_text(chance)
    records = [random_record(chance) for _ in range(count)]
    policy = load(folder, shapes, FEATURES)
    ours = verdicts(policy, pd.DataFrame(records, dtype=object))
    return shapes, list(zip(records, ours, by_pyshacl(shapes, records), strict=True))
