"""Trees as libraries store them, turned into trees whose every split is `input <= threshold`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ifonly.models.decisions import ROUNDOFF_64, Rounding
from ifonly.models.forms import Trees
from ifonly.models.inputs import ColumnInputs, Features
from ifonly.models.preprocessing.courses import Course

_LARGEST = np.finfo(np.float64).max
# The bits of a numeric input's key, below its feature.
_MISSING_LEFT, _ZERO_IS_MISSING, _VARIANTS = 1, 2, 4


@dataclass(frozen=True)
class Nodes:
    """The nodes of all trees, one tree after another. Children are counted within their tree."""

    sizes: np.ndarray  # of each tree
    feature: np.ndarray
    threshold: np.ndarray  # left when value <= threshold
    missing_left: np.ndarray
    left: np.ndarray  # negative at a leaf
    right: np.ndarray
    values: np.ndarray  # (nodes, outputs)
    zero_is_missing: np.ndarray | bool = False
    # For each node that splits on categories, the codes that go one way. All others go the other.
    category_sets: dict[int, tuple[int, ...]] = field(default_factory=dict)
    sets_go_left: bool = True


def spread(values: np.ndarray, sizes: np.ndarray, outputs: Sequence[int], width: int) -> np.ndarray:
    """The node values of trees that each add to just one of the outputs."""
    matrix = np.zeros((len(values), width))
    matrix[np.arange(len(values)), np.repeat(outputs, sizes).astype(int)] = values
    return matrix


def set_bits(words: np.ndarray) -> tuple[int, ...]:
    """The members of a bitset that is stored in 32-bit words."""
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    return tuple(np.flatnonzero(bits).tolist())


def to_float32(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32).astype(np.float64)


def accept_all(values: np.ndarray) -> np.ndarray:
    return np.ones(values.shape, dtype=bool)


def float32_check(allows_missing: bool) -> Callable[[np.ndarray], np.ndarray]:
    if allows_missing:
        return lambda values: ~np.isinf(values.astype(np.float32))
    return lambda values: np.isfinite(values.astype(np.float32))


def build_trees(
    nodes: Nodes,
    base: np.ndarray,
    features: Features,
    prepare: Callable[[np.ndarray], np.ndarray],
    accepts: Callable[[np.ndarray], np.ndarray],
    marker: float = 0.0,
) -> Trees:
    """`prepare` gives feature values as the library compares them, with NaN for missing.

    It keeps their order, except at zero and at a `marker` for missing values.
    """

    def piece(values: np.ndarray) -> np.ndarray:
        sides = [values, prepare(values), to_float32(values) - np.float32(marker)]
        return np.hstack([np.sign(each) for each in sides])

    categorical = {int(nodes.feature[node]) for node in nodes.category_sets}
    roots = np.cumsum(nodes.sizes) - nodes.sizes
    offsets = np.repeat(roots, nodes.sizes)
    is_split = nodes.left >= 0
    is_numeric = is_split.copy()
    is_numeric[list(nodes.category_sets)] = False
    inputs = _SplitInputs(nodes, is_numeric, len(features.wires), prepare)
    # Real values are kept finite, so that the infinities of missing ones lie beyond any threshold.
    threshold = np.where(is_numeric, np.clip(nodes.threshold, -_LARGEST, _LARGEST), 0.5)
    trees = Trees(
        inputs=ColumnInputs(
            features, inputs.sources, inputs.derive, accepts, Course(piece), categorical
        ),
        roots=roots,
        split_input=inputs.of_node,
        threshold=threshold,
        left=np.where(is_split, nodes.left + offsets, -1),
        right=np.where(is_split, nodes.right + offsets, -1),
        values=np.where(is_split[:, None], 0.0, nodes.values),
        base=np.asarray(base, dtype=float),
    )
    has_orphans = len(is_split) != 2 * is_split.sum() + len(roots)
    return _without_orphans(trees) if has_orphans else trees


class _SplitInputs:
    """An input for each way in which the splits read a feature."""

    def __init__(
        self,
        nodes: Nodes,
        is_numeric: np.ndarray,
        width: int,
        prepare: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.prepare = prepare
        variants = nodes.missing_left * _MISSING_LEFT + nodes.zero_is_missing * _ZERO_IS_MISSING
        node_keys = (nodes.feature.astype(int) * _VARIANTS + variants)[is_numeric]
        is_used = np.zeros((width, _VARIANTS), dtype=bool)
        is_used.flat[node_keys] = True
        # A feature that no split reads can still make the model fail, so it keeps an input.
        is_used[~is_used.any(axis=1), 0] = True
        keys = np.flatnonzero(is_used)
        self.of_node = np.full(len(is_numeric), -1)
        self.of_node[is_numeric] = (np.cumsum(is_used) - 1)[node_keys]

        sets: dict[tuple[int, tuple[int, ...], bool], int] = {}
        for node, codes in nodes.category_sets.items():
            key = (int(nodes.feature[node]), codes, bool(nodes.missing_left[node]))
            self.of_node[node] = sets.setdefault(key, len(keys) + len(sets))
        self.sources = np.array([*(keys // _VARIANTS), *(key[0] for key in sets)], dtype=int)
        self.if_missing = np.concatenate(
            [np.where(keys & _MISSING_LEFT, -np.inf, np.inf), [float(not key[2]) for key in sets]]
        )
        self.zero_is_missing = np.append(keys & _ZERO_IS_MISSING > 0, np.zeros(len(sets), bool))
        self.first_set, self.sets_go_left = len(keys), nodes.sets_go_left
        # Each member of each set, as one number that tells both the code and the input.
        self.members = np.sort(
            [code * len(self.sources) + index for key, index in sets.items() for code in key[1]]
        )

    def derive(self, values: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        values = self.prepare(values)
        missing = np.isnan(values) | ((values == 0) & self.zero_is_missing[inputs])
        values = np.minimum(np.maximum(values, -_LARGEST), _LARGEST)
        if inputs[-1] >= self.first_set:
            is_set = inputs >= self.first_set
            pairs = np.trunc(values[:, is_set]) * len(self.sources) + inputs[is_set]
            values[:, is_set] = np.isin(pairs, self.members) != self.sets_go_left
        return np.where(missing, self.if_missing[inputs], values)


def _without_orphans(trees: Trees) -> Trees:
    """Pruning leaves nodes behind that no path reaches."""
    is_reached = np.zeros(len(trees.left), dtype=bool)
    level = trees.roots
    while len(level):
        is_reached[level] = True
        splits = level[trees.left[level] >= 0]
        level = np.concatenate([trees.left[splits], trees.right[splits]])
    renumbered = np.append(np.cumsum(is_reached) - 1, -1)
    return replace(
        trees,
        roots=renumbered[trees.roots],
        split_input=trees.split_input[is_reached],
        threshold=trees.threshold[is_reached],
        left=renumbered[trees.left[is_reached]],
        right=renumbered[trees.right[is_reached]],
        values=trees.values[is_reached],
    )


def summing_error(trees: Trees, roundoff: float = ROUNDOFF_64) -> Rounding:
    """A bound on the error of scaling leaves and adding them up.

    Each addition errs by at most `roundoff` times its result. In 64 bits that is negligible, so
    the bound allows any order, as threads may. In 32 bits it assumes the order of the trees.
    """
    if not len(trees.roots):
        return Rounding(np.zeros(len(trees.base)))
    highs = np.maximum.reduceat(trees.values, trees.roots)
    lows = -np.minimum.reduceat(trees.values, trees.roots)
    largest = np.maximum(highs, lows)
    if roundoff == ROUNDOFF_64:
        partial_sums = largest.sum(axis=0)
    else:
        partial_sums = np.maximum(np.cumsum(highs, axis=0), np.cumsum(lows, axis=0))
    additions = ((partial_sums + np.abs(trees.base)) * (largest > 0)).sum(axis=0)
    products = 2 * largest.sum(axis=0) + np.abs(trees.base)
    growth = 1 + 2 * len(trees.roots) * roundoff
    return Rounding((additions + products) * roundoff * growth)
