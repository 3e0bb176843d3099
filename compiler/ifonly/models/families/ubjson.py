"""The part of Universal Binary JSON that XGBoost writes.

Its arrays can be used as they lie in memory, which is several times quicker than parsing JSON.
"""

import struct
from typing import Any

import numpy as np

_FORMATS = {"i": "b", "U": "B", "I": "h", "l": "i", "L": "q", "d": "f", "D": "d"}
_SCALARS = {ord(marker): struct.Struct(">" + code) for marker, code in _FORMATS.items()}
_DTYPES = {ord(marker): np.dtype(">" + code) for marker, code in _FORMATS.items()}
_CONSTANTS = {ord("T"): True, ord("F"): False, ord("Z"): None}
_OBJECT, _OBJECT_END, _ARRAY, _TYPED, _STRING = b"{}[$S"
_length_at = struct.Struct(">xq").unpack_from
_LENGTH_SIZE = 9


def parse(data: bytes) -> Any:
    return _value(data, 0)[0]


def _value(data: bytes, at: int) -> tuple[Any, int]:
    """The value that starts there, and where it ends."""
    marker = data[at]
    at += 1
    if marker == _ARRAY and data[at] == _TYPED:
        dtype, (count,) = _DTYPES[data[at + 1]], _length_at(data, at + 3)
        at += 3 + _LENGTH_SIZE
        return np.frombuffer(data, dtype, count, at), at + count * dtype.itemsize
    if marker == _STRING:
        return _text(data, at)
    if marker == _OBJECT:
        members = {}
        while data[at] != _OBJECT_END:
            key, at = _text(data, at)
            members[key], at = _value(data, at)
        return members, at + 1
    if marker == _ARRAY:
        items, (count,) = [], _length_at(data, at + 1)
        at += 1 + _LENGTH_SIZE
        for _ in range(count):
            item, at = _value(data, at)
            items.append(item)
        return items, at
    if marker in _CONSTANTS:
        return _CONSTANTS[marker], at
    return _SCALARS[marker].unpack_from(data, at)[0], at + _SCALARS[marker].size


def _text(data: bytes, at: int) -> tuple[str, int]:
    start = at + _LENGTH_SIZE
    end = start + _length_at(data, at)[0]
    return data[start:end].decode(), end
