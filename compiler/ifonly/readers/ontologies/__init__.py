"""Policies written in OWL, SWRL and SHACL.

The passes, in order: `loading` gathers triples, `axioms` makes trees of them, `binding` and
`record` tie terms to columns, `grounding` and `swrl` say what each axiom means for the record,
`relevance` drops what cannot matter, `theory` removes the classes with no column, and `compiling`
writes the rules.
"""

from ifonly.readers.ontologies.listing import bindings_text
from ifonly.readers.ontologies.loading import load_ontology
from ifonly.readers.ontologies.reading import read_ontology

__all__ = ["bindings_text", "load_ontology", "read_ontology"]
