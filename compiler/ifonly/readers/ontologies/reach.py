"""Finding the restrictions on columns that also wait for a property with no column.

Leaving that property empty meets them. So OWL has it, but hardly an author wants it unnoticed.
"""

from rdflib import OWL
from rdflib.term import Node

from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.graph import Unsupported
from ifonly.readers.ontologies.grounding import RECORD
from ifonly.readers.ontologies.terms import Axiom
from ifonly.readers.ontologies.theory import Theory


class Reach:
    def __init__(self, theory: Theory) -> None:
        self.theory, self.relevance = theory, theory.relevance
        self.grounder, self.swrl = self.relevance.grounder, self.relevance.rules
        self.signature, self.record = self.grounder.signature, self.grounder.record
        is_link = self.signature.is_object_property
        self.owners = [RECORD, *(cell for p, cell in self.record.cells.items() if is_link(p))]
        self._empty: dict[Node, bool] = {}

    def awaited(self, axiom: Axiom) -> Node | None:
        """The property that keeps the axiom from restricting the columns. Links come first."""
        kind = axiom.term.kind
        if kind not in ("SubClassOf", "DisjointClasses", "Rule"):
            return None
        names = axiom.names
        absent = [n for n in names if n in self.signature.properties and self._is_empty(n)]
        links = [name for name in absent if self.signature.is_object_property(name)]
        if not absent or not (self._concludes(axiom) if kind == "Rule" else self._denies(axiom)):
            return None
        # To say what a class's members are linked to is everyday modelling, and no denial.
        if links and kind != "Rule" and not any(name in self.record.cells for name in names):
            return None
        return (links or absent)[0]

    def _is_empty(self, link: Node) -> bool:
        """Whether nothing could give the property a value, for the record or a column's value."""
        if link not in self._empty:
            is_live = self.relevance.key(fo.Atom(RECORD, link, link)) in self.relevance.live
            try:
                is_derived = any(self.grounder.derivations(link, each) for each in self.owners)
            except Unsupported:
                is_derived = True
            self._empty[link] = not (is_live or is_derived)
        return self._empty[link]

    def _concludes(self, axiom: Axiom) -> bool:
        """Whether a rule is a denial about the columns, or gives one a value."""
        body, head = axiom.term.parts
        owners = [atom.parts[1] for atom in body.parts if atom.kind == "PropertyAtom"]
        if not self.swrl.reads_record(axiom) or any(isinstance(each, Node) for each in owners):
            return False
        names = [atom.parts[0] for atom in head.parts]
        return not names or any(self.record.binds(each) or each == OWL.Nothing for each in names)

    def _denies(self, axiom: Axiom) -> bool:
        """Whether the axiom would restrict a column if the property had the values it speaks of."""

        def at_worst(leaf: fo.Leaf) -> fo.Formula:
            if not isinstance(leaf, fo.Free):
                return leaf
            is_live = self.relevance.key(leaf.atom) in self.relevance.live
            return fo.truth(leaf.positive or not (is_live or leaf.atom.filler is not None))

        for statement in self.relevance.at_record.get(axiom, ()):
            if self.relevance.settled(statement.formula) is fo.TRUE:
                worst = fo.map_leaves(self.theory.written_out(statement.formula).formula, at_worst)
                if any(isinstance(leaf, fo.Has) for leaf in fo.leaves(worst)):
                    return True
        return False
