"""The account of an ontology, as `ifonly compile --show-bindings` prints it."""

from collections.abc import Iterable

from ifonly.ir.diagnostics import printable
from ifonly.readers.draft import Binding


def bindings_text(bindings: Iterable[Binding]) -> str:
    """Terms with their columns, then each axiom with what became of it."""
    bindings = list(bindings)
    terms = [each for each in bindings if each.is_term]
    axioms = [each for each in bindings if not each.is_term]
    if not bindings:
        return "The policy has no ontology."
    width = min(max((len(each.subject) for each in terms), default=0), 40)
    lines = ["Terms", *(f"  {each.subject:<{width}}  {each.outcome}" for each in terms)]
    lines += ["", "Axioms"] if axioms else []
    for each in axioms:
        place = f"  ({each.origin})" if each.origin.file else ""
        lines += [f"  {each.subject}{place}", f"      {each.outcome}"]
    return "\n".join(map(printable, lines))
