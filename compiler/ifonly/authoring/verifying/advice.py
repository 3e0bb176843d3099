"""Counterfactuals from anywhere, brought into one form."""

import json
import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from ifonly.evaluate.frames import as_frame
from ifonly.evaluate.spelling import plain_cell
from ifonly.explaining.results import Result
from ifonly.ir.diagnostics import DataError, Diagnostic, nearest
from ifonly.ir.origins import Origin
from ifonly.policy import Policy
from ifonly.tables.reading import read_table
from ifonly.tables.text import open_text, read_text

# The apostrophe that our CSV puts before text which a spreadsheet would run.
_GUARD = re.compile(r"""(^|;)'(?=[\s"]*[=+\-@＝＋－＠])""")

Cells = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Advice:
    row: int
    id: Any
    original: Cells
    changes: Cells  # by column or by feature; what is left out stays as it was
    actions: tuple[str, ...] | None = None  # None if the source does not tell them apart
    promised: Hashable = None  # the label that the advice was to bring
    target: Any = None
    threshold: float | None = None
    lost_codes: tuple[str, ...] = ()  # empty cells of `original` that may have been a code like -9


class AdviceReader:
    """`originals` are needed for a plain table, and replace those that other sources hold."""

    def __init__(
        self, policy: Policy, originals: Any, encoding: str | None, decimal: str | None
    ) -> None:
        self._id, self._columns = policy.id_column, policy.columns
        self._how: dict[str, Any] = {
            "encoding": encoding,
            "decimal": decimal,
            "expected_columns": [*policy.columns, *policy.positions, "row"],
            "text_columns": [
                name for name in (self._id, "id") if name and name not in policy.columns
            ],
        }
        self._originals = None if originals is None else self._records(originals)
        self._rows_by_id: dict[str, list[int]] = {}
        for row, cells in enumerate(self._originals or ()):
            if self._id and cells.get(self._id) is not None:
                self._rows_by_id.setdefault(str(cells[self._id]), []).append(row)
        self._origin = Origin()

    def read(self, source: Any) -> Iterator[Advice]:
        is_file = isinstance(source, str | os.PathLike)
        self._origin = Origin(os.fspath(source) if is_file else None)
        if is_file and Path(source).suffix.lower() in (".json", ".jsonl", ".ndjson"):
            return self._from_json_file(source)
        if is_file or isinstance(source, pd.DataFrame | pd.Series):
            return self._from_table(self._records(source))
        if hasattr(source, "cf_examples_list"):
            return self._from_objects([json.loads(source.to_json())])
        objects = [source] if isinstance(source, Result | Mapping) else source
        if not isinstance(objects, Iterable):
            raise self._unusable(f"a `{type(source).__name__}` holds no counterfactuals")
        return self._from_objects(x.to_dict() if isinstance(x, Result) else x for x in objects)

    def _records(self, source: Any) -> list[Cells]:
        if isinstance(source, str | os.PathLike):
            source = read_table(source, **self._how)
        frame = source if isinstance(source, pd.DataFrame) else as_frame(source)
        columns = [map(plain_cell, frame.iloc[:, at].to_numpy()) for at in range(frame.shape[1])]
        return [dict(zip(frame.columns, row, strict=True)) for row in zip(*columns, strict=True)]

    def _from_json_file(self, path: str | os.PathLike[str]) -> Iterator[Advice]:
        with open_text(path, self._how["encoding"]) as file:
            lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
            first = next(lines, (1, "[]"))
            if first[1].strip().startswith("{") and first[1].strip().endswith("}"):
                objects = (self._parsed(line, number) for number, line in chain([first], lines))
                yield from self._from_objects(objects)
                return
        whole = self._parsed(read_text(path, self._how["encoding"]).strip() or "[]", 1)
        yield from self._from_objects(whole if isinstance(whole, list) else [whole])

    def _parsed(self, text: str, line: int) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as failure:
            origin = replace(self._origin, line=line + getattr(failure, "lineno", 1) - 1)
            message = f"this is not JSON: {getattr(failure, 'msg', failure)}"
            fix = "check that the file was written to its end"
            raise DataError(Diagnostic("bad-advice", message, fix, origin)) from None

    def _from_objects(self, objects: Iterable[Any]) -> Iterator[Advice]:
        records = []
        for place, each in enumerate(objects):
            try:
                if "counterfactuals" in each:
                    yield from self._from_result(each)
                elif "cfs_list" in each or "cf_examples_list" in each:
                    yield from map(self._with_given_original, _from_dice(each))
                else:
                    records.append({name: plain_cell(cell) for name, cell in each.items()})
            except (AttributeError, LookupError, TypeError, ValueError) as failure:
                detail = f": it lacks {failure}" if isinstance(failure, KeyError) else ""
                raise self._unusable(f"entry {place} is not in a known form{detail}") from None
        yield from self._from_table(records)

    def _from_result(self, result: Mapping[str, Any]) -> Iterator[Advice]:
        options = (result.get("provenance") or {}).get("options") or {}
        for each in result["counterfactuals"]:
            moves = each["actions"] | each["consequences"]
            # Only the record still has the code, such as -9, behind a missing value.
            codes = {name: cell for name, cell in each["record"].items() if name not in moves}
            original = {
                name: codes.get(name) if value is None else value
                for name, value in result["original"].items()
            }
            advice = Advice(
                int(result["row"]),
                result["id"],
                original,
                changes={name: move["to"] for name, move in moves.items()},
                actions=tuple(each["actions"]),
                promised=plain_cell(each["label"]),
                target=options.get("target"),
                threshold=options.get("threshold"),
                lost_codes=tuple(x for x in original if original[x] is None and x not in codes),
            )
            yield self._with_given_original(advice)

    def _from_table(self, records: list[Cells]) -> Iterator[Advice]:
        if records and {"rank", "actions", "consequences", "status"} <= records[0].keys():
            for line in (each for each in records if each["rank"] is not None):
                advice = _from_our_csv(line, self._row_number(line.get("row")))
                yield self._with_given_original(advice)
            return
        if records and self._originals is None:
            raise self._unmatched(
                "this table holds changed records, but not their originals",
                "name the originals with `--rows`, or `originals=`",
            )
        if records:
            self._check_columns(records[0])
        for place, record in enumerate(records):
            row = self._row_of(record, place, len(records))
            changes = {name: cell for name, cell in record.items() if name not in ("row", self._id)}
            original = self._original(row)
            yield Advice(row, original.get(self._id or ""), original, changes)

    def _check_columns(self, record: Cells) -> None:
        """A column that is left out counts as unchanged, so a misspelt one would hide a change."""
        absent = [name for name in self._columns if name not in record]
        for name in record.keys() - {*self._how["expected_columns"], self._id}:
            if name not in self._original(0) and (meant := nearest(str(name), absent)):
                message = f"the originals have no column `{name}`"
                raise self._unmatched(message, f"rename it to `{meant}`, or remove it")

    def _row_of(self, record: Cells, place: int, count: int) -> int:
        assert self._originals is not None
        if self._rows_by_id and self._id in record:
            return self._row_with_id(record[self._id])
        if "row" in record:
            return self._row_number(record["row"])
        if len(self._originals) in (1, count):
            return min(place, len(self._originals) - 1)
        raise self._unmatched(
            f"there are {count:,} counterfactuals for {len(self._originals):,} originals, "
            "and nothing says which belongs to which",
            "give both tables the policy's `id` column, or add a column `row`, counting from 0",
        )

    def _row_number(self, cell: Any) -> int:
        if not re.fullmatch(r"[0-9]{1,15}(\.0)?", str(cell)):
            fix = "in the column `row`, give the place of the original, counting from 0"
            raise self._unmatched(f"`{cell}` is not a row number", fix)
        return int(float(cell))

    def _row_with_id(self, id: Any) -> int:
        rows = self._rows_by_id.get(str(id), [])
        if len(rows) != 1:
            message = f"{len(rows) or 'no'} originals have the id `{id}`"
            raise self._unmatched(message, "give exactly one original for each id")
        return rows[0]

    def _original(self, row: int) -> Cells:
        assert self._originals is not None
        if row >= len(self._originals):
            message = f"there is advice for row {row}, but only {len(self._originals):,} originals"
            raise self._unmatched(message, "give the rows that the advice was made for")
        return self._originals[row]

    def _with_given_original(self, advice: Advice) -> Advice:
        if self._originals is None:
            return advice
        has_id = self._rows_by_id and advice.id is not None
        original = self._original(self._row_with_id(advice.id) if has_id else advice.row)
        id = original.get(self._id or "") if advice.id is None else advice.id
        return replace(advice, id=id, original=original, lost_codes=())

    def _unusable(self, message: str) -> DataError:
        fix = "give ifonly's JSON or CSV, DiCE's `to_json()` of version 2.0, or a table of records"
        return DataError(Diagnostic("bad-advice", message, fix, self._origin))

    def _unmatched(self, message: str, fix: str) -> DataError:
        return DataError(Diagnostic("unmatched-advice", message, fix, self._origin))


