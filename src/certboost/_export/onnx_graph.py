"""A model as an ONNX graph that computes in float64 throughout."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from certboost._base.arrays import Floats, Ints
from certboost._base.version import __version__
from certboost._certificate.certificate import Certificate
from certboost._export.cell_forms import missing_values, number_forms
from certboost._model import Model
from certboost._model.ensemble import Ensemble
from certboost._schema import Feature, Schema

_ML = "ai.onnx.ml"
_OUTPUTS = ("prediction", "probabilities", "scores", "answered")
_DOUBLE = TensorProto.DOUBLE


class _Graph:
    """Nodes in the order of their use. Values get names that no input has."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []
        self._taken = {"", *_OUTPUTS}

    def _free(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def input(self, name: str, dtype: int, width: int) -> str:
        self.inputs.append(helper.make_tensor_value_info(self._free(name), dtype, ["n", width]))
        return str(self.inputs[-1].name)

    def output(self, name: str, value: str, dtype: int, *shape: int) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, dtype, ["n", *shape]))

    def add(self, operator: str, *operands: Any, n_results: int = 1, **attributes: Any) -> str:
        """The name of the node's first result. An operand that is not a name is a constant."""
        names = [
            x if isinstance(x, str) else self.add("Constant", value=_tensor(x)) for x in operands
        ]
        results = [self._free(f"{operator}{len(self.nodes)}") for _ in range(n_results)]
        self.nodes.append(helper.make_node(operator, names, results, **attributes))
        return results[0]


def _tensor(values: Any, dtype: Any = None) -> TensorProto:
    return numpy_helper.from_array(np.asarray(values, dtype))


def to_onnx(model: Model, certificate: Certificate | None, header: str) -> bytes:
    graph = _Graph()
    columns, places = _columns(graph, model)
    scores = graph.add("TreeEnsemble", columns, domain=_ML, **_trees(model.ensemble, places))
    _decide(graph, scores, model, certificate)
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "certboost", graph.inputs, graph.outputs),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(_ML, 5)],
        ir_version=10,
        producer_name="certboost",
        producer_version=__version__,
        doc_string=header,
    )
    helper.set_model_props(proto, {"model_hash": model.digest})
    return bytes(proto.SerializeToString())


def takes_a_matrix(schema: Schema) -> bool:
    return all(feature.kind == "number" for feature in schema.features)


def holds_words(feature: Feature) -> bool:
    """Codes with more digits than float64 can hold are words too."""
    return any(isinstance(level, str) or float(level) != level for level in feature.levels)


def _columns(graph: _Graph, model: Model) -> tuple[str, Ints]:
    """The matrix that the trees read, and the column of it that each node tests."""
    schema, ensemble = model.schema, model.ensemble
    if takes_a_matrix(schema):
        matrix = graph.input("X", _DOUBLE, len(schema.features))
        return _blank_missing(graph, matrix, schema, "number"), ensemble.feature
    inputs = [
        graph.input(feature.name, TensorProto.STRING if holds_words(feature) else _DOUBLE, 1)
        for feature in schema.features
    ]
    blocks, places, width = [], np.zeros(len(ensemble.feature), np.int64), 0
    # A model without splits still needs a column, to learn the number of rows from.
    for j in ensemble.used_features.tolist() or [0]:
        feature, nodes = schema.features[j], np.flatnonzero(ensemble.feature == j)
        if feature.kind == "category":
            sides, which = _sides(ensemble, nodes, len(feature.levels))
            found = graph.add("Gather", sides, _level_places(graph, inputs[j], feature, schema))
            blocks.append(graph.add("Cast", found, to=_DOUBLE))
            places[nodes], width = width + which, width + sides.shape[1]
        else:
            blocks.append(_blank_missing(graph, inputs[j], schema, feature.kind))
            places[nodes], width = width, width + 1
    return graph.add("Concat", *blocks, axis=1), places


def _blank_missing(graph: _Graph, values: str, schema: Schema, kind: str) -> str:
    for code in missing_values(schema, kind):
        values = graph.add("Where", graph.add("Equal", values, code), np.nan, values)
    return values


def _sides(ensemble: Ensemble, nodes: Ints, n_levels: int) -> tuple[Ints, Ints]:
    """For each distinct split a column with 0 where a level goes left, and each node's column.

    The last row is for all other values. With the operator's own test for membership, onnxruntime
    would copy a subtree for every level, at every depth.
    """
    sides = np.ones((max(len(nodes), 1), n_levels + 1), np.uint8)
    for at, node in enumerate(nodes):
        sides[at, ensemble.levels_of(node)] = 0
    distinct, which = np.unique(sides, axis=0, return_inverse=True)
    return distinct.T, which.reshape(-1)[: len(nodes)]


