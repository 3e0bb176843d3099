"""The inputs of a compiled model, computed from the cells of one column."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from ifonly.models.forms import Shape
from ifonly.models.preprocessing.courses import Course
from ifonly.models.preprocessing.flow import Flow, Wire, as_numbers


@dataclass(frozen=True)
class Features:
    """The matrix that an estimator is given: a wire for each of its columns."""

    flow: Flow
    wires: list[Wire]


class ColumnInputs:
    """Inputs that are each derived from one of an estimator's features.

    `sources` holds each input's feature. `derive(values, inputs)` is given the values of those
    features for some of the inputs. `accepts` says which values the estimator can take. `course`
    is that of both, for all but the `irregular` features.
    """

    def __init__(
        self,
        features: Features,
        sources: np.ndarray,
        derive: Callable[[np.ndarray, np.ndarray], np.ndarray],
        accepts: Callable[[np.ndarray], np.ndarray],
        course: Course | None = None,
        irregular: Collection[int] = (),
    ) -> None:
        self._course = course
        self._irregular = {features.wires[source].column for source in irregular}
        self._flow, self._derive, self._accepts = features.flow, derive, accepts
        inputs_of: dict[str, list[int]] = {}
        for index, source in enumerate(sources.tolist()):
            inputs_of.setdefault(features.wires[source].column, []).append(index)
        self._indices = {column: np.array(inputs) for column, inputs in inputs_of.items()}
        self.wires = {
            column: [features.wires[source] for source in sources[inputs].tolist()]
            for column, inputs in self._indices.items()
        }

    def indices(self, column: str) -> np.ndarray:
        return self._indices.get(column, np.zeros(0, dtype=int))

    def shape(self, column: str) -> Shape:
        courses = [self._course, *self._flow.courses.get(column, ())]
        if None in courses or column in self._irregular:
            return Shape.UNKNOWN
        is_straight = all(each and each.is_straight for each in courses)
        return Shape.STRAIGHT if is_straight else Shape.MONOTONE

    def pieces(self, column: str, cells: np.ndarray) -> np.ndarray:
        assert self._course is not None
        values = as_numbers(self._flow.run(self.wires[column], cells)[0])[0]
        with np.errstate(all="ignore"):
            own = [self._course.piece(values), np.where(self._accepts(values), 0, np.sign(values))]
        return np.nan_to_num(np.hstack([*self._flow.pieces(column, cells), *own]), nan=0.5)

    def transform(self, column: str, cells: np.ndarray) -> np.ndarray:
        if column not in self._indices or not len(cells):
            return np.zeros((len(cells), len(self.indices(column))))
        block, failed = self._flow.run(self.wires[column], cells)
        values, unreadable = as_numbers(block)
        with np.errstate(all="ignore"):
            failed |= unreadable | ~self._accepts(values).all(axis=1)
            inputs = self._derive(values, self._indices[column])
        inputs[failed | np.isnan(inputs).any(axis=1)] = np.nan
        return inputs
