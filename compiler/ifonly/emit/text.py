"""The program as text, for people to read and for stock clingo to run."""

from collections.abc import Iterator

from ifonly.emit.objectives import Order, best_first, minimise
from ifonly.emit.policy import PolicyProgram, generic_program, heading
from ifonly.emit.program import Program
from ifonly.emit.row import RowProgram
from ifonly.emit.sinks import TextSink, quote, term
from ifonly.ir.numbers import plain
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.layout import Layout, Original


def policy_text(policy: CheckedPolicy) -> str:
    """The generic program and the policy's rules."""
    return generic_program() + "\n" + PolicyProgram(Layout(policy)).text


def program_text(layout: Layout, original: Original, order: Order) -> str:
    """A program whose optimum is the row's best counterfactual."""
    policy, sink = PolicyProgram(layout), TextSink()
    if layout.splits or layout.terms:
        sink.lines += ["", heading("The model")]
    program = Program(policy, sink)
    sink.lines += ["", heading("The row")]
    row = program.add_row(original)
    sink.comment("What is true of the original.")
    for literal in row.assumptions:
        sink.rule([], [-literal])
    sink.lines += ["", heading("Objectives, from the most important down")]
    minimise(row, best_first(row, order))
    sink.comment("The new values. Those on large grids show as the digits of their index.")
    sink.lines += _shown_values(row, sink)
    return "\n".join([generic_program(), policy.text, *sink.lines, ""])


def _shown_values(row: RowProgram, sink: TextSink) -> Iterator[str]:
    atoms, layout = row.atoms, row.layout
    for position, grid in layout.grids.items():
        name, feature = atoms.names[position], layout.policy.features[position]
        if position in layout.with_digits:
            digit = f"digit({quote(name)},Place)"
            yield f"#show {digit} : {digit}, {term('changed', name)}."
            continue
        moves = layout.moves(position, row.places[position])
        for direction, indices in zip((atoms.lowered, atoms.raised), moves, strict=True):
            for index in indices.tolist():
                cell = layout.cell_of(position, index)
                cells = atoms.program.cells[position]
                value = str(plain(grid.codes(index))) if feature.is_number else cells[cell]
                body = [direction[position], *atoms.in_cell(position, cell)]
                written = (sink.literal(each) for each in body if each != sink.true)
                yield f"#show {term('becomes', name, value)} : {', '.join(written)}."
