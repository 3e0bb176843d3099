"""`ifonly convert`."""

from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from ifonly.cli import options
from ifonly.cli.messages import report
from ifonly.cli.options import option


class Syntax(StrEnum):
    TURTLE = "turtle"
    YAML = "yaml"


_BY_SUFFIX = {
    ".ttl": Syntax.TURTLE,
    ".owl": Syntax.TURTLE,
    ".yaml": Syntax.YAML,
    ".yml": Syntax.YAML,
}
_OTHER_SYNTAXES = (".rdf", ".xml", ".owx", ".ofn", ".omn", ".nt", ".json", ".jsonld")
_TO_HELP = "[default: by the ending of -o, else Turtle for YAML and YAML for an ontology]"
_ROWS_HELP = "A table whose columns the ontology's terms are bound to."
_VOCABULARY_HELP = "Write ifonly's annotation vocabulary, for importing in Protégé."


def convert(
    policies: Annotated[
        list[str] | None,
        typer.Argument(metavar="POLICY", help="YAML policies, ontologies, or both."),
    ] = None,
    to: Annotated[Syntax | None, option("--to", None, _TO_HELP)] = None,
    data: options.Data = None,
    rows: Annotated[str | None, option("--rows", "FILE", _ROWS_HELP)] = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    vocabulary: Annotated[bool, option("--vocabulary", None, _VOCABULARY_HELP)] = False,
    output: options.Output = None,
) -> None:
    """Write a policy as one Turtle or YAML file with the same meaning."""
    if vocabulary == bool(policies):
        raise typer.BadParameter("name a policy to convert, or give --vocabulary alone")
    ending = Path(output or "").suffix.lower()
    if ending in _OTHER_SYNTAXES and not to:
        raise typer.BadParameter(f"`{ending}` is not a syntax that is written: use .ttl or .yaml")

    from ifonly.runs.output import is_stream, open_output

    if not policies:
        with open_output(output) as file:
            file.write(files("ifonly.ontology").joinpath("ifonly.ttl").read_text(encoding="utf-8"))
        return

    from ifonly.authoring.convert import to_turtle, to_yaml
    from ifonly.runs.inputs import load_inputs

    inputs = load_inputs(policies, rows=rows, data=data, encoding=encoding, decimal=decimal)
    report(inputs.policy.warnings)
    is_yaml = _BY_SUFFIX.get(Path(policies[0]).suffix.lower()) is Syntax.YAML
    syntax = to or _BY_SUFFIX.get(ending)
    write = to_turtle if syntax is Syntax.TURTLE or (syntax is None and is_yaml) else to_yaml
    text = write(inputs.policy, "." if is_stream(output) else Path(output or "").parent, data)
    with open_output(output, inputs.files) as file:
        file.write(text)
