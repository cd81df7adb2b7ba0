"""What a tree predicts at each node, and how much of the training data reached that node."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..analysis.reasons import node_scores
from ..model import Label, Model
from ..support.arrays import Floats, Ints
from ..support.errors import OptionError
from ..support.options import named
from ..support.wording import counted, listing, printable
from .formatting import class_name, number, percent, signed


class NodeSummary(NamedTuple):
    answer: str
    """The class, the value or the amount added, as text. A split without statistics has ""."""
    outputs: list[float]
    """The numbers behind the answer: the probability of each class, or the values."""
    class_index: int | None
    cover: float | None
    """The number of training rows or, if the model does not record that, their weight."""
    cover_unit: str
    support: float | None
    """The node's share of the tree's cover."""
    impurity: float | None
    is_weighted: bool
    observed: float | None
    """If the rows had weights, this is the share of them that really have the predicted class."""

    @property
    def confidence(self) -> float | None:
        return None if self.class_index is None else self.outputs[self.class_index]

    @property
    def weighting(self) -> str:
        """The words that must follow a confidence which is not a plain share of the rows."""
        observed = "" if self.observed is None else f", {percent(self.observed, 1)} observed"
        return f" weighted{observed}" if self.is_weighted else ""

    @property
    def headline(self) -> str:
        if self.confidence is None:
            return self.answer
        return f"{self.answer} ({percent(self.confidence)}{self.weighting})"

    @property
    def size(self) -> str:
        if self.cover is None:
            return ""
        amount = number(round(self.cover, 9), 3)  # the copy of a subtree has next to no cover
        if self.cover_unit == "cover":
            return f"cover {amount}"
        return f"{amount} row" if amount == "1" else f"{amount} rows"


def tree_index(model: Model, tree: int) -> int:
    """Convert a tree's number, which users count from 1, to its index."""
    if tree > model.forest.n_trees:
        trees = counted(model.forest.n_trees, "tree")
        raise OptionError(f"there is no tree {tree}: the model has {trees}", "tree")
    return tree - 1


def each_tree_predicts(model: Model) -> bool:
    """Tell whether each tree makes a whole prediction, as in a forest, or only adds to a score."""
    trees, width = model.forest.n_trees, model.forest.width
    is_forest = model.divisor == trees and width == model.n_scores and model.head.is_plain
    return trees == 1 or is_forest


def prediction_of(model: Model, outputs: list[float], winner: int | None) -> Label | list[float]:
    """Return the winning class, or else the only output, or else all the outputs."""
    if winner is not None:
        return model.classes[winner]
    return outputs[0] if len(outputs) == 1 else outputs


def score_names(model: Model) -> list[str]:
    """Name each score by the member, the class or the target that it belongs to."""
    if model.head.members:
        return list(map(printable, model.score_names))
    if model.classes:
        return [class_name(label) for label in model.classes[-model.n_scores :]]
    unnamed = [f"output {index}" for index in range(model.n_scores)]
    return list(map(printable, model.targets)) or (unnamed if model.n_scores > 1 else ["the score"])


def tree_caption(model: Model, tree: int) -> str:
    """Say which tree of an ensemble this is, and what its numbers mean. A single tree gets ""."""
    forest = model.forest
    if forest.n_trees == 1:
        return ""
    which = f"Tree {tree + 1:,} of {forest.n_trees:,}"
    if each_tree_predicts(model):
        return f"{which}; the model averages them"
    names = listing(score_names(model)[forest.offsets[tree] :][: forest.width], 3)
    owner = "the score of " if model.head.members else "the score of class " * bool(model.classes)
    return f"{which}; its leaves add to {owner}{names}"


def caption_lines(model: Model, tree: int) -> list[str]:
    """Return the tree's caption, if it has one, with the option that shows the next tree."""
    other = named("tree", (tree + 1) % model.forest.n_trees + 1)
    return [f"{caption}. {other} shows another."] if (caption := tree_caption(model, tree)) else []


def summarize_nodes(model: Model, tree: int, nodes: Ints) -> list[NodeSummary]:
    """Summarize some nodes of one tree."""
    forest, stats = model.forest, model.forest.stats
    outputs, winners = _outputs(model, tree, nodes)
    covers, unit = (stats.weight, "cover") if stats.rows is None else (stats.rows, "rows")
    total = 0.0 if covers is None else covers.item(forest.starts[tree])
    format_value = number if each_tree_predicts(model) else signed
    summaries, is_weighted = [], _is_weighted(model)
    for node, values, winner in zip(nodes.tolist(), outputs.tolist(), winners, strict=True):
        if covers is None and not forest.is_leaf.item(node):
            values, winner = [], None
        if winner is None:
            answer = ", ".join(map(format_value, values[:5])) + (", …" if values[5:] else "")
        else:
            answer = class_name(model.classes[winner])
        cover = None if covers is None else covers.item(node)
        support = cover / total if cover is not None and total > 0 else None
        impurity = None if stats.impurity is None else stats.impurity.item(node)
        observed = None if stats.observed is None or winner is None else stats.observed.item(node)
        if observed is not None and winner == 0 and len(values) == 2:
            observed = 1 - observed
        summaries.append(
            NodeSummary(
                answer, values, winner, cover, unit, support, impurity, is_weighted, observed
            )
        )
    return summaries


def _is_weighted(model: Model) -> bool:
    """Tell whether the user weighted the rows. A single tree shows that in its statistics too."""
    stats, is_one_tree = model.forest.stats, model.forest.n_trees == 1 and model.forest.width > 1
    if is_one_tree and stats.rows is not None and stats.weight is not None:
        return model.source.weighted or bool((stats.rows != stats.weight).any())
    return model.source.weighted


def _outputs(model: Model, tree: int, nodes: Ints) -> tuple[Floats, Sequence[int | None]]:
    """Return the outputs at each node, and the index of the class that wins there."""
    forest = model.forest
    values = forest.leaf_values[forest.leaves_before[nodes]]
    if forest.stats.cover is not None and (is_split := ~forest.is_leaf[nodes]).any():
        values[is_split] = node_scores(model)[nodes[is_split]] * model.divisor
    if not each_tree_predicts(model):
        return values / model.divisor, [None] * len(nodes)
    scores = np.tile(np.array(model.base, dtype=np.float64), (len(nodes), 1))
    scores[:, forest.offsets[tree] :][:, : forest.width] += values * forest.n_trees
    scores /= model.divisor
    winners = model.class_indices(scores).tolist() if model.classes else [None] * len(nodes)
    return model.outputs(scores), winners
