"""Shapes split into parts that each become a rule, with a name of its own to report and waive."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rdflib.term import Node

from ifonly.ir import expressions as ex
from ifonly.readers.ontologies.shacl.shapes import Constraint, Shapes


@dataclass(frozen=True)
class Demand:
    """A property shape, or one constraint of a node shape."""

    constraints: list[Constraint]
    reporter: Node  # the shape whose severity and message a validator would report
    above: tuple[Node, ...]  # the shapes that lead to it, from the one with the target
    when: ex.Expression = ex.TRUE  # the record is a target
    links: list[Node] = field(default_factory=list)  # or else these properties' values are

    @property
    def shape(self) -> Node:
        return self.above[-1]


def split(shapes: Shapes, reporter: Node, above: tuple[Node, ...]) -> Iterator[Demand]:
    """The demands of the last shape in `above`."""
    shape = above[-1]
    constraints = shapes.constraints(shape)
    if shapes.path(shape) is not None:
        yield from [Demand(constraints, reporter, above)] if constraints else ()
        return
    with shapes.within(shape):
        for constraint in constraints:
            if constraint.kind not in ("property", "node", "and") or any(shapes.faults(constraint)):
                yield Demand([constraint], reporter, above)
                continue
            # Under `sh:node` and `sh:and`, a validator reports the outer shape.
            reports_itself = constraint.kind == "property" and reporter == shape
            for inner in shapes.inner(constraint):
                yield from split(shapes, inner if reports_itself else reporter, (*above, inner))
