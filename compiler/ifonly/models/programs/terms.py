"""The text of terms and atoms, as clingo prints it."""

import re
from collections.abc import Iterator

from ifonly.ir.expressions import Category

STRING = r'"(?:[^"\\\n]|\\.)*"'
WORD = r"_*[a-z][\w']*"
INTEGER = r"-?\d+"
VARIABLE = r"_*[A-Z][\w']*"
LARGEST_INTEGER = 2**31 - 1

_TOKEN = re.compile(rf"{STRING}|[#\w']+|.")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\0": "\\\\0"}


def variables_in(text: str) -> set[str]:
    return {token for token in _TOKEN.findall(text) if re.fullmatch(VARIABLE, token)}


def arguments_of(predicate: str, arity: int, text: str) -> Iterator[list[str]]:
    """The arguments of each atom of that predicate in the text."""
    tokens = _TOKEN.findall(text) if f"{predicate}(" in text else []
    for start, token in enumerate(tokens):
        if token != predicate or tokens[start + 1 : start + 2] != ["("]:
            continue
        arguments, depth = [""], 0
        for part in tokens[start + 2 :]:
            if (depth := depth + (part == "(") - (part == ")")) < 0:
                break
            if part == "," and depth == 0:
                arguments.append("")
            else:
                arguments[-1] += part
        if len(arguments) == arity:
            yield arguments


class Spelling:
    """`sunny` and `"sunny"` are one term here, so that neither can silently miss the other.

    `constants` holds what `#const` defines. Such a word is no name or category, unless quoted.
    """

    def __init__(self, constants: dict[str, str]) -> None:
        self._constants = constants

    def of(self, value: Category) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        if not isinstance(value, str) and value % 1 == 0 and abs(value) <= LARGEST_INTEGER:
            return str(int(value))
        text = str(value)
        return text if self._is_word(text) else f'"{"".join(_ESCAPES.get(c, c) for c in text)}"'

    def unified(self, text: str) -> str:
        return re.sub(STRING, lambda m: m[0][1:-1] if self._is_word(m[0][1:-1]) else m[0], text)

    def read(self, term: str) -> str | int | None:
        """The value of a term, or None if it is not a plain word, string or integer."""
        if re.fullmatch(INTEGER, self._constants.get(term, term)):
            return int(self._constants.get(term, term))
        if re.fullmatch(STRING, term):
            return re.sub(r"\\(.)", lambda match: match[1].replace("n", "\n"), term[1:-1])
        return term if self._is_word(term) else None

    def _is_word(self, text: str) -> bool:
        is_free = text != "not" and text not in self._constants
        return is_free and re.fullmatch(WORD, text, re.ASCII) is not None
