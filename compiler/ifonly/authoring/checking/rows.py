"""What the policy's data says: rows that break rules, and cells that look like codes."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ifonly.authoring.checking.findings import Finding
from ifonly.authoring.witnesses import Citations, spelt, values_text
from ifonly.evaluate.evaluator import Evaluator
from ifonly.ir import expressions as ex
from ifonly.ir.features import Feature
from ifonly.policy import Policy
from ifonly.readers.mistakes import listing
from ifonly.reports.wording import counted, listed

_EXAMPLES = 3


class DataRows:
    """The rows of `policy.data`. A feature that has no column there is missing in all of them."""

    def __init__(self, policy: Policy) -> None:
        from ifonly.evaluate.headers import find_columns
        from ifonly.evaluate.records import Codec

        assert policy.data is not None
        self._policy, self._frame, self._codec = policy, policy.data, Codec(policy)
        names = [name for each in policy.features for name in (each.name, *each.columns)]
        self._places = find_columns(list(dict.fromkeys(names)), list(self._frame.columns))
        absent = [x for x in policy.features if x.formula is None and not self._is_given(x)]
        self._absent = [each.name for each in absent]
        stray = {self._places.get(column) for each in absent for column in each.columns}
        kept = self._frame.iloc[:, [at for at in range(self._frame.shape[1]) if at not in stray]]
        self._rows = self._codec.read(kept.assign(**dict.fromkeys(self._absent)))
        self._readable = np.flatnonzero([problem is None for problem in self._rows.problems])
        self._codes = self._rows.codes[self._readable]
        self._evaluator = Evaluator(policy)
        empty = zip(policy.features, np.isnan(self._codes).any(axis=0), strict=True)
        self.with_empty_cells = {each.name for each, has in empty if has} - {*self._absent}

    def _is_given(self, feature: Feature) -> bool:
        """A number is not given by its buckets alone."""
        names = {feature.name} if feature.is_number else {feature.name, *feature.columns}
        return bool(names & self._places.keys())

    def has_row(self, condition: ex.Expression, keeping: list[str]) -> bool:
        """Whether the condition is true of some row that breaks none of those rules."""
        rows = self._evaluator.truth(condition, self._codes, self._codes)[0]
        for name in self._breaks.keys() & keeping:
            rows &= ~self._breaks[name]
        return bool(rows.any())

    def findings(self) -> Iterator[Finding]:
        citations = Citations(self._policy)
        if self._absent:
            message = f"the data has no column for {listing(self._absent)}"
            fix = "rules that read such a feature are not checked against the rows"
            yield Finding("not-in-data", message, fix, severity="note")
        yield from self._unreadable()
        for feature in self._policy.features:
            yield from self._undeclared_codes(feature)
            yield from self._out_of_range(feature)
        yield from self._broken_rules(citations)

    @cached_property
    def _breaks(self) -> dict[str, np.ndarray]:
        return self._evaluator.breaks(self._codes) if len(self._codes) else {}

    def _unreadable(self) -> Iterator[Finding]:
        faults = [(row, problem) for row, problem in enumerate(self._rows.problems) if problem]
        if faults:
            yield Finding(
                "unreadable-rows",
                f"{self._share(len(faults), len(self._rows))} cannot be read, and are left out",
                "correct the rows, or list the values or the `missing` codes in the policy",
                severity="warning",
                count=len(faults),
                rows=tuple(faults[:_EXAMPLES]),
            )

    def _undeclared_codes(self, feature: Feature) -> Iterator[Finding]:
        from ifonly.authoring.init.columns import profile

        if feature.name not in self._places or feature.formula is not None:
            return
        column = self._frame.iloc[:, self._places[feature.name]]
        # The codec knows every spelling of a declared code, and reads each as missing.
        is_read = ~np.isnan(self._rows.codes[:, self._policy.positions[feature.name]])
        is_read |= np.array([problem is not None for problem in self._rows.problems], dtype=bool)
        suspects = profile(feature.name, column[is_read]).missing if is_read.any() else []
        if codes := [each for each in suspects if each not in feature.missing]:
            written = ", ".join(map(spelt, [*feature.missing, *codes]))
            yield Finding(
                "undeclared-missing",
                f"`{feature.name}` holds {listed(map(spelt, codes))} in the data, which "
                f"{'looks like a code' if len(codes) == 1 else 'look like codes'} for no value",
                f"if so, give it `missing: [{written}]`",
                feature.origin,
                "warning",
                feature=feature.name,
                values=tuple(codes),
            )

    def _out_of_range(self, feature: Feature) -> Iterator[Finding]:
        codes = self._codes[:, self._policy.positions[feature.name]]
        low = -np.inf if feature.minimum is None else float(feature.minimum)
        high = np.inf if feature.maximum is None else float(feature.maximum)
        if feature.is_number and (outside := (codes < low) | (codes > high)).any():
            yield Finding(
                "rows-out-of-range",
                f"`{feature.name}` lies outside its bounds in {self._share(int(outside.sum()))}",
                "such a row may keep its value, and is explained; the proofs here do not cover it",
                feature.origin,
                "note",
                feature=feature.name,
                **self._examples(outside, [feature.name]),
            )

    def _broken_rules(self, citations: Citations) -> Iterator[Finding]:
        broken = {name: rows for name, rows in self._breaks.items() if rows.any()}
        for rule in self._policy.rules:
            if rule.name in broken:
                yield Finding(
                    "rows-break-rule",
                    f"`{rule.name}` is broken by {self._share(int(broken[rule.name].sum()))}",
                    "the rule does not bind those rows"
                    if rule.spares_existing
                    else "advice to those rows must also mend this; `existing: allow` spares them",
                    rule.origin,
                    "note",
                    rules=(citations.cite(rule.name),),
                    **self._examples(broken[rule.name], citations.features_of([rule.name])),
                )
        if len(broken) > 1:
            count = int(np.logical_or.reduce(list(broken.values())).sum())
            message = f"some rule is broken by {self._share(count)}"
            yield Finding("rows-break-rules", message, "", severity="note", count=count)

    def _examples(self, chosen: np.ndarray, names: list[str]) -> dict[str, Any]:
        rows = self._readable[chosen]
        values = {row: self._codec.values(self._rows, row) for row in rows[:_EXAMPLES].tolist()}
        shown = tuple((row, values_text(each, each, names)) for row, each in values.items())
        return {"count": len(rows), "rows": shown}

    def _share(self, count: int, total: int | None = None) -> str:
        total = total or len(self._codes)
        share = f"{count / total:.1%}" if count * 1000 >= total else "under 0.1%"
        return f"{count:,} of {counted(total, 'row')} ({share})"
