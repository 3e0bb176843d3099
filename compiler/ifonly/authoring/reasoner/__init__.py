"""A second opinion from the OWL reasoner HermiT on how an ontology was compiled."""

from ifonly.authoring.reasoner.confirming import confirm_with_reasoner

__all__ = ["confirm_with_reasoner"]
