"""Takes comparisons of one number with constants out of a program's rules.

As conditions they hold for any value, on the grid or off it. Left in, a rule that reads two numbers
would be ground once for each pair of their values.
"""

import re
from fractions import Fraction

from ifonly.ir import expressions as ex
from ifonly.models.programs.interface import Interface
from ifonly.models.programs.reading import Statement
from ifonly.models.programs.terms import STRING, VARIABLE, WORD, variables_in

_READS = re.compile(rf"(not )?value\(({STRING}|{WORD}),({VARIABLE}|_)\)")
_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def compared(interface: Interface, name: str, symbol: str, whole: int) -> ex.Expression:
    """When the rounded number that the program is given compares so with a whole one."""

    def at_least(bound: int) -> ex.Expression:
        rounds_up = (bound - Fraction(1, 2)) * interface.unit(name)
        return ex.Compare(">=", ex.Name(name), ex.Number(rounds_up))

    reaches, exceeds = at_least(whole), at_least(whole + 1)
    equals = ex.And((reaches, ex.Not(exceeds)))
    holds = {">=": reaches, "<": reaches, ">": exceeds, "<=": exceeds}.get(symbol, equals)
    return ex.Not(holds) if symbol in ("<", "<=", "!=") else holds


class Thresholds:
    """`statements` have an atom in place of each such test; `atoms` says which."""

    def __init__(self, interface: Interface) -> None:
        self._interface, self._spelling = interface, interface.program.spelling
        self._predicate, written = "test", "\n".join(interface.program.lines)
        while self._predicate in written:
            self._predicate += "_"
        self.atoms: dict[ex.Expression, str] = {}
        self.statements = tuple(map(self._rewritten, interface.program.statements))

    def _rewritten(self, statement: Statement) -> Statement:
        body = list(statement.body)
        variables = {each: variables_in(each) for each in (statement.head, *body)}
        for match in filter(None, map(_READS.fullmatch, dict.fromkeys(statement.body))):
            name, variable = str(self._spelling.read(match[2])), match[3]
            feature = self._interface.features.get(name)
            if feature is None or variable in variables[statement.head]:
                continue
            others = [each for each in body if each != match[0] and variable in variables[each]]
            tests = [self._test(name, variable, each) for each in others]
            if None in tests or (others and (match[1] or not feature.is_number)):
                continue
            condition = ex.And((ex.Not(ex.Missing(ex.Name(name))), *filter(None, tests)))
            atom = self.atoms.setdefault(condition, f"{self._predicate}({len(self.atoms)})")
            body = [each for each in body if each not in (match[0], *others)]
            body.append((match[1] or "") + atom)
            variables[body[-1]] = set()
        return statement._replace(body=tuple(body))

    def _test(self, name: str, variable: str, literal: str) -> ex.Expression | None:
        """A literal such as `18 <= X < 65` as a condition, or None if it is any other kind."""
        parts, tests = literal.split(" "), []
        if len(parts) < 3 or len(parts) % 2 == 0:
            return None
        for left, symbol, right in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            bound = self._spelling.read(right if left == variable else left)
            if symbol not in _MIRRORED or variable not in (left, right) or type(bound) is not int:
                return None
            symbol = symbol if left == variable else _MIRRORED[symbol]
            tests.append(compared(self._interface, name, symbol, bound))
        return ex.And(tuple(tests))
