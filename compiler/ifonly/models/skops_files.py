"""What a skops file may hold without being trusted, beyond what skops itself allows."""

from typing import Any

import numpy as np

# These only hold data: building one runs nothing that the file names.
PLAIN_TYPES = frozenset(
    {
        "numpy.dtype",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
        # skops distrusts these two because native code follows their indices: see `check_trees`.
        "sklearn.tree._tree.Tree",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    }
)


def check_trees(model: Any) -> None:
    """Raise ValueError if a tree anywhere in the model points outside itself or its record."""
    waiting, seen = [(model, 0)], set()
    while waiting:
        thing, width = waiting.pop()
        if (id(thing), width) in seen:
            continue
        seen.add((id(thing), width))
        if type(thing).__name__ == "Tree":
            nodes = thing.__getstate__()["nodes"]
            children = nodes["left_child"], nodes["right_child"]
            _check(children[0] != -1, children, nodes["feature"], width)
        elif type(thing).__name__ == "TreePredictor":
            nodes = thing.nodes
            is_split = nodes["is_leaf"] == 0
            _check(is_split, (nodes["left"], nodes["right"]), nodes["feature_idx"], width)
            sets = nodes["bitset_idx"][is_split & (nodes["is_categorical"] != 0)]
            if (sets >= len(thing.raw_left_cat_bitsets)).any():
                raise ValueError("a tree in it is damaged")
        else:
            attributes = getattr(thing, "__dict__", {})
            if attributes:
                width = _width_within(attributes, width)
            waiting += [(part, width) for part in _parts_of(thing)]


def _width_within(attributes: dict[str, Any], outer: int) -> int:
    """How many features the trees inside an object are given; 0 if it gives them none itself."""
    own = attributes.get("n_features_in_", 0)
    if "tree_" in attributes:
        # An ensemble passes its own records on, without asking what its trees expect.
        return min(own, outer) if outer else own
    return own if "_predictors" in attributes or "n_estimators" in attributes else 0


def _parts_of(thing: Any) -> list[Any]:
    if isinstance(thing, np.ndarray):
        return thing.ravel().tolist() if thing.dtype == object else []
    if isinstance(thing, list | tuple):
        return list(thing)
    members = thing if isinstance(thing, dict) else getattr(thing, "__dict__", {})
    return [] if isinstance(thing, type) else list(members.values())


def _check(is_split: np.ndarray, children: tuple, features: np.ndarray, width: int) -> None:
    place = np.arange(len(is_split))
    is_sound = (features >= 0) & (features < width)
    for child in children:
        is_sound &= (place < child) & (child < len(place))
    if not len(place) or (is_split & ~is_sound).any():
        raise ValueError("a tree in it is damaged")
