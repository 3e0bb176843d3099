"""`ifonly compile`."""

from typing import Annotated

import typer

from ifonly.cli import options
from ifonly.cli.messages import report
from ifonly.cli.options import option

_BINDINGS_HELP = "Show which column each ontology term is bound to, in place of the program."


def compile_program(
    policies: options.Policies,
    model: options.Model = None,
    trust_model: options.TrustModel = False,
    rows: options.Rows = None,
    row: options.Row = None,
    data: options.Data = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    target: options.Target = None,
    threshold: options.Threshold = None,
    at_least: options.AtLeast = None,
    at_most: options.AtMost = None,
    minimize: options.Minimize = options.Order.SIZE,
    rule: options.Rules = None,
    show_bindings: Annotated[bool, option("--show-bindings", None, _BINDINGS_HELP)] = False,
    output: options.Output = None,
) -> None:
    """Write the answer-set program.

    With only a policy, that is its rules. With --model and --rows it is the whole program for one
    row (the first, unless --row says otherwise), which clingo runs as it stands.
    """
    if not show_bindings and (model is None) != (rows is None):
        raise typer.BadParameter("a whole program needs both --model and --rows")
    if model is None and (target or (row, threshold, at_least, at_most) != (None,) * 4):
        raise typer.BadParameter("a row or a target needs --model and --rows")

    from ifonly.runs.inputs import load_inputs
    from ifonly.runs.output import open_output

    inputs = load_inputs(
        policies,
        model,
        rows,
        data=data,
        target=options.target_for(target, at_least, at_most),
        threshold=threshold,
        trust_model=trust_model,
        encoding=encoding,
        decimal=decimal,
        rules=rule or (),
    )
    report(inputs.policy.warnings)
    if show_bindings:
        from ifonly.readers.ontologies import bindings_text

        text = bindings_text(inputs.policy.bindings)
    elif model is None:
        from ifonly.emit.text import policy_text

        text = policy_text(inputs.policy)
    else:
        record = inputs.table.row(row or 0)
        text = inputs.explainer.program(record, minimize=minimize.value, rules=rule or ())
    with open_output(output, inputs.files) as file:
        print(text.rstrip("\n"), file=file)