def _from_dice(saved: Mapping[str, Any]) -> Iterator[Advice]:
    names, features = saved["feature_names_including_target"], saved["feature_names"]
    (outcome,) = Counter(names) - Counter(features)
    for row, ((original,), records) in enumerate(
        zip(saved["test_data"], saved["cfs_list"], strict=True)
    ):
        before = dict(zip(names, original, strict=True))
        del before[outcome]
        for record in records or ():
            after = dict(zip(names, record, strict=True))
            promised = after.pop(outcome)
            ends = saved.get("desired_range")
            target = "..".join(map(str, ends)) if ends else None
            yield Advice(row, None, before, after, promised=promised, target=target)


def _from_our_csv(line: Cells, row: int) -> Advice:
    def unguarded(cell: Any) -> Any:
        return _GUARD.sub(r"\1", cell) if isinstance(cell, str) else cell

    def part(prefix: str) -> Cells:
        names = (name for name in line if name.startswith(prefix))
        return {name.removeprefix(prefix): unguarded(line[name]) for name in names}

    changes = {name: cell for name, cell in part("to:").items() if cell is not None}
    listed = f" | {unguarded(line['actions'] or '')}"
    return Advice(
        row,
        unguarded(line.get("id")),
        part("from:"),
        changes,
        actions=tuple(name for name in changes if f" | {name}: " in listed),
        promised=unguarded(line.get("new_label")),
        lost_codes=tuple(name for name, cell in part("from:").items() if cell is None),
    )
