"""The limits on features, as moves that they forbid."""

from collections.abc import Iterator

import numpy as np

from ifonly.ir.features import Change
from ifonly.ir.rules import CheckedPolicy, limit_name
from ifonly.lower.layout import Layout

_FORBIDDEN = {
    Change.INCREASE: ["down"],
    Change.DECREASE: ["up"],
    Change.NEVER: ["up", "down", "fill"],
    Change.DERIVED: ["act"],
}


def forbidden_moves(layout: Layout, position: int) -> Iterator[tuple[str, str]]:
    """Each limit's name, with a move that breaks it, as the generic program calls the move."""
    feature = layout.policy.features[position]
    if position in layout.grids:
        for move in _FORBIDDEN.get(feature.change, ()):
            yield limit_name("change", feature.name), move
        if feature.max_increase is not None:
            yield limit_name("max_increase", feature.name), "far_up"
        if feature.max_decrease is not None:
            yield limit_name("max_decrease", feature.name), "far_down"
    can_change = position in layout.grids or position in layout.computed
    if can_change and not feature.fill and feature.formula is None:
        yield limit_name("fill", feature.name), "fill"


def waivable_names(layout: Layout) -> list[str]:
    """The rules, then the limits."""
    positions = range(len(layout.policy.features))
    limits = (name for at in positions for name, _ in forbidden_moves(layout, at))
    return [*(rule.name for rule in layout.rules if rule.can_be_waived), *dict.fromkeys(limits)]


def worth_waiving(names: list[str], policy: CheckedPolicy, original: np.ndarray) -> list[str]:
    """Those names, without the limits on filling in a value that the row has."""
    present = (each for each, code in zip(policy.features, original, strict=True) if code == code)
    idle = {limit_name("fill", each.name) for each in present}
    return [name for name in names if name not in idle]
