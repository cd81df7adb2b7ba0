"""This predictor runs a ModelProto, or a saved ONNX file, in onnxruntime."""

from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from ...importers import ImportOptions
from ...importers.onnx.graph import (
    classes_of,
    data_inputs,
    element_type,
    find_ensemble,
    input_width,
    nodes_for,
)
from ...importers.onnx.outputs import read_outputs
from ...importers.sources import SavedModel
from ...model import Model
from ...model.cells import decode_column
from ...support.arrays import Bools, Floats
from .predictor import LibraryAnswers, LibraryPredictor
from .reference import dense


class OnnxPredictor(LibraryPredictor):
    def __init__(self, source: Any, model: Model, options: ImportOptions | None) -> None:
        super().__init__(source, model, options)
        content = source.content if isinstance(source, SavedModel) else source.SerializeToString()
        proto = onnx.load_from_string(content)  # we copy it, because `_session` changes it
        inputs, ensemble = data_inputs(proto.graph), find_ensemble(proto.graph)
        self.ends = np.cumsum([input_width(each) or 1 for each in inputs])[:-1]
        self.dtypes = {each.name: element_type(each.type.tensor_type.elem_type) for each in inputs}
        self.classes = classes_of(ensemble)
        outputs = list(ensemble.output)  # a classifier's outputs are arrays before any ZipMap
        if not self.classes:
            scores, label = read_outputs(proto.graph, ensemble, is_plain_sum=True)
            outputs, self.classes = [(label or scores).name, scores.name], (False, True)
        self.outputs, self.session = outputs, _session(proto, outputs)

    def predict(self, table: Any) -> LibraryAnswers:
        """A graph declares the type of each input, so its callers must cast their data to that."""
        cells = np.asarray(dense(table))
        feed: dict[str, NDArray[Any]] = {}
        answered = np.ones(len(cells), dtype=bool)
        parts = np.split(np.arange(cells.shape[1]), self.ends)
        for (name, dtype), columns in zip(self.dtypes.items(), parts, strict=True):
            if dtype.kind == "O":
                feed[name], is_held = self._texts(cells, columns)
            else:
                numbers = cells[:, columns].astype(np.float64)
                feed[name] = numbers.astype(dtype)
                is_held = (feed[name] == numbers) | (dtype.kind == "f")
            answered &= is_held.all(axis=1)
        if not answered.any():
            return LibraryAnswers(rows=answered)
        feed = {name: part[answered] for name, part in feed.items()}
        labels, scores = self.session.run(self.outputs, feed)
        if not self.model.classes:
            return LibraryAnswers(scores, rows=answered)
        is_flag = self.classes[0] is False
        return LibraryAnswers(scores, labels != 0 if is_flag else labels, self.classes, answered)

    def _texts(self, cells: NDArray[Any], columns: NDArray[Any]) -> tuple[NDArray[Any], Bools]:
        """Return a text tensor, and which cells it can hold. A tensor has no missing value."""
        import pandas as pd

        known = [self.model.columns[index].categories for index in columns]
        is_missing = pd.isna(cells[:, columns])
        blanks = np.array(["nan" if "nan" in each else "" for each in known], dtype=object)
        is_held = ~is_missing | ["nan" in each or "" not in each for each in known]
        return np.where(is_missing, blanks, cells[:, columns].astype(object)), is_held

    def on_rows(self, rows: Floats, like: Any) -> LibraryAnswers:
        return self.predict(np.column_stack(list(map(decode_column, self.model.columns, rows.T))))


def _session(proto: Any, outputs: list[str]) -> Any:
    """Open a session that computes `outputs`, for any number of rows and any category."""
    graph = proto.graph
    inputs, nodes = data_inputs(graph), nodes_for(graph, outputs)
    for each in inputs:
        each.type.tensor_type.ClearField("shape")
    for attribute in (x for node in nodes for x in node.attribute if x.name == "zeros"):
        attribute.i = 1  # otherwise one unseen category fails every row
    names = [onnx.ValueInfoProto(name=name) for name in dict.fromkeys(outputs)]
    graph.CopyFrom(onnx.helper.make_graph(nodes, graph.name, inputs, names, graph.initializer))
    proto.ir_version = max(proto.ir_version, 4)  # before 4, each constant had to be an input
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(proto.SerializeToString(), settings, providers)
