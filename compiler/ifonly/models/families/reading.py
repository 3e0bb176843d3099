"""What each family's reader hands over."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from ifonly.models.decisions import Scorer
from ifonly.models.forms import NotCompilable
from ifonly.models.inputs import Features


@dataclass(frozen=True)
class Reading:
    description: str
    compile: Callable[[Features], Scorer]  # may raise NotCompilable
    content: Any  # all that its predictions depend on, to be fingerprinted
    # The rest is for estimators that depart from scikit-learn's conventions.
    stand_in: Any = None  # to be called in the estimator's place
    names: tuple[str, ...] | None = None  # () if it has none, although it reports some
    width: int | None = None
    categories: dict[int, list[Hashable]] = field(default_factory=dict)  # pandas categoricals
    prefers_arrays: bool = False  # it is quicker on an array of numbers than on a frame


def refusing(why: str) -> Callable[[Features], Scorer]:
    def refuse(_: Features) -> NoReturn:
        raise NotCompilable(why)

    return refuse


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
