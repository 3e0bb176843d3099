"""A policy, loaded from its files and ready to be used."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ifonly.ir.diagnostics import Diagnostic, OptionError
from ifonly.ir.expressions import Expression
from ifonly.ir.features import Change, Column
from ifonly.ir.origins import NOWHERE, Origin
from ifonly.ir.rules import CheckedPolicy, Require
from ifonly.readers.checking.expressions import Checker
from ifonly.readers.conditions import parse_condition
from ifonly.readers.draft import Binding, Draft
from ifonly.readers.linking import Linked, link
from ifonly.readers.loading import Material, load_material
from ifonly.readers.mistakes import collecting, raise_errors

if TYPE_CHECKING:
    import pandas as pd

    from ifonly.evaluate.evaluator import Evaluator
    from ifonly.evaluate.records import Codec
    from ifonly.readers.yaml_files.nodes import Node


def load_policy(
    source: Any,
    data: "pd.DataFrame | str | os.PathLike[str] | None" = None,
    *,
    columns: Sequence[str] | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> "Policy":
    """Read and check a policy from one source or a list of them.

    A source is the path of a YAML file or an ontology, an rdflib Graph or an owlready2 Ontology.
    `data` replaces the policy's own `data`; `encoding` and `decimal` say how to read it. `columns`
    are further names that records are known to have.

    Raises PolicyError with every independent mistake, or DataError if the data cannot be read.
    """
    return _linked(load_material(source, data, columns, encoding, decimal))


@dataclass(frozen=True, repr=False)
class Policy(CheckedPolicy):
    """Checked features and rules, with what they were made from. Get one from `load_policy`."""

    _material: Material = field(kw_only=True, compare=False)
    _linked: Linked = field(kw_only=True, compare=False)

    @property
    def id_column(self) -> str | None:
        return self._linked.draft.get("id")

    @property
    def others(self) -> Change | None:
        others = self._linked.draft.get("others")
        return None if others is None else Change(others)

    @property
    def data(self) -> "pd.DataFrame | None":
        return self._material.sample.frame if self._material.sample else None

    @property
    def concepts(self) -> dict[str, Expression]:
        """The checked expression of each concept that an author wrote."""
        return self._linked.concepts

    @property
    def bindings(self) -> tuple[Binding, ...]:
        return tuple(self._linked.draft.bindings)

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return self._linked.warnings

    @property
    def tests(self) -> "tuple[tuple[Path, Node], ...]":
        """Each file that has a `tests` key, with that key's value."""
        return self._linked.draft.get("tests") or ()

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file that was read, the data's included."""
        imported = map(Path, self._linked.draft.get("files") or ())
        return tuple(dict.fromkeys([*self._material.files, *imported]))

    @property
    def material(self) -> Material:
        """The sources, data and columns that it was read from."""
        return self._material

    @property
    def draft(self) -> Draft:
        """The policy as written, with its files merged."""
        return self._linked.draft

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the features and rules. Layout, comments and labels do not change it."""
        meaning = _canonical((self.features, self.rules))
        return "sha256:" + hashlib.sha256(meaning.encode(errors="backslashreplace")).hexdigest()

    def for_model(self, columns: Sequence[Column]) -> "Policy":
        """The policy with a feature for every input of a model."""
        if not columns or tuple(columns) == self._material.inputs:
            return self
        return _linked(self._material.for_model(tuple(columns)))

    def for_rows(self, columns: Iterable[Any]) -> "Policy":
        """The policy for rows with these columns, to which an ontology's terms may be bound."""
        names = tuple(map(str, columns))
        if names not in self._for_rows:
            material = self._material.for_rows(names)
            if material is self._material:
                return self
            self._for_rows[names] = _linked(material)
        return self._for_rows[names]

    def with_rules(self, conditions: Iterable[str]) -> "Policy":
        """The policy with further conditions that must always hold, each named by its text."""
        texts = [conditions] if isinstance(conditions, str) else list(conditions)
        if not all(isinstance(text, str) for text in texts):
            message = "each extra rule must be a condition, as text"
            raise OptionError(Diagnostic("bad-option", message, 'write ["not changed(age)"]'))
        draft, taken = Draft(), {rule.name for rule in self.rules}
        for text in dict.fromkeys(" ".join(each.splitlines()).strip() for each in texts):
            names = (text if number == 1 else f"{text} ({number})" for number in count(1))
            name = next(each for each in names if each not in taken)
            with collecting(draft.diagnostics):
                condition = parse_condition(text)
                draft.rules.append(Require(name, condition, origin=Origin(source=text, rule=name)))
        material = replace(self._material, extra=(*self._material.extra, draft))
        return _linked(material) if texts else self

    def condition(self, text: str, origin: Origin = NOWHERE) -> Expression:
        """A condition over this policy's names, parsed and checked."""
        return self.checked(parse_condition(text, origin))

    def checked(self, condition: Expression) -> Expression:
        """A parsed condition, checked against this policy's names and types."""
        checker = Checker(self._linked.scope)
        checked = checker.condition(condition)
        raise_errors(checker.diagnostics)
        return checked

    def broken_rules(self, original: Any, changed: Any) -> list[str]:
        """The names of the rules and limits that a change breaks.

        Each record is a dict, a Series or a one-row DataFrame. Columns that `changed` leaves out
        stay as they were, and formulas that it leaves out are brought up to date.
        """
        from ifonly.evaluate.changes import broken_by_change
        from ifonly.evaluate.frames import headers_of
        from ifonly.readers.partial_records import completed

        # A record that only lacks columns is refused, and not judged by fewer rules.
        headers = headers_of(original)
        policy = self if set(headers) <= set(self.columns) else self.for_rows(headers)
        return broken_by_change(*policy._judges, original, completed(policy, original, changed))

    @cached_property
    def _for_rows(self) -> dict[tuple[str, ...], "Policy"]:
        return {}

    @cached_property
    def _judges(self) -> "tuple[Codec, Evaluator]":
        from ifonly.evaluate.evaluator import Evaluator
        from ifonly.evaluate.records import Codec

        return Codec(self), Evaluator(self)

    def __getstate__(self) -> dict[str, Any]:
        caches = ("_judges", "_for_rows")
        return {name: value for name, value in vars(self).items() if name not in caches}

    def __repr__(self) -> str:
        return f"<Policy of {len(self.features)} features and {len(self.rules)} rules>"


def _linked(material: Material) -> Policy:
    linked = link(
        material.drafts, material.sample, columns=material.columns or (), inputs=material.inputs
    )
    return Policy(linked.policy.features, linked.policy.rules, _material=material, _linked=linked)


def _canonical(value: Any) -> str:
    """Text that is the same in every process for values that are equal."""
    if is_dataclass(value):
        parts = (_canonical(getattr(value, each.name)) for each in fields(value) if each.compare)
        return f"{type(value).__name__}({','.join(parts)})"
    if isinstance(value, tuple):
        return f"[{','.join(map(_canonical, value))}]"
    if isinstance(value, frozenset):
        return f"{{{','.join(sorted(map(_canonical, value)))}}}"
    return repr(value) if isinstance(value, str) else str(value)
