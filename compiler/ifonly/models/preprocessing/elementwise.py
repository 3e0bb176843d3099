"""Showing that a user's function acts on each cell by itself.

Trying values could never show that. Instead the function is run on a stand-in for its input that
has no contents and allows only cell-by-cell operations with constants.
"""

from collections.abc import Callable, Iterable
from numbers import Number
from typing import Any

import numpy as np

_FUNCTIONS = (np.clip, np.round, np.around, np.nan_to_num, np.where, np.copy)
_METHODS = frozenset({"abs", "astype", "clip", "copy", "fillna", "round", "to_numpy"})


def is_elementwise(function: Callable[[Any], Any]) -> bool:
    inspected: list[str] = []
    try:
        return type(function(_Cells(inspected))) is _Cells and not inspected
    except Exception:
        return False


class _Cells(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, inspected: list[str]) -> None:
        # Refusals are recorded, because the function might catch them and take another path.
        self._inspected = inspected

    def _refuse(self, what: str, error: type[Exception] = TypeError) -> Any:
        self._inspected.append(what)
        raise error(what)

    def _combine(self, operands: Iterable[Any]) -> "_Cells":
        for operand in operands:
            if not (operand is None or operand is self or isinstance(operand, Number | type)):
                self._refuse("an operand that is not a constant")
        return self

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or ufunc.signature is not None or ufunc.nout != 1:
            self._refuse(ufunc.__name__)
        return self._combine([*inputs, *options.pop("out", ()), *options.values()])

    def __array_function__(self, function: Any, _: Any, operands: tuple, options: dict) -> Any:
        if function not in _FUNCTIONS or (function is np.where and len(operands) != 3):
            self._refuse(function.__name__)
        return self._combine([*operands, *options.values()])

    def __getattr__(self, name: str) -> Any:
        if name == "values":
            return self
        if name not in _METHODS:
            self._refuse(name, AttributeError)
        return lambda *operands, **options: self._combine([*operands, *options.values()])

    def _look_inside(self, *_: Any) -> Any:
        return self._refuse("a look at its contents")

    __bool__ = __len__ = __iter__ = __getitem__ = __setitem__ = __float__ = _look_inside

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks for this, and the real input might be sent down another path."""
        return self._refuse("a test of its type", AttributeError)
