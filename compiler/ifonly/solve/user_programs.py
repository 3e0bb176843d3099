"""Runs users' own answer-set programs, as a process of its own.

Grounding cannot be interrupted and need not end, so the only way to stop it is to end the process.
Requests and replies are pickled plain data, on the standard streams.
"""

import faulthandler
import pickle
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import clingo
from clingo import ast

_SILENT = ("Comment", "ShowSignature", "ShowTerm", "Defined", "ProjectAtom", "ProjectSignature")


class _Watchdog:
    """Ends the process from a thread in C, which runs whatever clingo is doing."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._fed_at = seconds, -float("inf")
        self.feed()

    def feed(self) -> None:
        if time.monotonic() - self._fed_at > self._seconds / 10:
            self._fed_at = time.monotonic()
            faulthandler.dump_traceback_later(self._seconds, exit=True)


class _Recorder:
    def __init__(self, most: int) -> None:
        self.rules: list[tuple] = []
        self._room = most

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        self._keep(tuple(head), tuple(body), choice, None, 0)

    def weight_rule(
        self, choice: bool, head: Sequence[int], bound: int, body: Sequence[tuple[int, int]]
    ) -> None:
        literals, weights = (tuple(each[side] for each in body) for side in (0, 1))
        self._keep(tuple(head), literals, choice, weights, bound)

    def _keep(self, head: tuple, body: tuple, *rest: Any) -> None:
        self._room -= 1 + len(body)
        if self._room < 0:
            raise MemoryError
        self.rules.append((head, body, *rest))


def parse(_: _Watchdog, text: str) -> tuple[list[tuple], list[str]]:
    """Each statement as (kind, line, head, body), in clingo's own spelling; and any errors."""
    errors: list[str] = []
    nodes: list[ast.AST] = []
    try:
        control = clingo.Control(["--warn=none"], logger=lambda _, note: errors.append(note))
        control.add(text)
        control.ground([])  # finds unsafe variables, and grounds nothing
    except RuntimeError as error:
        return [], errors or [str(error)]
    ast.parse_string(text, nodes.append)
    statements = []
    for node in nodes:
        kind, line = node.ast_type.name, node.location.begin.line
        if kind == "Rule":
            rules = node.unpool()
            statements += [(kind, line, str(r.head), tuple(map(str, r.body))) for r in rules]
        elif kind not in _SILENT:
            statements.append((kind, line, str(node), ()))
    return statements, []


def ground(_: _Watchdog, text: str, most: int) -> tuple[list[tuple], dict[str, int]]:
    """The ground rules as (head, body, choice, weights, bound), and the atom of each symbol."""
    control, recorder = clingo.Control(["--warn=none"]), _Recorder(most)
    control.register_observer(recorder, replace=True)  # type: ignore[arg-type]
    control.add(text)
    control.ground()
    return recorder.rules, {str(each.symbol): each.literal for each in control.symbolic_atoms}


def label(watchdog: _Watchdog, text: str, records: list[str]) -> list[list[tuple[str, ...]]]:
    """For each record's facts, the labels of an answer set, and of a second one if any differs."""
    found = []
    for facts in records:
        watchdog.feed()
        control = clingo.Control(["--warn=none", "--opt-mode=optN", "0"])
        control.add(f"{facts} #show label/1. {text}")
        control.ground()
        distinct: set[tuple[str, ...]] = set()
        with control.solve(yield_=True) as models:
            for model in models:
                if model.optimality_proven or not model.cost:
                    shown = model.symbols(shown=True)
                    distinct.add(tuple(sorted(str(each.arguments[0]) for each in shown)))
                if len(distinct) > 1:
                    break
        found.append(sorted(distinct))
    return found


def serve(most_bytes: int) -> None:
    """Replies with None to a request that runs out of room."""
    with suppress(ImportError, ValueError, OSError):  # not every system can limit memory
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))
    jobs: dict[str, Any] = {"parse": parse, "ground": ground, "label": label}
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        job, seconds, arguments = pickle.load(sys.stdin.buffer)
        try:
            reply = jobs[job](_Watchdog(seconds), *arguments)
        except (MemoryError, RuntimeError):
            reply = None
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
