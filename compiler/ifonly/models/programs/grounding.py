"""A program ground once for all records, with its `value` facts left open."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, groupby
from typing import TYPE_CHECKING

import numpy as np

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import ModelError
from ifonly.ir.features import Change, Feature, Kind
from ifonly.models.forms import GroundRule, NotCompilable
from ifonly.models.programs import process
from ifonly.models.programs.interface import Interface, uses_in
from ifonly.models.programs.terms import arguments_of
from ifonly.models.programs.thresholds import Thresholds, compared

if TYPE_CHECKING:
    from ifonly.policy import Policy

MOST_VALUES = 200_000
MOST_GROUND_LITERALS = 1_000_000
MOST_KEPT_LITERALS = 200_000
MOST_CONDITIONS = 10_000
_MOST_WEIGHT = 2**30
_UNSUPPORTED = {
    "Minimize": "optimises",
    "External": "has `#external` atoms",
    "Edge": "has `#edge` statements",
    "TheoryDefinition": "defines a theory",
}

# A feature, and some of its options by their places.
_Among = tuple[str, frozenset[int]]


class GroundProgram:
    """Raises NotCompilable for a program that only clingo can be asked about.

    A number that is used beyond simple thresholds is ground for each value of its grid, and of
    `originals`. The rules say nothing true of any other value: see `covers`.
    """

    def __init__(self, interface: Interface, policy: "Policy", originals: np.ndarray) -> None:
        self._interface, self._policy = interface, policy
        for statement in interface.program.statements:
            if why := _UNSUPPORTED.get(statement.kind):
                raise NotCompilable(f"it {why}")
        thresholds = Thresholds(interface)
        tests = {atom: condition for condition, atom in thresholds.atoms.items()}
        self._options: dict[str, list] = {}
        for use in uses_in(interface.program, thresholds.statements):
            for name in interface.features if use.name is None else [use.name]:
                feature = interface.features[name]
                if feature.open_ended and (use.value is None or use.name is None):
                    raise NotCompilable(f"it reads any value of `{name}`, which lists none")
                if not feature.is_number:
                    self._options[name] = list(feature.values)
                elif isinstance(use.value, int):
                    tests[self._atom(name, use.value)] = compared(interface, name, "=", use.value)
                elif use.value is None and name not in self._options:
                    self._options[name] = self._numbers(feature, originals)
        among: dict[str, _Among] = {
            self._atom(name, option): (name, frozenset([place]))
            for name, options in self._options.items()
            for place, option in enumerate(options)
        }
        self.rules, atoms = _ground(thresholds, [*(among | tests)])
        self.labels = {
            term: atom
            for symbol, atom in atoms.items()
            if symbol.startswith("label(") and atom
            for (term,) in arguments_of("label", 1, symbol)
            if symbol == f"label({term})"
        }
        self._among = {atoms[symbol]: each for symbol, each in among.items()}
        known = {atoms[symbol]: each for symbol, each in tests.items() if symbol not in among}
        self._fresh = count(max(self._atoms_used() | {0, *atoms.values()}) + 1)
        self._shrink()
        used = self._atoms_used()
        if len(used & self._among.keys()) > MOST_CONDITIONS or self._size() > MOST_KEPT_LITERALS:
            raise NotCompilable("its rules tell too many values apart")
        self.conditions = {atom: known[atom] for atom in sorted(used & known.keys())}
        for atom in sorted(used & self._among.keys()):
            self.conditions[atom] = self._condition(*self._among[atom])
        self.names = {atom: symbol for symbol, atom in atoms.items() if atom in used}

    def covers(self, originals: np.ndarray) -> bool:
        """Whether the rules also hold for records that keep some of these values."""
        return all(
            self._seen(name, originals) <= set(options)
            for name, options in self._options.items()
            if self._interface.features[name].is_number
        )

    def _atom(self, name: str, option: ex.Category) -> str:
        spell = self._interface.program.spelling.of
        return f"value({spell(name)},{spell(option)})"

    def _seen(self, name: str, originals: np.ndarray) -> set[int]:
        codes = np.unique(originals[:, self._policy.positions[name]])
        return {self._interface.whole(name, code) for code in codes[~np.isnan(codes)].tolist()}

    def _numbers(self, feature: Feature, originals: np.ndarray) -> list[int]:
        name, is_fixed = feature.name, feature.formula is None and not feature.has_domain
        grid = replace(feature, formula=None)
        wholes = self._seen(name, originals)
        if not is_fixed or feature.change is Change.DERIVED:
            if not grid.has_domain:
                raise NotCompilable(f"it computes with `{name}`, which lacks a min, max or step")
            if len(grid.multiples) > MOST_VALUES:
                raise NotCompilable(f"it computes with `{name}`, which has too many values")
            try:
                wholes.update(self._interface.whole(name, k * grid.stride) for k in grid.multiples)
            except ModelError:
                raise NotCompilable(f"some values of `{name}` do not fit in clingo") from None
        return sorted(wholes)

    def _shrink(self) -> None:
        """Replace the many rules that differ in one value with one rule on a set of values."""
        definitions: dict[int, list[GroundRule]] = {}
        for rule in self.rules:
            for atom in rule.head:
                definitions.setdefault(atom, []).append(rule)
        folded = set()
        for atom, rules in definitions.items():
            parts = [self._among.get(rule.body[0]) if _is_copy(rule) else None for rule in rules]
            if parts[0] and all(part and part[0] == parts[0][0] for part in parts):
                places = frozenset().union(*(part[1] for part in parts if part))
                self._among[atom] = (parts[0][0], places)
                folded.add(atom)
        self.rules = [rule for rule in self.rules if folded.isdisjoint(rule.head)]
        for name in self._options:
            self.rules = list(self._merged_over(name))
        # A plain fact has been put into every rule that reads it.
        read = {abs(each) for rule in self.rules for each in rule.body} | {*self.labels.values()}
        self.rules = [r for r in self.rules if r.body or len(r.head) != 1 or r.head[0] in read]

    def _merged_over(self, name: str) -> Iterator[GroundRule]:
        alike: dict[GroundRule, list[int]] = {}
        for rule in self.rules:
            own = [each for each in rule.body if self._among.get(each, (None,))[0] == name]
            if len(own) != 1 or rule.weights is not None:
                yield rule
            else:
                rest = tuple(sorted(set(rule.body) - {own[0]}))
                alike.setdefault(rule._replace(body=rest), []).append(own[0])
        merged: dict[frozenset[int], int] = {}
        for rule, atoms in alike.items():
            places = frozenset().union(*(self._among[each][1] for each in atoms))
            atom = merged.setdefault(places, atoms[0] if len(atoms) == 1 else next(self._fresh))
            self._among[atom] = (name, places)
            yield rule._replace(body=(atom, *rule.body))

    def _atoms_used(self) -> set[int]:
        mentioned = (abs(each) for rule in self.rules for each in (*rule.head, *rule.body))
        return {*mentioned, *self.labels.values()}

    def _size(self) -> int:
        return sum(1 + len(rule.body) for rule in self.rules)

    def _condition(self, name: str, places: frozenset[int]) -> ex.Expression:
        options, kind = self._options[name], self._interface.features[name].kind
        if kind is Kind.BOOLEAN:
            return ex.Or(tuple(ex.Name(name) if at else ex.Not(ex.Name(name)) for at in places))
        if kind is not Kind.NUMBER:
            return ex.In(ex.Name(name), tuple(options[at] for at in sorted(places)))
        numbered = groupby(enumerate(sorted(places)), key=lambda pair: pair[1] - pair[0])
        runs = [[options[at] for _, at in run] for _, run in numbered]
        if len(runs) > MOST_CONDITIONS:
            raise NotCompilable("its rules tell too many values apart")
        ends = (((">=", run[0]), ("<=", run[-1])) for run in runs)
        within = (tuple(compared(self._interface, name, *end) for end in each) for each in ends)
        return ex.Or(tuple(map(ex.And, within)))


def _is_copy(rule: GroundRule) -> bool:
    is_plain = not rule.choice and rule.weights is None
    return is_plain and len(rule.head) == len(rule.body) == 1


def _ground(thresholds: Thresholds, inputs: list[str]) -> tuple[list[GroundRule], dict[str, int]]:
    text = "\n".join([*(f"#external {each}." for each in inputs), *map(str, thresholds.statements)])
    try:
        listed, atoms = process.ask_clingo("ground", text, MOST_GROUND_LITERALS)
    except process.Runaway:
        raise NotCompilable("it is too large to ground for all records at once") from None
    rules = [GroundRule(*each) for each in listed]
    given = {atom for symbol, atom in atoms.items() if any(arguments_of("value", 2, symbol))}
    if any(not given.isdisjoint(rule.head) for rule in rules):
        raise NotCompilable("it derives `value` atoms of its own")
    if any(sum(map(abs, rule.weights or ())) > _MOST_WEIGHT for rule in rules):
        raise NotCompilable("one of its sums, over all values, is too large for clingo")
    return rules, atoms
