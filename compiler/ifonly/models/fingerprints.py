"""A digest of what a model computes, which is the same in every run and after saving and loading.

A pickle would not do: its bytes depend on padding, on hash order and on which objects are shared.
"""

import hashlib
import sys
from contextlib import suppress
from enum import Enum
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

_DEEPEST = 40
_LIBRARIES = frozenset({"ifonly", *sys.stdlib_module_names} - {"__main__"})
# Attributes that differ between two fits that give the same model.
_INCIDENTAL = frozenset({"cv_results_", "refit_time_", "n_jobs", "verbose", "_sklearn_version"})


def fingerprint(*parts: Any) -> str:
    digest = _Digest()
    digest.add(parts, 0)
    return "sha256:" + digest.hash.hexdigest()


class _Digest:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        # Holding each object keeps its id from being reused.
        self.seen: dict[int, Any] = {}

    def add(self, thing: Any, depth: int) -> None:
        if isinstance(thing, np.generic):
            thing = thing.item()
        if thing is None or isinstance(thing, str | int | float | complex | Enum | np.dtype):
            self._write(repr(thing))
        elif isinstance(thing, bytes | bytearray):
            self._write(f"{len(thing)} bytes")
            self.hash.update(thing)
        elif isinstance(thing, np.ndarray) and thing.dtype.kind in "biuf":
            self._write(f"{thing.dtype.str}{thing.shape}")
            self.hash.update(np.ascontiguousarray(thing).data)
        elif depth < _DEEPEST:
            parts = self._parts_of(thing)
            self._write(f"{type(thing).__qualname__} of {len(parts)}")
            for part in parts:
                self.add(part, depth + 1)

    def _write(self, text: str) -> None:
        self.hash.update(text.encode(errors="backslashreplace") + b"\0")

    def _parts_of(self, thing: Any) -> list[Any]:
        if isinstance(thing, tuple):
            return list(thing)
        if isinstance(thing, set | frozenset):
            return sorted(map(fingerprint, thing))
        if isinstance(thing, np.ndarray):
            fields = thing.dtype.names
            return [thing[name] for name in fields] if fields else thing.ravel().tolist()
        if isinstance(thing, type | ModuleType | np.ufunc) and not _is_the_users(thing):
            return [thing.__name__]
        if id(thing) in self.seen:
            return []
        self.seen[id(thing)] = thing
        if isinstance(thing, type | ModuleType):
            own = {name: part for name, part in vars(thing).items() if _is_written(name, part)}
            return [own, getattr(thing, "__bases__", ())]
        if isinstance(thing, property | staticmethod | classmethod):
            return [getattr(thing, "fget", None), getattr(thing, "__func__", None)]
        if isinstance(thing, list):
            return thing
        if isinstance(thing, dict):
            items = sorted(thing.items(), key=lambda item: str(item[0]))
            return [part for item in items if item[0] not in _INCIDENTAL for part in item]
        if isinstance(thing, pd.DataFrame | pd.Series):
            frame = pd.DataFrame(thing)
            return [list(frame.columns), *(column.to_numpy() for _, column in frame.items())]
        if isinstance(thing, MethodType):
            return [thing.__func__, thing.__self__]
        if isinstance(thing, FunctionType):
            return _function_parts(thing)
        if isinstance(thing, CodeType):
            return [thing.co_code, thing.co_consts, thing.co_names]
        return _object_parts(thing)


def _function_parts(function: FunctionType) -> list[Any]:
    """A user's function is its code and all that it refers to. A library's is just its name."""
    if not _is_the_users(function):
        return [function.__qualname__, getattr(function, "__wrapped__", None)]
    enclosed = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            enclosed.append(cell.cell_contents)
    used = {name: function.__globals__.get(name) for name in _names_in(function.__code__)}
    return [function.__code__, function.__defaults__, function.__kwdefaults__, enclosed, used]


def _is_the_users(thing: Any) -> bool:
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    if isinstance(thing, np.ufunc) or (name or "").partition(".")[0] in _LIBRARIES:
        return False
    file = getattr(sys.modules.get(name or ""), "__file__", None) or ""
    return "site-packages" not in file and "dist-packages" not in file


def _is_written(name: str, member: Any) -> bool:
    """Python and scikit-learn add members of their own, some of them on first use."""
    if name.startswith("set_") and name.endswith("_request"):
        return False
    return isinstance(member, FunctionType) or not name.startswith(("__", "_abc_", "_sklearn"))


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _object_parts(thing: Any) -> list[Any]:
    parts = [type(thing), getattr(thing, "__dict__", {}).get("__wrapped__")]
    # What cannot be pickled, such as an open connection, counts by its type alone.
    with suppress(Exception):
        reduced = thing.__reduce_ex__(4)
        parts += [reduced] if isinstance(reduced, str) else reduced[1:3]
    return parts
