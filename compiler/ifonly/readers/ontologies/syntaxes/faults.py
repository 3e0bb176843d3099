"""The errors that all the syntaxes share."""

from rdflib.term import Node

from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.origins import Origin

# Each triple of a file, with its line if the syntax has lines.
Triples = dict[tuple[Node, Node, Node], int | None]


class Malformed(Exception):
    """A mistake of syntax, raised by code that does not know the file's name."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line


def syntax_error(file: str, syntax: str, fault: Malformed) -> PolicyError:
    reason = " ".join(fault.reason.split())
    return PolicyError(
        Diagnostic(
            "ontology-syntax",
            f"the file is not valid {syntax}: {reason[:200]}",
            "correct that place, or save the ontology again from its editor",
            Origin(file, fault.line),
        )
    )


def past_limit(file: str, what: str, fix: str) -> PolicyError:
    return PolicyError(Diagnostic("ontology-limit", what, fix, Origin(file)))
