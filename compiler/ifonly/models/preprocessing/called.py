"""Transformers that are evaluated by calling them."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ifonly.models.errors import cause_of
from ifonly.models.forms import NotCompilable
from ifonly.models.preprocessing.courses import course_of_function, turning_at
from ifonly.models.preprocessing.elementwise import is_elementwise
from ifonly.models.preprocessing.flow import Flow, Outcome, Storage, Wire, as_numbers, narrowed
from ifonly.models.preprocessing.numeric import require_dense, require_wide
from ifonly.models.recognising import library_name

# A one-hot encoder's table is square, so this keeps it near 100 MB.
MOST_CATEGORIES = 4000
ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")

Transform = Callable[[np.ndarray], Any]


def trace_encoder(encoder: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    """One-hot, ordinal and target encoders. One call gives a table for all their categories."""
    name, categories = type(encoder).__name__, encoder.categories_
    for wire, known in zip(wires, categories, strict=True):
        flow.expect(wire, known.tolist())
    longest = max(map(len, categories))
    if name == "OneHotEncoder" and longest > MOST_CATEGORIES:
        raise NotCompilable(f"it one-hot encodes more than {MOST_CATEGORIES} categories")
    every = np.column_stack([np.resize(known.astype(object), longest) for known in categories])
    encoded = _transform(encoder, every)
    table = dense(encoded)
    widths = getattr(encoder, "_n_features_outs", [table.shape[1] // len(wires)] * len(wires))
    facts = _facts_of(encoded, Storage.SPARSE) | {"is_whole": name != "TargetEncoder"}
    outputs: list[Wire] = []
    for index, (wire, known, width) in enumerate(zip(wires, categories, widths, strict=True)):
        parts = slice(len(outputs), len(outputs) + width)
        call = partial(_among_others, encoder, every[0], index, parts)
        lookup = _Lookup(known.tolist(), table[: len(known), parts].astype(float), call)
        outputs += flow.add(lookup, [wire], width, None, **facts)
    return outputs


class _Lookup:
    """An encoder's table. Unknown values of a type are all encoded alike, so one call serves."""

    def __init__(self, categories: list[Any], table: np.ndarray, call: Transform) -> None:
        self.rows = {category: row for row, category in enumerate(categories)}
        self.unknown_rows: dict[tuple[type, bool], int] = {}
        self.table = table
        self.fails = np.zeros(len(table), dtype=bool)
        self.call = call

    def __call__(self, block: np.ndarray) -> Outcome:
        rows = [self._row_of(cell) for cell in block[:, 0].tolist()]
        return self.table[rows], self.fails[rows]

    def _row_of(self, cell: Any) -> int:
        if (row := self.rows.get(cell)) is not None:
            return row
        kind = (type(cell), cell != cell)
        if kind not in self.unknown_rows:
            encoded, fails = _guarded(self.call, self.table.shape[1], np.array([[cell]], object))
            self.table = np.vstack([self.table, encoded.astype(float)])
            self.fails = np.append(self.fails, fails)
            self.unknown_rows[kind] = len(self.table) - 1
        return self.unknown_rows[kind]