def _level_places(graph: _Graph, values: str, feature: Feature, schema: Schema) -> str:
    places: dict[Any, int]
    if holds_words(feature):
        places = {str(level): place for place, level in enumerate(feature.levels)}
        keys: dict[str, Any] = {"keys_strings": list(places)}
    else:
        places = number_forms(schema, feature)
        keys = {"keys_tensor": _tensor(list(places), np.float64)}
    return graph.add(
        "LabelEncoder",
        graph.add("Squeeze", values, [1]),
        domain=_ML,
        values_tensor=_tensor(list(places.values()), np.int64),
        default_tensor=_tensor([len(feature.levels)], np.int64),
        **keys,
    )


def _trees(ensemble: Ensemble, places: Ints) -> dict[str, Any]:
    """The attributes of a TreeEnsemble, which numbers its splits and its leaves apart."""
    is_leaf, roots = ensemble.feature < 0, ensemble.tree_start[:-1]
    splits = np.flatnonzero(~is_leaf)
    number = np.where(is_leaf, np.cumsum(is_leaf), np.cumsum(~is_leaf)) - 1
    # A tree must start with a split, so each output's constant becomes a split with equal leaves.
    lone, outputs = roots[is_leaf[roots]], np.arange(ensemble.n_outputs)
    constants: Floats = np.zeros(len(outputs))
    np.add.at(constants, ensemble.output[lone], ensemble.points[lone])
    new_leaves = is_leaf.sum() + 2 * outputs
    zeros = np.zeros_like(outputs)
    lists: dict[str, Any] = {}
    for side, key in enumerate(["true", "false"]):
        children = ensemble.left[splits] + side
        lists[f"nodes_{key}nodeids"] = number[children], new_leaves + side
        lists[f"nodes_{key}leafs"] = is_leaf[children], zeros + 1
    lists["tree_roots"] = number[roots[~is_leaf[roots]]], len(splits) + outputs
    lists["nodes_featureids"] = places[splits], zeros
    lists["nodes_missing_value_tracks_true"] = ensemble.missing_left[splits], zeros
    lists["leaf_targetids"] = ensemble.output[is_leaf], outputs.repeat(2)
    thresholds = np.where(np.diff(ensemble.level_start) > 0, 0.5, ensemble.threshold)[splits]
    return {key: np.concatenate(parts).tolist() for key, parts in lists.items()} | {
        "n_targets": ensemble.n_outputs,
        "nodes_splits": _tensor(np.append(thresholds, zeros)),
        "nodes_modes": _tensor(np.zeros(len(splits) + len(outputs), np.uint8)),  # x <= threshold
        "leaf_weights": _tensor(np.append(ensemble.points[is_leaf], constants.repeat(2))),
    }


def _decide(graph: _Graph, scores: str, model: Model, certificate: Certificate | None) -> None:
    schema = model.schema
    n_classes = len(schema.classes)
    by_class = graph.add("Mul", scores, [0.0, 1.0]) if n_classes == 2 else scores
    labels = np.array(schema.classes)
    labels = labels.astype(object) if labels.dtype.kind == "U" else labels
    if model.threshold is None:
        best = graph.add("ArgMax", by_class, axis=1, keepdims=0)
    else:
        above = graph.add("Greater", graph.add("Squeeze", scores, [1]), model.threshold.boundary)
        best = graph.add("Cast", above, to=TensorProto.INT64)
    graph.output("prediction", graph.add("Gather", labels, best), _tensor(labels).data_type)
    chances = graph.add("Softmax", graph.add("Mul", by_class, 2.0), axis=1)
    graph.output("probabilities", chances, _DOUBLE, n_classes)
    graph.output("scores", scores, _DOUBLE, 1 if n_classes == 2 else n_classes)
    if certificate is not None and certificate.max_answer_error is not None:
        two_best = graph.add("TopK", by_class, [2], axis=1, n_results=2)
        lead = graph.add("Sub", *(graph.add("Gather", two_best, at, axis=1) for at in (0, 1)))
        cutoff = np.inf if certificate.answer_cutoff is None else certificate.answer_cutoff
        graph.output("answered", graph.add("GreaterOrEqual", lead, float(cutoff)), TensorProto.BOOL)
