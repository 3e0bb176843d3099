"""Random ontologies and records, judged by ifonly and by HermiT."""

import random

from ifonly.authoring.reasoner.confirming import Hearing
from ifonly.authoring.reasoner.hermit import classify
from ifonly.ir.diagnostics import PolicyError
from tests.shacl.judging import load

FEATURES = """
subject: Person
features:
  age:     {min: 0, max: 6}
  tenure:  {min: 0, max: 6}
  score:   {min: 0, max: 6, step: 0.5}
  colour:  {values: [red, green, blue]}
  trim:    {values: [red, green, black]}
  job:     {values: [clerk, mover, pilot]}
  fit:     {type: boolean}
  Smoker:  {type: boolean}
  Insured: {type: boolean}
"""
VALUES = {
    "age": range(7),
    "tenure": range(7),
    "score": [0, 0.5, 1.5, 2, 2.5, 3, 5.5],
    "colour": ["red", "green", "blue"],
    "trim": ["red", "green", "black"],
    "job": ["clerk", "mover", "pilot"],
    "fit": [False, True],
}
NUMBERS, WORDS = ["age", "tenure", "score"], ["colour", "trim"]
BOUND, UNBOUND = [":Smoker", ":Insured"], [":A", ":B", ":C"]
FACETS = ["minInclusive", "minExclusive", "maxInclusive", "maxExclusive"]
COMPARISONS = ["equal", "notEqual", "lessThan", "greaterThan"]
COMPARISONS += ["lessThanOrEqual", "greaterThanOrEqual"]
DECLARATIONS = [
    *(f"{each} a owl:Class ." for each in [":Person", ":Manual", *BOUND, *UNBOUND]),
    *(f":{each} a owl:DatatypeProperty ." for each in VALUES if each != "job"),
    ":job a owl:ObjectProperty .",
    *(f":{each} a owl:NamedIndividual ." for each in VALUES["job"]),
    ":total a owl:DatatypeProperty . :rating a owl:DatatypeProperty .",
    ":employer a owl:ObjectProperty . :Firm a owl:Class .",
    *(f":{each} a swrl:Variable ." for each in "pxyz"),
    ":Manual owl:equivalentClass [ a owl:Class ; owl:oneOf ( :clerk :mover ) ] .",
    ":small a rdfs:Datatype ; owl:equivalentClass [ a rdfs:Datatype ; owl:onDatatype xsd:decimal ;"
    " owl:withRestrictions ( [ xsd:maxExclusive 2.5 ] ) ] .",
]


def atom(kind, **parts):
    return f"[ a swrl:{kind}Atom ; {' ; '.join(f'swrl:{k} {v}' for k, v in parts.items())} ]"


def has(column, value):
    kind = "IndividualProperty" if column == "job" else "DatavaluedProperty"
    return atom(kind, propertyPredicate=f":{column}", argument1=":p", argument2=value)


def is_in(named):
    return atom("Class", classPredicate=named, argument1=":p")


def built_in(name, *arguments):
    return atom("Builtin", builtin=f"swrlb:{name}", arguments=f"( {' '.join(arguments)} )")


