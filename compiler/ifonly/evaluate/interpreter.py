"""Checked expressions turned into functions over batches of records."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from ifonly.evaluate.batch import Batch
from ifonly.evaluate.ratios import ALWAYS, COMPARISONS, Ratios
from ifonly.ir import expressions as ex
from ifonly.ir.features import Feature, Kind
from ifonly.ir.numbers import exact
from ifonly.ir.rules import CheckedPolicy

# Where a condition is true, and where it is false. It is unknown elsewhere.
Verdict = tuple[np.ndarray, np.ndarray]
# The second argument marks, by row and feature, the new values to take as unknown.
Condition = Callable[[Batch, np.ndarray | None], Verdict]
Quantity = Callable[[Batch], Ratios]
Codes = Callable[[Batch], np.ndarray]

NO_SUCH_VALUE = -1.0  # the code of a category that the feature lacks
_NEVER = np.broadcast_to(False, 1)
_ARITHMETIC = {"+": Ratios.plus, "-": Ratios.minus, "*": Ratios.times, "/": Ratios.over}
CONNECTIVES = (ex.Truth, ex.Not, ex.And, ex.Or, ex.Implies, ex.Iff)


class Interpreter:
    """Builds the functions. Their arrays have one entry for each row, or one for all."""

    def __init__(self, policy: CheckedPolicy) -> None:
        self.policy = policy
        self._formulas: dict[str, Quantity] = {}

    def condition(self, node: ex.Expression) -> Condition:
        match node:
            case ex.Truth(value):
                verdict = (ALWAYS, _NEVER) if value else (_NEVER, ALWAYS)
                return lambda batch, hidden: verdict
            case ex.Not(operand):
                return _negation(self.condition(operand))
            case ex.And(operands):
                return _conjunction([self.condition(each) for each in operands])
            case ex.Or(operands):
                return _negation(self.condition(ex.And(tuple(map(ex.Not, operands)))))
            case ex.Implies(left, right):
                return self.condition(ex.Or((ex.Not(left), right)))
            case ex.Iff(left, right):
                return _equivalence(self.condition(left), self.condition(right))
        return _hiding(self._atom(node), self.positions_read(node))

    def quantity(self, node: ex.Expression) -> Quantity:
        match node:
            case ex.Number(value):
                constant = Ratios.constant(value)
                return lambda batch: constant
            case ex.Name() as name:
                return self._stored(name)
            case ex.Rank(operand):
                return self.quantity(operand)
            case ex.Arithmetic(operator, left, right):
                apply = _ARITHMETIC[operator]
                first, second = self.quantity(left), self.quantity(right)
                return lambda batch: apply(first(batch), second(batch))
            case ex.Call("abs", (operand,)):
                inner = self.quantity(operand)
                return lambda batch: inner(batch).absolute()
            case ex.Call(function, operands):
                choose = Ratios.least if function == "min" else Ratios.greatest
                parts = [self.quantity(each) for each in operands]
                return lambda batch: reduce(choose, (part(batch) for part in parts))
            case ex.Count(operands):
                tests, none = [self.condition(each) for each in operands], np.zeros(1, np.int64)
                return lambda batch: Ratios.of_counts(
                    sum((test(batch, None)[0] for test in tests), none), len(tests)
                )
        test = self.condition(node)

        def zero_or_one(batch: Batch) -> Ratios:
            true, false = test(batch, None)
            return Ratios.of_counts(true, 1, true | false)

        return zero_or_one

    def value_for(self, feature: Feature, node: ex.Expression) -> Codes:
        """The expression as codes of the feature, rounded to its step; NaN where unknown."""
        if isinstance(node, ex.Text):
            code = np.array([_listed_code(feature, node.value)])
            return lambda batch: code
        if feature.kind in (Kind.CATEGORY, Kind.ORDINAL) and isinstance(node, ex.Name):
            return self._translated(node, feature)
        quantity = self.quantity(node)
        if feature.is_number and feature.step:
            step = Ratios.constant(feature.step)
            return lambda batch: quantity(batch).rounded(step).to_floats()
        return lambda batch: quantity(batch).to_floats()

    def positions_read(self, node: ex.Expression) -> list[int]:
        """The features whose new values the expression reads."""
        return [self.policy.positions[each.name] for each in ex.names_in(node) if not each.old]

    def _atom(self, node: ex.Expression) -> Callable[[Batch], Verdict]:
        match node:
            case ex.Compare(comparison, left, right):
                return self._comparison(comparison, left, right)
            case ex.Name() as name:
                codes = self._codes(name)
                return lambda batch: _compare_codes(codes(batch), "!=", 0.0)
            case ex.In(ex.Name() as name, values):
                return self._membership(name, values)
            case ex.Same(left, right):
                mine = self._codes(left)
                theirs = self._translated(right, self.policy.feature(left.name))
                return lambda batch: _compare_codes(mine(batch), "==", theirs(batch))
            case ex.Changed(ex.Name(changing)):
                position = self.policy.positions[changing]
                return lambda batch: _decided(batch.changed[:, position])
            case ex.Missing(ex.Name() as name):
                codes = self._codes(name)
                return lambda batch: _decided(np.isnan(codes(batch)))
            case ex.Missing(operand):
                quantity = self.quantity(operand)
                return lambda batch: _decided(~quantity(batch).known)
            case ex.Listed():
                return self._listing(node)
        raise TypeError(f"not a checked condition: {node!r}")

    def _comparison(
        self, comparison: str, left: ex.Expression, right: ex.Expression
    ) -> Callable[[Batch], Verdict]:
        mine, theirs = self._faithful_floats(left), self._faithful_floats(right)
        if mine and theirs:
            return lambda batch: _compare_codes(mine(batch), comparison, theirs(batch))
        first, second = self.quantity(left), self.quantity(right)
        return lambda batch: first(batch).compare(comparison, second(batch))

    def _faithful_floats(self, node: ex.Expression) -> Codes | None:
        """Floats that stand for exactly the expression's values, and so compare as those do."""
        match node:
            case ex.Rank(operand):
                return self._faithful_floats(operand)
            case ex.Name(name) if not _is_unrounded(self.policy.feature(name)):
                return self._codes(node)
            case ex.Number(value) if abs(value) < 2**53 and exact(float(value)) == value:
                constant = np.array([float(value)])
                return lambda batch: constant
        return None

    def _codes(self, name: ex.Name) -> Codes:
        position = self.policy.positions[name.name]
        if name.old:
            return lambda batch: batch.old[:, position]
        return lambda batch: batch.new[:, position]

    def _stored(self, name: ex.Name) -> Quantity:
        position, feature = self.policy.positions[name.name], self.policy.feature(name.name)
        formula = None
        if feature.formula is not None and _is_unrounded(feature):
            if feature.name not in self._formulas:
                self._formulas[feature.name] = self.quantity(feature.formula)
            formula = self._formulas[feature.name]

        def stored(batch: Batch) -> Ratios:
            batch = batch.original if name.old else batch
            if position not in batch.numbers:
                floats = batch.new[:, position]
                batch.numbers[position] = (
                    _computed_or_stored(formula(batch), floats)
                    if formula
                    else Ratios.of_floats(floats)
                )
            return batch.numbers[position]

        return stored

    def _looked_up(self, name: ex.Name, table: np.ndarray) -> Codes:
        """The table's entry for each code. Its last entry is for a missing value."""
        codes = self._codes(name)
        return lambda batch: table[np.fmin(codes(batch), len(table) - 1).astype(np.intp)]

    def _membership(self, name: ex.Name, values: tuple) -> Callable[[Batch], Verdict]:
        listed = [float(each in values) for each in self.policy.feature(name.name).values]
        is_member = self._looked_up(name, np.array([*listed, 0.0, np.nan]))

        def membership(batch: Batch) -> Verdict:
            found = is_member(batch)
            return found == 1, found == 0

        return membership

    def _translated(self, name: ex.Name, into: Feature) -> Codes:
        """A category's values, as the codes that another feature has for them."""
        if name.name == into.name:
            return self._codes(name)
        codes = [_listed_code(into, each) for each in self.policy.feature(name.name).values]
        return self._looked_up(name, np.array([*codes, NO_SUCH_VALUE, np.nan]))

    def _listing(self, node: ex.Listed) -> Callable[[Batch], Verdict]:
        features = [self.policy.feature(each.name) for each in node.operands]
        columns = [self._codes(each) for each in node.operands]
        rows = [list(map(_listed_code, features, each)) for each in node.combinations]
        if not rows or not columns:
            verdict = _decided(np.array([bool(rows)]))
            return lambda batch: verdict
        listed = np.sort(_as_keys(np.array(rows)))

        def listing(batch: Batch) -> Verdict:
            codes = np.empty((len(batch), len(columns)))
            for place, column in enumerate(columns):
                codes[:, place] = column(batch)
            keys = _as_keys(codes)
            return _decided(listed.take(listed.searchsorted(keys), mode="clip") == keys)

        return listing


