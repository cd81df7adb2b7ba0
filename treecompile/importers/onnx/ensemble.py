"""An ONNX ensemble becomes a model here. Where the standard is vague, we follow onnxruntime."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...model import Head, Label, Link, Model, Source, assemble
from ...support.arrays import Floats, Ints
from ...support.errors import ModelError, UnsupportedError
from ...support.limits import MAX_LEAF_NUMBERS, MAX_SCORES, check_limit
from ..documents import Document, floats
from ..folding.rewriting import fold
from ..folding.transforms import SINGLE
from ..outputs import with_notes
from .graph import REMEDY, attributes_of, classes_of, find_ensemble
from .inputs import read_inputs
from .nodes import EnsembleNodes, draft_trees, read_new_layout, read_old_layout
from .outputs import read_outputs

_NEWEST_OPSET = 5
_DENOMINATOR = 2520  # every number from 1 to 10 divides it
# These are in onnxruntime's order. The standard has SOFTMAX before LOGISTIC.
_TRANSFORMS = ("NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO", "PROBIT")
_SUMS = ("AVERAGE", "SUM")
_AGGREGATES = (*_SUMS, "MIN", "MAX")
_LINKS = {"NONE": Link.IDENTITY, "SOFTMAX": Link.SOFTMAX, "LOGISTIC": Link.SIGMOID}
_SWAPPED = (
    "applied the {} transform, as onnxruntime does: the ONNX standard numbers "
    "sigmoid and softmax the other way round"
)
_SECOND_WINS = (
    "a tied vote goes to the second class, as in onnxruntime on one thread: with more threads it "
    "rounds otherwise, and scikit-learn picks the first class"
)

_Scoring = tuple[EnsembleNodes, Floats, Link, float]
"""The votes, the base, the link and the cutoff."""


def import_graph(proto: Any) -> Model:
    version = _checked_version(proto)
    ensemble = find_ensemble(proto.graph)
    attributes = attributes_of(ensemble)
    is_new = ensemble.op_type == "TreeEnsemble"
    classes = classes_of(ensemble)
    prefix = "class" if classes else "target"
    nodes = read_new_layout(attributes) if is_new else read_old_layout(attributes, prefix)
    inputs = read_inputs(proto.graph, ensemble, int(nodes.feature.max()) + 1, version)
    nodes, base, link, cutoff = _read_scoring(attributes, nodes, classes)
    formula, label = read_outputs(proto.graph, ensemble, link is Link.IDENTITY and not classes)
    head = Head(formula.link if link is Link.IDENTITY else link, cutoff)
    if label is not None and label.cutoff is not None:
        classes, head = (False, True), Head(formula.link, formula.score_at(label.cutoff))
    values, offsets = _leaf_values(nodes, len(base))
    names = [inputs.names[each.column] for each in inputs.outputs]
    draft, features = fold(*draft_trees(nodes, names, values * formula.factor), inputs)
    aggregate = _setting(attributes.get("aggregate_function", 1), _AGGREGATES, _SUMS, "aggregate")
    divisor = len(nodes.roots) if aggregate == "AVERAGE" else 1
    model = Model(
        features,
        assemble([replace(draft, offsets=offsets)]),
        tuple(((base * formula.factor + formula.shift) * divisor).tolist()),
        classes=classes,
        head=head,
        divisor=divisor,
        source=Source(
            "ONNX",
            float32_sums=not (is_new and inputs.outputs[0].dtype == np.float64),
            notes=(_SWAPPED.format(link),) if is_new and link is not Link.IDENTITY else (),
        ),
    )
    return _with_whole_votes(model) if inputs.outputs[0].dtype == SINGLE else model


def _with_whole_votes(model: Model) -> Model:
    """Restore a forest's votes, which the file has divided by the number of trees.

    That division was rounded to float32, which would break every tie in a sum of doubles. So whole
    votes and simple fractions are restored, and a tie gets the label that onnxruntime gives it.
    """
    forest, count = model.forest, model.forest.n_trees
    vote = np.float32(forest.leaf_values.max())
    is_shares = model.classes and model.head == Head(cutoff=0.5 if model.is_binary else 0.0)
    if not is_shares or any(model.base) or model.divisor != 1 or abs(vote * count - 1) > 1e-6:
        return model
    votes = forest.leaf_values / float(vote)
    fractions = np.rint(votes * _DENOMINATOR) / _DENOMINATOR
    votes = np.where(np.isclose(votes, fractions, rtol=2**-22, atol=0), fractions, votes)
    model = replace(model, forest=replace(forest, leaf_values=votes), divisor=count)
    tie = np.cumsum([*[vote] * (count // 2), vote / 2 * (count % 2)], dtype=np.float32)[-1]
    if not (model.is_binary and tie > 0.5):
        return model
    return with_notes(replace(model, head=replace(model.head, second_wins_tie=True)), _SECOND_WINS)


def _read_scoring(
    attributes: Document, nodes: EnsembleNodes, classes: tuple[Label, ...]
) -> _Scoring:
    n_scores = len(classes) or int(attributes["n_targets"])
    check_limit(n_scores, MAX_SCORES, "classes or outputs")
    if n_scores < 1 or ((nodes.vote_target < 0) | (nodes.vote_target >= n_scores)).any():
        raise ModelError("a leaf adds to an output that the model does not have")
    base = floats([attributes], "base_values") if "base_values" in attributes else np.empty(0)
    link = _LINKS[_setting(attributes.get("post_transform", 0), _TRANSFORMS, _LINKS, "transform")]
    if len(classes) == 2:
        return _two_classes(nodes, base, link, classes)
    if len(base) not in (0, n_scores):
        raise ModelError("'base_values' does not have one number for each output")
    if classes and not len(base):
        _refuse_unscored_classes(nodes, n_scores)
    base = base if len(base) else np.zeros(n_scores)
    return nodes, base, link if n_scores > 1 else Link.IDENTITY, 0.0  # one output has no link


def _checked_version(proto: Any) -> int:
    versions = [each.version for each in proto.opset_import if each.domain == "ai.onnx.ml"]
    if not versions and any(node.domain == "ai.onnx.ml" for node in proto.graph.node):
        raise ModelError("the ONNX model is cut short: it lacks the version of ai.onnx.ml")
    if versions and max(versions) > _NEWEST_OPSET:
        raise ModelError(
            f"the model uses version {max(versions)} of ai.onnx.ml, and this treecompile reads up "
            f"to {_NEWEST_OPSET}: upgrade treecompile"
        )
    return int(max(versions, default=1))


def _setting(value: bytes | int, names: Sequence[str], known: Collection[str], what: str) -> str:
    """Return a setting's name, or refuse it. The new layout gives its position in `names`."""
    name = value.decode()[:60] if isinstance(value, bytes) else dict(enumerate(names)).get(value)
    if name is None or name not in known:
        raise UnsupportedError(f"the ONNX {what} {name or value!r} is not supported: {REMEDY}")
    return name


