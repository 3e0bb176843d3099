"""What a program reads and gives, checked against the policy."""

import math
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from ifonly.ir.diagnostics import Diagnostic, ModelError
from ifonly.ir.expressions import Category
from ifonly.ir.features import Column, Feature
from ifonly.ir.numbers import exact, plain
from ifonly.ir.origins import Origin
from ifonly.models.errors import model_error
from ifonly.models.programs.reading import ProgramClassifier, Statement
from ifonly.models.programs.terms import LARGEST_INTEGER, arguments_of
from ifonly.readers.limits import DIGITS
from ifonly.readers.mistakes import listing, suggestion

if TYPE_CHECKING:
    from ifonly.policy import Policy


class Use(NamedTuple):
    """An atom `value(name, value)`. Either is None unless it is written out."""

    name: str | None
    value: str | int | None
    statement: Statement


def uses_in(program: ProgramClassifier, statements: tuple[Statement, ...]) -> Iterator[Use]:
    for statement in statements:
        for arguments in arguments_of("value", 2, str(statement)):
            name, value = map(program.spelling.read, arguments)
            yield Use(None if name is None else str(name), value, statement)


def labels_of(program: ProgramClassifier) -> tuple[Hashable, ...] | None:
    """None if the program computes its labels."""
    terms = [t for each in program.statements for (t,) in arguments_of("label", 1, each.head)]
    if not terms:
        help = "derive one, as in `label(approved) :- value(income, X), X >= 3000.`"
        raise model_error("bad-program", "no rule gives a `label`", help, Origin(program.file))
    labels = tuple(dict.fromkeys(map(program.spelling.read, terms)))
    return None if None in labels else labels


def columns_of(program: ProgramClassifier, policy: "Policy") -> tuple[Column, ...]:
    """The policy's columns, and those left to `others`.

    Where neither the policy nor its data say what a fixed column holds, the program does.
    """
    mentions: dict[str, list] = {}
    for use in uses_in(program, program.statements):
        if use.name is not None:
            mentions.setdefault(use.name, []).append(use.value)
    typed = {feature.name for feature in policy.draft.features if "type" in feature.keys}

    def described(name: str) -> Column:
        values = tuple(dict.fromkeys(each for each in mentions[name] if each is not None))
        if values and set(values) <= {"true", "false"}:
            return Column(name, categories=(False, True))
        if name not in typed and not any(isinstance(each, str) for each in values):
            return Column(name, numeric=True)
        return Column(name, categories=values or None)

    columns = {name: Column(name) for name in policy.columns}
    for name in mentions:
        if name in policy.positions:
            if policy.feature(name).open_ended:
                columns[name] = described(name)
        elif name not in columns and policy.data is not None and name in policy.data:
            columns[name] = Column(name)
        elif name not in columns and policy.data is None and policy.others is not None:
            columns[name] = described(name)
    return tuple(columns.values())