def _is_unrounded(feature: Feature) -> bool:
    return feature.formula is not None and feature.is_number and not feature.step


def _computed_or_stored(computed: Ratios, floats: np.ndarray) -> Ratios:
    """A stored float that is the nearest to its formula's value stands for that value."""
    is_current = computed.to_floats() == floats
    if is_current.all() and len(computed.known) == len(floats):
        return computed
    return computed.where(is_current, Ratios.of_floats(np.where(is_current, 0.0, floats)))


def _listed_code(feature: Feature, value: object) -> float:
    if value is None or feature.is_number or value in feature.values:
        return feature.code_of(value)  # type: ignore[arg-type]
    return NO_SUCH_VALUE


def _as_keys(codes: np.ndarray) -> np.ndarray:
    """Each row as one string of bytes, with a single spelling for zero and for missing."""
    plain = np.ascontiguousarray(np.fmin(codes, np.inf) + 0.0)
    return plain.view(f"S{plain.itemsize * plain.shape[1]}")[:, 0]


def _decided(true: np.ndarray) -> Verdict:
    return true, ~true


def _compare_codes(left: np.ndarray, comparison: str, right: np.ndarray | float) -> Verdict:
    if comparison in ("==", "!="):
        verdict = left == right, (left < right) | (left > right)
        return verdict if comparison == "==" else verdict[::-1]
    opposite = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}[comparison]
    return COMPARISONS[comparison](left, right), COMPARISONS[opposite](left, right)


def _hiding(atom: Callable[[Batch], Verdict], positions: list[int]) -> Condition:
    def condition(batch: Batch, hidden: np.ndarray | None) -> Verdict:
        true, false = atom(batch)
        if hidden is None or not positions:
            return true, false
        visible = ~hidden[:, positions].any(axis=1)
        return true & visible, false & visible

    return condition


def _negation(inner: Condition) -> Condition:
    return lambda batch, hidden: inner(batch, hidden)[::-1]


def _conjunction(parts: list[Condition]) -> Condition:
    def condition(batch: Batch, hidden: np.ndarray | None) -> Verdict:
        true, false = parts[0](batch, hidden) if parts else (ALWAYS, _NEVER)
        for part in parts[1:]:
            also_true, also_false = part(batch, hidden)
            true, false = true & also_true, false | also_false
        return true, false

    return condition


def _equivalence(left: Condition, right: Condition) -> Condition:
    def condition(batch: Batch, hidden: np.ndarray | None) -> Verdict:
        (true, false), (also_true, also_false) = left(batch, hidden), right(batch, hidden)
        return (true & also_true) | (false & also_false), (true & also_false) | (false & also_true)

    return condition