def _two_classes(
    nodes: EnsembleNodes, base: Floats, link: Link, classes: tuple[Label, ...]
) -> _Scoring:
    """Accept only the layouts in which onnxruntime's labels agree with its scores."""
    weights, targets = nodes.vote_weight, nodes.vote_target
    is_probability = bool((weights >= 0).all())
    if not targets.any() and len(base) <= 1:
        base = np.array([base.sum()])
        if link is Link.SIGMOID or is_probability:
            link = Link.SIGMOID if link is Link.SIGMOID else Link.IDENTITY
            return nodes, base, link, 0.5 if is_probability else 0.0
        both = replace(
            nodes,
            vote_node=np.tile(nodes.vote_node, 2),
            vote_target=np.repeat([0, 1], len(weights)),
            vote_weight=np.concatenate([-weights, weights]),
        )
        return both, np.concatenate([-base, base]), Link.IDENTITY, 0.0
    if targets.all() and not len(base) and link is Link.SOFTMAX:
        single = replace(nodes, vote_target=np.zeros_like(targets))
        return single, np.zeros(1), Link.SIGMOID, 0.5 if is_probability else 0.0
    is_mirrored = not np.bincount(nodes.vote_node, weights).any() and targets.any()
    if is_mirrored and not len(base) and (classes == (0, 1) or isinstance(classes[0], str)):
        return nodes, np.zeros(2), link, 0.0
    raise UnsupportedError(
        "the classifier scores its two classes apart, and onnxruntime's labels then contradict "
        f"its probabilities: {REMEDY}"
    )


def _refuse_unscored_classes(nodes: EnsembleNodes, n_scores: int) -> None:
    """In onnxruntime, a class without a vote cannot win, even if its 0 is the highest score."""
    is_leaf = nodes.if_true < 0
    pairs = np.unique(nodes.vote_node * n_scores + nodes.vote_target)
    by_tree = nodes.tree[pairs // n_scores] * n_scores + pairs % n_scores
    keys, votes = np.unique(by_tree, return_counts=True)
    always = keys[votes >= np.bincount(nodes.tree[is_leaf])[keys // n_scores]] % n_scores
    if len(np.unique(always)) < n_scores and (nodes.vote_weight < 0).any():
        raise UnsupportedError(
            f"the classifier has negative weights, and leaves some classes unscored: {REMEDY}"
        )


def _leaf_values(nodes: EnsembleNodes, n_scores: int) -> tuple[Floats, Ints]:
    """Return each node's vector and each tree's offset. A tree for one score needs no vector."""
    tree, target = nodes.tree[nodes.vote_node], nodes.vote_target
    offsets = np.zeros(len(nodes.roots) + 1, dtype=np.int64)  # the last is for unreached leaves
    offsets[tree] = target
    width = 1 if (offsets[tree] == target).all() else n_scores
    if width > 1:
        offsets[:] = 0
    check_limit(int((nodes.if_true < 0).sum()) * width, MAX_LEAF_NUMBERS, "leaf values")
    positions = nodes.vote_node * width + target - offsets[tree]
    values = np.bincount(positions, nodes.vote_weight, len(nodes.mode) * width)
    return values.astype(np.float64, copy=False).reshape(-1, width), offsets[:-1]
