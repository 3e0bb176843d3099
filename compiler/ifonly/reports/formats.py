"""The formats in which a stream of results can be written."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import starmap
from typing import TYPE_CHECKING, Any, TextIO

from ifonly.explaining.results import Result
from ifonly.ir.diagnostics import printable
from ifonly.reports.csv_rows import write_csv
from ifonly.reports.text import result_text

if TYPE_CHECKING:
    from ifonly.explaining.explainer import Explainer

Writer = Callable[[Iterable[Result], TextIO], object]


def writer_for(
    format: str,
    explainer: "Explainer",
    options: Mapping[str, Any],
    template: str | None = None,
    table: Iterable[Any] = (),
) -> Writer:
    """Mistakes in a template are raised here, before any row is explained.

    Letters take the customers' names and addresses from the frames of `table`.
    """
    policy = explainer.policy
    if options.get("rules"):
        policy = policy.with_rules(options["rules"])
    route = partial(explainer.route_for, **options)
    if format == "json":
        return write_json
    if format == "csv":
        return lambda results, file: write_csv(results, policy, file, options)
    if format == "html":
        from ifonly.reports.html import write_explanations

        return lambda results, file: write_explanations(results, policy, file, route())
    if format == "letters":
        from ifonly.reports.letters import Letters
        from ifonly.reports.pairing import with_table_cells

        letters = Letters(policy, template)
        return lambda results, file: _write_each(
            starmap(letters.write, with_table_cells(results, table)), letters.page_break, file
        )

    def write_text(results: Iterable[Result], file: TextIO) -> None:
        if _write_each((result_text(result, policy) for result in results), "\n", file):
            file.write(f"\n{printable(route())}\n")

    return write_text


def write_json(results: Iterable[Result], file: TextIO) -> None:
    _write_each((json.dumps(result.to_dict(), default=str) for result in results), "", file)


def _write_each(texts: Iterable[str], separator: str, file: TextIO) -> int:
    count = 0
    for text in filter(str.strip, texts):
        file.write((separator if count else "") + text.rstrip("\n") + "\n")
        file.flush()
        count += 1
    return count
