"""ONNX models, given the interface of scikit-learn's estimators. They are black boxes."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ifonly.models.families.reading import Reading, refusing

_FATAL_ONLY = 4


class OnnxModel:
    """Its inputs are one matrix, or one for each column. Its first output is the prediction."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        width = inputs[0].shape[-1] if len(inputs[0].shape) > 1 else 1
        self._takes_matrix = len(inputs) == 1 and width != 1
        if not self._takes_matrix:
            self.feature_names_in_ = [each.name for each in inputs]
        elif isinstance(width, int):
            self.n_features_in_ = width
        if len(outputs) > 1 and (labels := _labels(content)):
            self.classes_ = np.array(labels)
        elif outputs[0].type in ("tensor(float)", "tensor(double)"):
            self._estimator_type = "regressor"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY  # errors are raised as well as logged
        return onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])

    def predict(self, records: Any) -> np.ndarray:
        return np.asarray(self._output(0, records))

    def predict_proba(self, records: Any) -> np.ndarray:
        scores = self._output(1, records)
        if isinstance(scores, list):
            return np.array([[row[label] for label in self.classes_.tolist()] for row in scores])
        return scores

    def _output(self, position: int, records: Any) -> Any:
        feeds = {}
        for each in self._session.get_inputs():
            cells = np.asarray(records if self._takes_matrix else records[each.name])
            if not self._takes_matrix and len(each.shape) > 1:
                cells = cells[:, None]
            feeds[each.name] = _as_type(cells, each.type.removeprefix("tensor(").rstrip(")"))
        return self._session.run([self._session.get_outputs()[position].name], feeds)[0]


def _as_type(cells: np.ndarray, kind: str) -> np.ndarray:
    if kind == "string":
        return np.where(pd.isna(cells), "", cells.astype(str)).astype(object)
    return cells.astype(np.float32 if kind == "float" else kind)


def _labels(content: bytes) -> list:
    """The labels that the graph's classifier, or the map of its probabilities, lists."""
    import onnx

    graph = onnx.load_from_string(content).graph
    for node in reversed(graph.node):
        for attribute in node.attribute:
            if attribute.name.startswith("classlabels_"):
                return [label.decode() for label in attribute.strings] or list(attribute.ints)
    return []


def read_onnx(model: OnnxModel) -> Reading:
    return Reading("ONNX model", refusing("an ONNX graph can only be run"), model.content)
