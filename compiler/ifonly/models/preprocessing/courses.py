"""What is known of how a step's result runs with a number, so that few values need be tried."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Course:
    """The numbers fall into *pieces*, within which each result only rises or only falls.

    `piece` numbers the pieces in order. If `is_straight`, each result is a line within each.
    """

    piece: Callable[[np.ndarray], np.ndarray] = np.zeros_like
    is_straight: bool = False


STRAIGHT = Course(is_straight=True)


def turning_at(*points: Any, is_straight: bool = True) -> Course:
    """A course in which each of the points that is a number is a piece of its own."""
    numbers = [each for each in points if isinstance(each, Real) and each == each]
    return Course(lambda x: sum((np.sign(x - each) for each in numbers), 0 * x), is_straight)


def course_of_function(function: Any) -> Course | None:
    if function is np.log1p:
        return turning_at(-1, is_straight=False)
    rising = (np.log, np.log2, np.log10, np.sqrt, np.cbrt, np.arcsinh)
    return turning_at(0, is_straight=False) if any(function is each for each in rising) else None