def trace_curve(transformer: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    """Power, quantile and spline transformers, which treat each of their columns separately."""
    require_wide(transformer, wires)
    require_dense(transformer, wires)
    splines = getattr(transformer, "bsplines_", None)
    others = np.array([each.t[each.k] for each in splines]) if splines else np.ones(len(wires))
    sample = _transform(transformer, others[None, :])
    width = sample.shape[1] // len(wires)
    needs_positive = getattr(transformer, "method", None) == "box-cox"

    def apply(index: int, block: np.ndarray) -> Outcome:
        values, failed = as_numbers(block)
        failed = failed | (np.isinf(values) | (needs_positive & (values <= 0)))[:, 0]
        parts = slice(index * width, (index + 1) * width)
        call = partial(_among_others, transformer, others, index, parts)
        result, fails = _guarded(call, width, np.where(failed[:, None], others[index], values))
        return result, failed | fails

    outputs = []
    course = turning_at(0, is_straight=False) if hasattr(transformer, "lambdas_") else None
    for index, wire in enumerate(wires):
        flow.expect(wire)
        outputs += flow.add(partial(apply, index), [wire], width, course, **_facts_of(sample))
    return outputs


def trace_function(transformer: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    """A FunctionTransformer, over any number of columns if it acts on each cell by itself."""
    if transformer.func is None:
        return wires
    function = partial(transformer.func, **(transformer.kw_args or {}))
    if len({wire.column for wire in wires}) == 1 or not is_elementwise(function):
        return trace_unknown(transformer, wires, flow)
    require_wide(transformer, wires)
    require_dense(transformer, wires)
    width = len(wires)

    def apply(block: np.ndarray) -> Any:
        # Any column will do, as all are treated alike.
        result = _transform(transformer, np.repeat(block, width, axis=1))
        return result.iloc[:, :1] if isinstance(result, pd.DataFrame) else result[:, :1]

    return [output for wire in wires for output in _probed(transformer, apply, [wire], flow)]


def trace_unknown(
    transformer: Any, wires: list[Wire], flow: Flow, flat: bool = False
) -> list[Wire]:
    """Any transformer at all is column-wise if all that it reads stems from one column."""
    columns = list(dict.fromkeys(wire.column for wire in wires))
    if len(columns) > 1:
        raise NotCompilable(
            f"its {type(transformer).__name__} step may combine columns,"
            f" such as `{columns[0]}` and `{columns[1]}`"
        )
    require_wide(transformer, wires)
    require_dense(transformer, wires)
    is_raw = flow.is_named and not any(wire.step for wire in wires)
    names = [wire.column for wire in wires] if is_raw else None
    call = partial(_transform, transformer, names=names, flat=flat)
    return _probed(transformer, call, wires, flow)


def _probed(transformer: Any, call: Transform, wires: list[Wire], flow: Flow) -> list[Wire]:
    """Add a step whose shape is learnt by trying it, and check that it treats rows separately."""
    name, column = type(transformer).__name__, wires[0].column
    block, failed = flow.run(wires, flow.trial_cells(column))
    flow.has_foreign_code = True
    block = block[~failed]
    block = block[:: max(len(block) // 4, 1)]
    alone = {}
    for row in range(len(block)):
        with suppress(Exception):
            alone[row] = dense(call(block[row : row + 1]))
    if not alone:
        raise NotCompilable(f"its {name} step fails on each value of `{column}` that was tried")
    try:
        together = call(block[list(alone)])
        # Matrix products round differently for one row and for several, so they fail here too.
        is_stable = pd.DataFrame(np.vstack(list(alone.values()))).equals(
            pd.DataFrame(dense(together))
        )
    except Exception as error:
        raise NotCompilable(f"its {name} step raised {cause_of(error)}") from error
    if not is_stable:
        raise NotCompilable(f"what its {name} step gives for a row depends on the other rows")
    width = dense(together).shape[1]
    is_plain = library_name(transformer, "sklearn") == "FunctionTransformer"
    course = course_of_function(transformer.func) if is_plain and not transformer.kw_args else None
    return flow.add(partial(_guarded, call, width), wires, width, course, **_facts_of(together))


def _guarded(call: Transform, width: int, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Call a transformer, halving the block to find the cells on which it raises."""
    try:
        return dense(call(block)), np.zeros(len(block), dtype=bool)
    except Exception:
        if len(block) <= 1:
            return np.full((len(block), width), np.nan), np.ones(len(block), dtype=bool)
    results, fails = zip(
        *(_guarded(call, width, half) for half in np.array_split(block, 2)), strict=True
    )
    return np.vstack(results), np.concatenate(fails)


def _among_others(
    transformer: Any, others: np.ndarray, index: int, parts: slice, block: np.ndarray
) -> np.ndarray:
    matrix = np.tile(others, (len(block), 1))
    matrix[:, index] = block[:, 0]
    return dense(_transform(transformer, matrix))[:, parts]


def _transform(
    transformer: Any, matrix: np.ndarray, names: Sequence[str] | None = None, flat: bool = False
) -> Any:
    """Call `transform` with the kind of container that it was fitted on."""
    names = getattr(transformer, "feature_names_in_", names)
    given: Any = matrix.copy()
    if flat:
        given = pd.Series(narrowed(given[:, 0]))
    elif library_name(transformer, "sklearn") not in ENCODERS:
        given = narrowed(given) if names is None else pd.DataFrame(narrowed(given), columns=names)
    with warnings.catch_warnings(action="ignore"):
        return transformer.transform(given)


def dense(result: Any) -> np.ndarray:
    array = result.toarray() if hasattr(result, "toarray") else np.asarray(result)
    return array[:, None] if array.ndim == 1 else array


def _facts_of(result: Any, if_sparse: Storage = Storage.IRREGULAR) -> dict[str, Any]:
    dtypes = list(result.dtypes) if isinstance(result, pd.DataFrame) else [dense(result).dtype]
    return {
        "storage": if_sparse if hasattr(result, "toarray") else Storage.DENSE,
        "is_narrow": any(dtype.kind in "fiu" and dtype.itemsize < 8 for dtype in dtypes),
    }
