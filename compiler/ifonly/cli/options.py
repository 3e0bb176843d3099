"""Arguments that several commands take, declared once. Each command gives its own defaults."""

from enum import StrEnum
from pathlib import PurePath
from typing import Annotated, Any, TypeVar

import typer

Choice = TypeVar("Choice", bound=StrEnum)


class Order(StrEnum):
    SIZE = "size"
    DISTANCE = "distance"


class Plain(StrEnum):
    TEXT = "text"
    JSON = "json"


def option(name: str, metavar: str | None, help: str, **more: Any) -> Any:
    return typer.Option(*name.split(), metavar=metavar, help=help, show_default=False, **more)


Policies = Annotated[
    list[str], typer.Argument(metavar="POLICY", help="YAML policies, ontologies, or both.")
]
Model = Annotated[
    str | None, option("--model", "MODEL", "A model file, or file.py:name, or module:name.")
]
TrustModel = Annotated[
    bool, option("--trust-model", None, "Load a pickled model, which can run any code.")
]
Rows = Annotated[
    str | None,
    option("--rows", "FILE", "The records to explain: CSV, TSV, Excel, Parquet or JSON Lines."),
]
Row = Annotated[int | None, option("--row", "N", "The row to use, counting from 0.", min=0)]
ChosenRows = Annotated[
    list[int] | None, option("--row", "N", "Only this row, counting from 0. May be repeated.")
]
Data = Annotated[
    str | None,
    option("--data", "FILE", "Records that give the features' domains, in place of `data:`."),
]
Encoding = Annotated[
    str | None, option("--encoding", "NAME", "The tables' encoding, if not UTF-8: cp1252, say.")
]
Decimal = Annotated[
    str | None,
    option("--decimal", "MARK", "The tables' decimal mark, `.` or `,`, if it is in doubt."),
]

Target = Annotated[
    list[str] | None,
    option(
        "--target", "LABEL", "The label to reach. May be repeated. [default: any but the row's]"
    ),
]
Threshold = Annotated[
    float | None, option("--threshold", "P", "The least probability that counts as the target.")
]
AtLeast = Annotated[
    float | None, option("--at-least", "X", "For a regressor: the lowest prediction to accept.")
]
AtMost = Annotated[
    float | None, option("--at-most", "X", "For a regressor: the highest prediction to accept.")
]

Minimize = Annotated[
    Order, option("--minimize", None, "What to keep smallest first. [default: size]")
]
MaxSize = Annotated[int | None, option("--max-size", "N", "The most actions to ask for.", min=0)]
TimeLimit = Annotated[
    float, option("--time-limit", "SECONDS", "The most time to spend on a row. [default: 10]")
]
ProofTime = Annotated[
    float, option("--time-limit", "SECONDS", "The most time to spend on proofs. [default: 60]")
]
Rules = Annotated[
    list[str] | None,
    option("--rule", "CONDITION", "One more condition to keep true. May be repeated."),
]
Responsibility = Annotated[
    bool, option("--responsibility", None, "Score each feature's part in the ways to the target.")
]
Stepwise = Annotated[
    bool, option("--stepwise", None, "Order the actions so that each step obeys the rules.")
]

TextOrJson = Annotated[Plain, option("--format", None, "[default: text]")]
Output = Annotated[
    str | None, option("-o --output", "FILE", "Write here, replacing the file only on success.")
]
Jobs = Annotated[
    int, option("-j --jobs", "N", "Processes to use, or -1 for one on each core. [default: 1]")
]
Scheduler = Annotated[
    str | None, option("--scheduler", "ADDRESS", "Run on the Dask cluster at this address.")
]
Resume = Annotated[bool, option("--resume", None, "Continue a stopped run that had the same -o.")]

_FORMATS_BY_SUFFIX = {".jsonl": "json", ".ndjson": "json", ".htm": "html", ".txt": "text"}
# Text under one of these names would not open, and could replace a real workbook.
_UNWRITTEN_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".pdf", ".docx")


def format_for(chosen: Choice | None, output: str | None, default: Choice) -> Choice:
    """The format that was asked for, or else the one that the output file's ending suggests."""
    suffix = PurePath(output or "").suffix.lower()
    if suffix in _UNWRITTEN_SUFFIXES:
        formats = ", ".join(type(default))
        raise typer.BadParameter(f"ifonly writes no {suffix} files; the formats are {formats}")
    name = _FORMATS_BY_SUFFIX.get(suffix, suffix[1:])
    return chosen or next((each for each in type(default) if each == name), default)


def model_for(spec: str | None, trust: bool, encoding: str | None, decimal: str | None) -> Any:
    """The library's `model`, or None."""
    if spec is None:
        return None
    from ifonly.models.loading import load_model

    return load_model(spec, trust=trust, encoding=encoding, decimal=decimal)


def target_for(labels: list[str] | None, at_least: float | None, at_most: float | None) -> Any:
    """The library's `target`."""
    if at_least is None and at_most is None:
        return labels[0] if labels and len(labels) == 1 else labels or None
    if labels:
        raise typer.BadParameter("give either --target, or --at-least and --at-most")
    from ifonly.models.targets import Range

    return Range(at_least, at_most)
