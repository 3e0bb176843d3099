"""The policy as facts and rules for the generic program. No row is needed yet."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import groupby, pairwise

import numpy as np

from ifonly.emit.classifier import write_classifier
from ifonly.emit.conditions import ConditionWriter
from ifonly.emit.sinks import comment_line, quote, term
from ifonly.ir import expressions as ex
from ifonly.ir.features import Feature
from ifonly.ir.numbers import plain
from ifonly.ir.origins import Origin
from ifonly.ir.printing import to_text
from ifonly.ir.rules import Rule
from ifonly.lower.comparisons import Test
from ifonly.lower.layout import Layout
from ifonly.lower.limits import forbidden_moves, waivable_names
from ifonly.lower.rules import LoweredRule
from ifonly.models.forms import ProgramGoal


@cache
def generic_program() -> str:
    return files("ifonly.asp").joinpath("counterfactual.lp").read_text(encoding="utf-8")


class PolicyProgram:
    """`text` follows the generic program. The rest are the names that a row's rules refer to."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.conditions = writer = ConditionWriter(layout)
        self.cells = {at: self._cell_names(at) for at in (*layout.grids, *layout.float_cuts)}
        self.waivable = waivable_names(layout)
        lines = writer.lines
        lines.append(heading("Features"))
        for position, feature in enumerate(layout.policy.features):
            lines += ["", comment_line(_caption("feature", feature.name, feature.origin))]
            lines += self._feature(position, feature)
        lines += ["", heading("Rules")]
        for rule in layout.rules:
            self._rule(rule)
        if layout.goal_condition is not None or isinstance(layout.goal, ProgramGoal):
            lines += ["", heading("The model"), "% When its rules or its table give the target."]
            if isinstance(layout.goal, ProgramGoal):
                write_classifier(writer, layout.goal)
            elif layout.goal_condition is not None:
                writer.define("on_target", layout.goal_condition)
            lines += ["#defined on_target/0.", ":- not on_target."]
        lines += ["", heading("Comparisons")]
        for node, test in layout.comparisons.items():
            lines += self._test(node, test) if test else [fact("arithmetic", writer.name(node))]
        for node in layout.counted_conditions:
            writer.atom(node, True), writer.atom(node, False)
        if layout.waivable:
            lines += (fact("waivable", name) for name in self.waivable)
        self.text = "\n".join(lines) + "\n"

    def _cell_names(self, position: int) -> list[str]:
        layout, feature = self.layout, self.layout.policy.features[position]
        if position in layout.float_cuts:
            return ["-inf", *map(repr, layout.float_cuts[position].tolist()), "missing"]
        if feature.is_number:
            codes = layout.grids[position].codes(layout.starts[position])
            return [str(plain(code)) for code in codes.tolist()]
        return [
            str(value).lower() if isinstance(value, bool) else str(value)
            for value in feature.values
        ]

    def _feature(self, position: int, feature: Feature) -> Iterator[str]:
        layout, name = self.layout, feature.name
        yield fact("feature", name)
        if position in layout.computed:
            yield fact("computed", name)
        elif position in layout.grids:
            yield fact("movable", name)
        else:
            return
        if feature.formula is not None:
            yield comment_line(f"{name} = {to_text(feature.formula)}")
            yield from (fact("input", name, each.name) for each in ex.names_in(feature.formula))
        if position in layout.settable:
            yield fact("settable", name)
        if cells := [quote(cell) for cell in self.cells.get(position, ())]:
            quoted = quote(name)
            yield f"first_cell({quoted},{cells[0]})."
            yield from (f"next_cell({quoted},{cell},{after})." for cell, after in pairwise(cells))
        if position in layout.with_digits:
            yield from self._digits(position, name)
        for limit, move in forbidden_moves(layout, position):
            yield f"forbids({quote(limit)},{quote(name)},{move})."

    def _digits(self, position: int, name: str) -> Iterator[str]:
        grid = self.layout.grids[position]
        lowest, step = plain(grid.exact_code(0)), plain(grid.step)
        yield comment_line(f"{name} = {lowest} + {step} * (the sum of its digits)")
        yield " ".join(fact("place", name, 2**each) for each in range((grid.size - 1).bit_length()))
        yield fact("last", name, grid.size - 1)
        starts = zip(self.cells[position], self.layout.starts[position].tolist(), strict=True)
        yield from (fact("starts", name, cell, index) for cell, index in starts if index)

    def _rule(self, rule: LoweredRule) -> None:
        writer, source = self.conditions, rule.source
        kind = "rule" if isinstance(source, Rule) else "limit"
        writer.lines += ["", comment_line(_caption(kind, rule.name, source.origin))]
        if isinstance(source, Rule) and source.origin.source:
            writer.lines.append(comment_line(f"  {source.origin.source.strip()}"))
        writer.define(term("broken", rule.name), rule.broken)
        # A rule that may be broken still accounts only for its own value.
        may_break = self.layout.waivable or (isinstance(source, Rule) and source.spares_existing)
        for demand in rule.demands:
            head = term("founded", rule.name, demand.feature)
            writer.define_founded(head, demand.applies, demand.unmet if may_break else None)
        if rule.avoided is not None:
            writer.define(term("avoided", rule.name), rule.avoided)

    def _test(self, node: ex.Expression, test: Test) -> Iterator[str]:
        layout, name = self.layout, self.conditions.name(node)
        feature = layout.policy.features[test.position].name
        yield fact("old_test" if test.old else "test", name, feature)
        if test.old or test.position not in layout.grids:
            return
        grid, starts = layout.grids[test.position], layout.starts[test.position]
        cells = self.cells[test.position]
        # The verdict can only turn at a cut, so it is enough to look there.
        turns = {0, *(layout.cell_of(test.position, cut) for cut in test.cuts(grid))}
        looked_at = sorted(turns - {-1})
        codes = grid.codes(starts[np.array(looked_at)]).tolist()
        verdicts = zip(looked_at, map(test.accepts, codes), strict=True)
        runs = [next(run) for _, run in groupby(verdicts, key=lambda each: each[1])]
        for (first, verdict), (after, _) in pairwise([*runs, (len(cells), False)]):
            if verdict:
                body = [term("changed", feature)]
                body += [term("at_least", feature, cells[first])] if first else []
                body += [
                    f"not {term('at_least', feature, each)}" for each in cells[after : after + 1]
                ]
                yield f"{term('true', name)} :- {', '.join(body)}."


def fact(predicate: str, *arguments: object) -> str:
    return term(predicate, *arguments) + "."


def heading(title: str) -> str:
    return f"%=== {title} ".ljust(91, "=")


def _caption(kind: str, name: str, origin: Origin) -> str:
    place = ":".join(str(part) for part in (origin.file, origin.line) if part)
    return f"{kind} {name}" + (f" ({place})" if place else "")
