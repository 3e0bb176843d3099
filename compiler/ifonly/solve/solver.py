"""clingo, as a sink for ground rules that can be solved again and again."""

from collections.abc import Callable, Sequence
from typing import Any

import clingo

from ifonly.emit.sinks import Weighted

# How long a time limit or Ctrl-C may have to wait, in seconds.
_POLL = 0.02


class Solver:
    """Grounds a text, and then takes more rules between solves."""

    def __init__(self, text: str, options: Sequence[str] = ("--heuristic=Domain",)) -> None:
        messages: list[str] = []
        self._control = clingo.Control(options, logger=lambda _, note: messages.append(note))
        self._control.enable_cleanup = False
        self._control.add(text)
        self._control.ground()
        assert not messages, f"clingo found fault with our program: {messages}"
        self._settings: Any = self._control.configuration.solve
        self._current: dict[str, str] = {}
        self._backend: clingo.Backend | None = None
        self._atoms: dict[str, int] = {}
        self._has_objective = False
        self.statements = 0
        self.true = self.fresh("certain")
        self.rule([self.true], [])

    def atom(self, name: str) -> int:
        if name not in self._atoms:
            found = self._control.symbolic_atoms[clingo.parse_term(name)]
            if found is not None and found.is_fact:
                self._atoms[name] = self.true
            else:
                self._atoms[name] = found.literal if found and found.literal else -self.true
        return self._atoms[name]

    def fresh(self, predicate: str, *arguments: object) -> int:
        return self._open().add_atom()

    def rule(self, head: Sequence[int], body: Sequence[int], choice: bool = False) -> None:
        self._open().add_rule(head, body, choice)

    def weight_rule(self, head: int, bound: int, body: Weighted) -> None:
        self._open().add_weight_rule([head], bound, body)

    def minimize(self, priority: int, terms: Weighted) -> None:
        self._has_objective = True
        self._open().add_minimize(priority, terms)

    def comment(self, text: str) -> None:
        """Comments are for readers of the text."""

    def prefer(self, literals: Sequence[int], condition: int) -> None:
        """While the condition holds, try these first, in this order."""
        for level, literal in enumerate(reversed(literals), 1):
            sign = clingo.HeuristicType.True_ if literal > 0 else clingo.HeuristicType.False_
            self._open().add_heuristic(abs(literal), sign, level, 0, [condition])

    def switch(self) -> int:
        """An atom that is free to be assumed true, until it is released for good."""
        atom = self.fresh("switch")
        self._open().add_external(atom, clingo.TruthValue.Free)
        return atom

    def release(self, switch: int) -> None:
        self._open().add_external(switch, clingo.TruthValue.Release)

    def drop_objective(self) -> None:
        if self._has_objective:
            self._close()
            self._control.remove_minimize()
            self._has_objective = False

    def solve(
        self,
        assumptions: Sequence[int],
        on_model: Callable[[Callable[[int], bool]], bool | None],
        *,
        should_stop: Callable[[], bool],
        optimise: bool = False,
        on_core: Callable[[Sequence[int]], None] | None = None,
        conflicts: int | None = None,
    ) -> bool:
        """Report each model, or each better one, until `on_model` returns False.

        True means that the search ran to its end: the last model is optimal, or there is none.
        With none, `on_core` gets some of the assumptions that cannot hold together.
        A search that gives up after so many `conflicts` needs no thread, which makes it quicker.
        """
        if should_stop():
            return False
        self._close()
        limit = "umax" if conflicts is None else str(conflicts)
        self._configure(models="0", opt_mode="opt" if optimise else "ignore", solve_limit=limit)
        # clingo keeps its last callback. Emptying it leaves no cycle to hold on to native memory.
        listener = [on_model]
        try:
            if conflicts is not None:
                return self._control.solve(
                    assumptions, on_model=lambda model: listener[0](model.is_true), on_core=on_core
                ).exhausted
            with self._control.solve(
                assumptions, on_model=lambda model: listener[0](model.is_true), async_=True
            ) as handle:
                while not handle.wait(_POLL):
                    if should_stop():
                        handle.cancel()
                result = handle.get()
                if on_core and result.unsatisfiable:
                    on_core(handle.core())
                return result.exhausted
        finally:
            listener.clear()

    def admits(self, assumptions: Sequence[int]) -> bool:
        """Whether there is a model, for assumptions that leave nothing to search."""
        self._close()
        self._configure(models="1", opt_mode="ignore", solve_limit="umax")
        return bool(self._control.solve(assumptions).satisfiable)

    def _configure(self, **settings: str) -> None:
        for key, value in settings.items():
            if self._current.get(key) != value:
                setattr(self._settings, key, value)
        self._current = settings

    def _open(self) -> clingo.Backend:
        self.statements += 1
        if self._backend is None:
            self._backend = self._control.backend().__enter__()
        return self._backend

    def _close(self) -> None:
        if self._backend is not None:
            # clingo 5.8 drops a rule whose body is already false. If its head is the last atom,
            # a helper atom takes that number, and an assumption about it gives false proofs.
            self._backend.add_rule([self._backend.add_atom()])
            self._backend.__exit__(None, None, None)
            self._backend = None