class Axioms:
    def __init__(self, chance):
        self.chance, self.pick = chance, chance.choice

    def several(self, make):
        return f"( {' '.join(dict.fromkeys(make() for _ in range(self.chance.randint(2, 3))))} )"

    def named(self, count):
        return " ".join(self.chance.sample(BOUND + UNBOUND, count))

    def value(self, column):
        value = self.pick(VALUES[column])
        if column in WORDS:
            return f'"{value}"'
        return f":{value}" if column == "job" else str(value).lower()

    def filler(self, column, depth=1):
        kind = "owl:Class" if column == "job" else "rdfs:Datatype"
        options = [f"owl:oneOf {self.several(lambda: self.value(column))}"]
        if depth and self.chance.random() < 0.3:
            first, second = (self.filler(column, depth - 1) for _ in range(2))
            options = [
                f"owl:{'complementOf' if column == 'job' else 'datatypeComplementOf'} {first}",
                f"owl:{self.pick(['unionOf', 'intersectionOf'])} ( {first} {second} )",
            ]
        elif self.chance.random() < 0.15:
            names = {"job": [":Manual"], "fit": ["xsd:boolean"]}
            numeric = [":small", "xsd:positiveInteger", "xsd:decimal"]
            return self.pick(names.get(column, ["xsd:string"] if column in WORDS else numeric))
        elif column in NUMBERS:
            for size in (1, 1, 2):
                chosen = self.chance.sample(FACETS, size)
                facets = " ".join(f"[ xsd:{each} {self.value(column)} ]" for each in chosen)
                base = self.pick(["decimal", "double"] if column == "score" else ["integer", "int"])
                options.append(f"owl:onDatatype xsd:{base} ; owl:withRestrictions ( {facets} )")
        elif column in WORDS:
            facet = self.pick(['xsd:pattern "b.*"', "xsd:minLength 4", "xsd:maxLength 4"])
            options.append(f"owl:onDatatype xsd:string ; owl:withRestrictions ( [ {facet} ] )")
        return f"[ a {kind} ; {self.pick(options)} ]"

    def restriction(self):
        column = self.pick(list(VALUES))
        count = f'"{self.pick([0, 1, 1, 2])}"^^xsd:nonNegativeInteger'
        plain = self.pick(["minCardinality", "maxCardinality", "cardinality"])
        qualified = self.pick(["minQualified", "maxQualified", "qualified"]) + "Cardinality"
        on = "onClass" if column == "job" else "onDataRange"
        options = [
            *[f"owl:someValuesFrom {self.filler(column)}"] * 3,
            *[f"owl:allValuesFrom {self.filler(column)}"] * 2,
            f"owl:hasValue {self.value(column)}",
            f"owl:{plain} {count}",
            f"owl:{qualified} {count} ; owl:{on} {self.filler(column)}",
        ]
        return f"[ a owl:Restriction ; owl:onProperty :{column} ; {self.pick(options)} ]"

    def open_restriction(self):
        """On a property that has no column, and so may have any values."""
        link, filler = self.pick([("rating", self.filler("age")), ("employer", ":Firm")])
        kind = self.pick(["someValuesFrom", "allValuesFrom"])
        return f"[ a owl:Restriction ; owl:onProperty :{link} ; owl:{kind} {filler} ]"

    def expression(self, depth=2):
        if self.chance.random() < 0.05:
            return self.open_restriction()
        if depth and self.chance.random() < 0.4:
            first, second = (self.expression(depth - 1) for _ in range(2))
            joined = [f"owl:{each} ( {first} {second} )" for each in ("unionOf", "intersectionOf")]
            return f"[ a owl:Class ; {self.pick([*joined, f'owl:complementOf {first}'])} ]"
        return self.named(1) if self.chance.random() < 0.45 else self.restriction()

    def body(self):
        first, second = self.chance.sample(NUMBERS, 2)
        compare, other = self.pick(COMPARISONS), self.pick([*WORDS, "job"])
        operation = self.pick(["add", "subtract", "multiply"])
        both = [has(first, ":x"), has(second, ":y")]
        options = [
            [has(first, ":x"), built_in(compare, ":x", self.value(first))],
            [has(first, ":x"), atom("DataRange", dataRange=self.filler(first), argument1=":x")],
            [*both, built_in(compare, ":x", ":y")],
            [*both, built_in(operation, ":z", ":x", ":y"), built_in(compare, ":z", "4")],
            [has(other, self.value(other))],
            [has("job", ":x"), atom("Class", classPredicate=":Manual", argument1=":x")],
            [has("total", ":x"), built_in(compare, ":x", "5")],
            [
                has("colour", ":x"),
                has("trim", ":y"),
                built_in(self.pick(COMPARISONS[:2]), ":x", ":y"),
            ],
        ]
        atoms = self.pick(options) + self.pick([[], [is_in(":Person")], [is_in(self.named(1))]])
        self.chance.shuffle(atoms)
        return " ".join(atoms)

    def rule(self):
        heads = [is_in(self.named(1)), is_in(self.named(1)), has("fit", self.value("fit"))]
        heads.append(has(other := self.pick(["colour", "job"]), self.value(other)))
        head = self.pick([*heads, is_in("owl:Nothing"), ""])
        return f"[] a swrl:Imp ; swrl:body ( {self.body()} ) ; swrl:head ( {head} ) ."

    def axiom(self):
        column = self.pick(list(VALUES))
        # Outside Person, an axiom would also speak of the jobs, and often leave no model at all.
        person = f"[ a owl:Class ; owl:intersectionOf ( :Person {self.expression()} ) ]"
        options = [
            *[f"{person} rdfs:subClassOf {self.expression()} ."] * 3,
            *[f"{self.named(1)} rdfs:subClassOf {self.expression()} ."] * 2,
            *[f"{self.named(1)} owl:equivalentClass {self.expression()} ."] * 2,
            *[self.rule()] * 3,
            f"{self.restriction()} rdfs:subClassOf {self.named(1)} .",
            f":Person rdfs:subClassOf {self.expression()} .",
            self.named(2).replace(" ", " owl:disjointWith ") + " .",
            f"[] a owl:AllDisjointClasses ; owl:members ( {self.named(3)} ) .",
            self.named(3).replace(" ", " owl:disjointUnionOf ( ", 1) + " ) .",
            self.pick([":age rdfs:subPropertyOf :rating .", ":age rdfs:subPropertyOf :tenure ."]),
            f":{self.pick(VALUES['job'])} a {self.pick(UNBOUND)} .",
            f":{column} rdfs:domain {self.named(1)} .",
            f":{column} rdfs:range {self.filler(column)} .",
            self.pick(
                [":colour owl:propertyDisjointWith :trim .", ":age a owl:FunctionalProperty ."]
            ),
        ]
        return self.pick(options)

    def total(self):
        """A rule that gives values to a property with no column."""
        operation = built_in(self.pick(["add", "subtract", "multiply"]), ":z", ":x", ":y")
        body = f"{operation} {has('age', ':x')} {has('score', ':y')}"
        return f"[] a swrl:Imp ; swrl:body ( {body} ) ; swrl:head ( {has('total', ':z')} ) ."

    def text(self):
        axioms = [self.axiom() for _ in range(self.chance.randint(2, 7))]
        return "\n".join([*DECLARATIONS, self.total(), *axioms])


def random_text(chance):
    return Axioms(chance).text()


def random_record(chance):
    cells = {c: None if chance.random() < 0.15 else chance.choice(v) for c, v in VALUES.items()}
    return cells | {each[1:]: chance.choice([True, True, False, False, None]) for each in BOUND}


def compare(seeds, folder, count=10):
    """Each ontology with the verdicts on its records, and those that ifonly would not compile."""
    cases, refused = [], []
    for seed in seeds:
        chance = random.Random(seed)
        text = random_text(chance)
        try:
            hearing = Hearing(load(folder, text, FEATURES, columns=[]))
        except PolicyError as error:
            refused.append((seed, error))
            continue
        records = [random_record(chance) for _ in range(count)]
        cases.append((seed, text, hearing, records))
    hierarchies = classify([hearing.graph(records) for _, _, hearing, records in cases])
    outcomes = [
        (seed, text.split("\n", len(DECLARATIONS))[-1], hearing.verdicts(records, hierarchy))
        for (seed, text, hearing, records), hierarchy in zip(cases, hierarchies, strict=True)
    ]
    return outcomes, refused
