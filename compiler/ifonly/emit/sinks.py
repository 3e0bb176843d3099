"""Where ground rules go: into text, or (in the solve layer) straight into the solver.

An atom is a positive integer, and `-atom` is its default negation.
"""

from collections.abc import Sequence
from itertools import count
from typing import Protocol

from ifonly.ir.diagnostics import printable

Weighted = Sequence[tuple[int, int]]  # (literal, weight)


class Sink(Protocol):
    true: int

    def atom(self, name: str) -> int:
        """An atom of the generic program or the policy. One that nothing derives is false."""

    def fresh(self, predicate: str, *arguments: object) -> int:
        """A new atom. Its name is only for readers."""

    def rule(self, head: Sequence[int], body: Sequence[int], choice: bool = False) -> None: ...

    def weight_rule(self, head: int, bound: int, body: Weighted) -> None: ...

    def minimize(self, priority: int, terms: Weighted) -> None: ...

    def comment(self, text: str) -> None: ...


class DiscardingSink:
    """Hands out atoms and drops every rule, for arithmetic that is only wanted for its bounds."""

    def __init__(self, true: int) -> None:
        self.true = true
        self._atoms = count(2**31)

    def atom(self, name: str) -> int:
        return next(self._atoms)

    def fresh(self, predicate: str, *arguments: object) -> int:
        return next(self._atoms)

    def rule(self, head: Sequence[int], body: Sequence[int], choice: bool = False) -> None: ...

    def weight_rule(self, head: int, bound: int, body: Weighted) -> None: ...

    def minimize(self, priority: int, terms: Weighted) -> None: ...

    def comment(self, text: str) -> None: ...


def quote(text: str) -> str:
    """Any text as an ASP string. Different texts give different strings."""
    if not text.isprintable() or "\\" in text:
        text = "".join(c if c.isprintable() and c != "\\" else ascii(c)[1:-1] for c in text)
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def term(predicate: str, *arguments: object) -> str:
    """An atom whose arguments are integers, or texts, which get quoted."""
    written = (quote(each) if isinstance(each, str) else str(each) for each in arguments)
    return f"{predicate}({','.join(written)})" if arguments else predicate


def comment_line(text: str) -> str:
    return f"% {printable(text)}"


class TextSink:
    def __init__(self) -> None:
        self.lines = ["certain."]
        self._names = [""]
        self._atoms: dict[str, int] = {}
        self._weighed = 0
        self.true = self.atom("certain")

    def atom(self, name: str) -> int:
        if name not in self._atoms:
            self._atoms[name] = len(self._names)
            self._names.append(name)
        return self._atoms[name]

    def fresh(self, predicate: str, *arguments: object) -> int:
        name = term(predicate, *arguments)
        if not arguments or name in self._atoms:
            name = term(predicate, *arguments, len(self._names))
        return self.atom(name)

    def rule(self, head: Sequence[int], body: Sequence[int], choice: bool = False) -> None:
        if -self.true in body:
            return
        heads = "; ".join(map(self.literal, head))
        conditions = ", ".join(self.literal(each) for each in body if each != self.true)
        tail = f" :- {conditions or 'certain'}" if conditions or not head else ""
        self.lines.append(f"{f'{{ {heads} }}' if choice else heads}{tail}.".lstrip())

    def weight_rule(self, head: int, bound: int, body: Weighted) -> None:
        elements = (
            f"{weight},{at}: {self.literal(each)}" for at, (each, weight) in enumerate(body)
        )
        self.lines.append(f"{self.literal(head)} :- #sum {{ {'; '.join(elements)} }} >= {bound}.")

    def minimize(self, priority: int, terms: Weighted) -> None:
        for literal, weight in terms:
            self._weighed += 1
            self.lines.append(f":~ {self.literal(literal)}. [{weight}@{priority},{self._weighed}]")

    def comment(self, text: str) -> None:
        self.lines += ["", comment_line(text)]

    def literal(self, literal: int) -> str:
        return self._names[literal] if literal > 0 else f"not {self._names[-literal]}"