@dataclass(frozen=True)
class Interface:
    """The features that a program is given, and how their values are written for it."""

    program: ProgramClassifier
    features: dict[str, Feature]
    decimals: dict[str, int]

    def unit(self, name: str) -> Fraction:
        """What 1 stands for in the program."""
        return Fraction(10) ** -self.decimals.get(name, 0)

    def whole(self, name: str, number: float | Fraction) -> int:
        """A number as the program sees it: to its declared decimals, halves up."""
        scaled = exact(number) / self.unit(name)
        whole = math.floor(scaled + Fraction(1, 2))
        if whole != scaled and name not in self.decimals:
            raise self.needs_decimals(name, f"can be {plain(number)}")
        if abs(whole) > LARGEST_INTEGER:
            message = f"`{name}` can be {plain(number):,}, which is too large for clingo"
            fewer = self.decimals.get(name, 0) - len(str(abs(whole) // LARGEST_INTEGER))
            help = f"count in larger units: `decimals({self.program.spelling.of(name)}, {fewer}).`"
            raise model_error("bad-program", message, help, Origin(self.program.file))
        return whole

    def atom(self, name: str, value: Category) -> str:
        spell, is_number = self.program.spelling.of, self.features[name].is_number
        return (
            f"value({spell(name)},{self.whole(name, float(value)) if is_number else spell(value)})"
        )

    def needs_decimals(self, name: str, reason: str) -> ModelError:
        return model_error(
            "bad-program",
            f"`{name}` {reason}, and clingo has only whole numbers",
            f"add `decimals({self.program.spelling.of(name)}, 2).` to be given it in hundredths,"
            " or 0 for the nearest whole number",
            Origin(self.program.file),
        )


def interface_of(program: ProgramClassifier, policy: "Policy") -> Interface:
    """Needs the policy as completed for the program's columns."""
    uses = list(uses_in(program, program.statements))
    if not uses:
        help = "ask for a feature's value, as in `value(outlook, sunny)`"
        raise model_error("bad-program", "no rule reads a `value`", help, Origin(program.file))
    faults = [fault for use in uses for fault in _misuses(program, policy, use)]
    decimals = dict(_declared_decimals(program, policy, faults))
    if faults:
        raise ModelError(*dict.fromkeys(faults))
    names = {use.name for use in uses}
    features = {each.name: each for each in policy.features if {each.name, None} & names}
    interface = Interface(program, features, decimals)
    for name, feature in features.items():
        if feature.is_number and feature.has_domain:
            for multiple in (*feature.multiples[:2], *feature.multiples[-1:]):
                interface.whole(name, multiple * feature.stride)
        elif feature.is_number and name not in decimals and feature.stride % 1:
            raise interface.needs_decimals(name, f"moves in steps of {plain(feature.stride)}")
    return interface


def _misuses(program: ProgramClassifier, policy: "Policy", use: Use) -> Iterator[Diagnostic]:
    origin, spell = program.place(use.statement), program.spelling.of
    if re.fullmatch(r"value\([^:;]*\)", use.statement.head) and any(
        arguments_of("value", 2, use.statement.head)
    ):
        help = "ifonly gives those facts, from the record: use another name for your own"
        yield Diagnostic("bad-program", "a rule derives `value`", help, origin)
    elif use.name is not None and use.name not in policy.positions:
        help = suggestion(use.name, policy.positions, f"they are {listing(policy.positions)}")
        yield Diagnostic("bad-program", f"`{use.name}` is none of the features", help, origin)
    elif use.name is not None and use.value is not None:
        feature = policy.feature(use.name)
        known = [spell(each) for each in feature.values]
        if feature.is_number and not isinstance(use.value, int):
            help = f"compare it, as in `value({spell(use.name)}, X), X >= 5`"
            yield Diagnostic("bad-program", f"`{use.name}` is a number", help, origin)
        elif not feature.is_number and spell(use.value) not in known:
            help = suggestion(spell(use.value), known, f"its values are {listing(known)}")
            message = f"`{use.name}` is never `{spell(use.value)}`"
            yield Diagnostic("bad-program", message, help, origin)


def _declared_decimals(
    program: ProgramClassifier, policy: "Policy", faults: list[Diagnostic]
) -> Iterator[tuple[str, int]]:
    numbers = {each.name for each in policy.features if each.is_number}
    for statement in program.statements:
        for arguments in arguments_of("decimals", 2, statement.head):
            name, places = map(program.spelling.read, arguments)
            is_sound = isinstance(places, int) and abs(places) <= DIGITS and not statement.body
            if is_sound and isinstance(places, int) and name in numbers:
                numbers.remove(name)
                yield str(name), places
                continue
            message = "`decimals` takes a numeric feature and a count of places, once, as a fact"
            help = suggestion(str(name), numbers - {str(name)}, "write `decimals(rate, 2).`")
            faults.append(Diagnostic("bad-program", message, help, program.place(statement)))
