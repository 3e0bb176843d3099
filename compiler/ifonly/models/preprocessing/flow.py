"""What happens to each column on its way to the estimator, as a list of small steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd

from ifonly.ir.features import Column
from ifonly.models.preprocessing.courses import Course

# A step maps a block of shape (cells, operands) to another, and says on which cells it fails.
Outcome = tuple[np.ndarray, np.ndarray | bool]
Step = Callable[[np.ndarray], Outcome]
_TYPES_OF_OBJECTS = {"integer": int, "boolean": bool} | dict.fromkeys(
    ("floating", "mixed-integer-float", "integer-na"), float
)


class Storage(Enum):
    DENSE = auto()
    SPARSE = auto()  # zeros, and only zeros, are left out
    IRREGULAR = auto()  # sparse, but some zeros may be stored


@dataclass(frozen=True)
class Wire:
    """One column of the matrix that passes from a transformer to the next."""

    column: str  # the only column of the record that it depends on
    step: int = 0  # 0 is the cell itself
    part: int = 0
    storage: Storage = Storage.DENSE
    is_narrow: bool = False  # held in fewer than 64 bits, which changes later arithmetic
    is_whole: bool = False  # always a small whole number
    is_cell: bool = True  # still the cell itself, unless that was missing


@dataclass
class Flow:
    """The steps of each column, and what they have revealed about it."""

    samples: Callable[[str], np.ndarray]  # plausible cells of a column
    columns: dict[str, Column] = field(default_factory=dict)
    blanks: dict[str, Any] = field(default_factory=dict)  # a missing cell, where it is not NaN
    steps: dict[str, list[tuple[Step, Sequence[Wire]]]] = field(default_factory=dict)
    courses: dict[str, list[Course | None]] = field(default_factory=dict)  # of those steps
    is_named: bool = True  # the pipeline is given a DataFrame
    has_foreign_code: bool = False

    def trial_cells(self, column: str) -> np.ndarray:
        known = self.columns.get(column, Column(column)).categories
        return standard_cells(np.array(known, dtype=object) if known else self.samples(column))

    def add(
        self,
        step: Step,
        operands: Sequence[Wire],
        width: int = 1,
        course: Course | None = None,
        **facts: Any,
    ) -> list[Wire]:
        """The wires that leave a new step. Its operands must stem from one column."""
        column = operands[0].column
        steps = self.steps.setdefault(column, [])
        steps.append((step, operands))
        self.courses.setdefault(column, []).append(course if len(operands) == 1 else None)
        facts = {"is_cell": False} | facts
        return [Wire(column, len(steps), part, **facts) for part in range(width)]

    def expect(self, wire: Wire, categories: Sequence[Any] | None = None) -> None:
        """Note that a wire is read as one of these categories, or else as a number."""
        known = self.columns.get(wire.column, Column(wire.column))
        if not wire.is_cell or known.categories is not None:
            return
        if categories is None:
            self.columns[wire.column] = replace(known, numeric=True)
            return
        if any(category is None for category in categories):
            self.blanks[wire.column] = None
        present = tuple(category for category in categories if not pd.isna(category))
        numeric = not any(isinstance(category, str) for category in present)
        self.columns[wire.column] = Column(wire.column, numeric, present)

    def run(self, wires: Sequence[Wire], cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values of some wires of one column, and the cells on which any step fails."""
        blocks, failed = self._blocks(wires[0].column, cells)
        return _gather(blocks, wires), failed

    def pieces(self, column: str, cells: np.ndarray) -> list[np.ndarray]:
        """The piece that each cell is in at each step. Needs every step to have a course."""
        blocks, pieces = self._blocks(column, cells)[0], []
        steps = zip(self.steps.get(column, ()), self.courses.get(column, ()), strict=True)
        for (_, operands), course in steps:
            assert course is not None
            numbers = as_numbers(_gather(blocks, operands))[0]
            with np.errstate(all="ignore"):
                pieces += [course.piece(numbers), np.where(np.isfinite(numbers), 0, numbers)]
        return pieces

    def _blocks(self, column: str, cells: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        blocks = [standard_cells(cells, self.blanks.get(column, np.nan))[:, None]]
        failed = np.zeros(len(cells), dtype=bool)
        with np.errstate(all="ignore"):
            for step, operands in self.steps.get(column, ()):
                block, fails = step(_gather(blocks, operands))
                blocks.append(block)
                failed |= fails
        return blocks, failed


def _gather(blocks: list[np.ndarray], wires: Sequence[Wire]) -> np.ndarray:
    step = wires[0].step
    if all(wire.step == step for wire in wires):
        return blocks[step][:, [wire.part for wire in wires]]
    return np.column_stack([blocks[wire.step][:, wire.part] for wire in wires])


def standard_cells(cells: np.ndarray, blank: Any = np.nan) -> np.ndarray:
    """Cells in 64 bits, with one spelling of "missing".

    Transformers compute in the type they are given, so the model and its compiled form must both
    be given the same one.
    """
    cells = np.asarray(cells)
    kind = cells.dtype.kind
    if kind in "fiu":
        return cells.astype(np.float64 if kind == "f" else np.int64, copy=False)
    if kind in "OUT":
        cells = cells.astype(object)
        is_empty = pd.isna(cells)
        cells[is_empty] = blank
        # Text that happens to be all empty must not become floats, on which its encoder fails.
        return cells if blank is None or is_empty.all() else narrowed(cells)
    return cells


def narrowed(block: np.ndarray) -> np.ndarray:
    """Objects as numbers, if that is what they all are. numpy's functions take no objects."""
    if block.dtype != object:
        return block
    kind = pd.api.types.infer_dtype(block.ravel(), skipna=False)
    return block.astype(_TYPES_OF_OBJECTS.get(kind, object), copy=False)


def as_numbers(block: np.ndarray) -> Outcome:
    """The block as floats. It fails where a cell is not a number."""
    try:
        return block.astype(np.float64, copy=False), False
    except (TypeError, ValueError):
        numbers = pd.to_numeric(block.ravel(), errors="coerce").astype(float).reshape(block.shape)
        return numbers, (np.isnan(numbers) & ~pd.isna(block)).any(axis=1)
