"""What commands say beside their output, and how they end."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ifonly.ir.diagnostics import Diagnostic

FAULTS_FOUND = 1
UNUSABLE_INPUT = 2
OUR_FAULT = 3


def report(diagnostics: Iterable["Diagnostic"]) -> None:
    for diagnostic in diagnostics:
        print(diagnostic, end="\n\n", file=sys.stderr)


def tell(note: str) -> None:
    from ifonly.ir.diagnostics import printable

    print(f"note: {printable(note)}", file=sys.stderr)
