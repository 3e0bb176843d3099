"""Keeping expressions small enough to write out, though concepts can double them at each step."""

from ifonly.ir import expressions as ex
from ifonly.ir.origins import Origin
from ifonly.readers import limits
from ifonly.readers.condition_errors import too_complex
from ifonly.readers.mistakes import mistake

_LEAVES = frozenset({ex.Name, ex.Number, ex.Text, ex.Truth})


class Sizes:
    def __init__(self) -> None:
        # By identity, since hashing walks the whole expression. Holding it keeps its id taken.
        self._known: dict[int, tuple[int, int, ex.Expression]] = {}
        self._copied = 0
        self._first_excess: Origin | None = None

    def measure(self, node: ex.Expression, origin: Origin) -> tuple[int, int]:
        """The number of parts and the depth. Raises past a limit."""
        if type(node) in _LEAVES:
            return 1, 1
        if known := self._known.get(id(node)):
            return known[:2]
        size, depth = 1, 1
        for child in ex.children(node):
            child_size, child_depth = self.measure(child, origin)
            size, depth = size + child_size, max(depth, child_depth + 1)
        if size > limits.EXPRESSION_NODES or depth > limits.EXPRESSION_DEPTH + 1:
            raise too_complex(origin)
        self._known[id(node)] = size, depth, node
        return size, depth

    def charge(self, node: ex.Expression, origin: Origin, times: int = 1) -> None:
        """Count copies of an expression against the limit of the whole policy."""
        self._copied += self.measure(node, origin)[0] * times
        if self._copied > limits.EXPANDED_NODES:
            self._first_excess = self._first_excess or origin
            message = "with its concepts written out, the policy is too large"
            help = f"use large concepts less often: the limit is {limits.EXPANDED_NODES:,} parts"
            raise mistake("policy-too-large", message, help, self._first_excess)
