"""The IR that every producer ends in, and every consumer starts from."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats, Ints
from ..support.doubles import to_float32
from ..support.errors import OptionError
from ..support.files import PathLike, write_file
from ..support.options import PROBABILITY, checked, named
from ..support.wording import counted
from .columns import Column
from .computation import Computation, compute_head
from .evaluate import add_leaves
from .features import Feature, Formula
from .forest import NONE, Forest
from .head import Head
from .inputs import Data, RowReader
from .intervals import Interval
from .json_writer import to_json
from .labels import Label, find_class
from .lookups import LookupTable
from .validation import check_model


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


@dataclass(frozen=True)
class Source:
    """Where a model came from. No prediction depends on it."""

    name: str = "treecompile"
    """A name for people to read, such as "XGBoost 3.2.0" or "treecompile CART"."""
    float32_sums: bool = False
    """The source adds leaves in float32, so its scores agree with ours only that far."""
    notes: tuple[str, ...] = ()
    """Choices that the producer made and the user should hear of."""
    threshold_changed: bool = False
    """The user has set the threshold, so the source's own labels may differ."""
    weighted: bool = False
    """The training rows or classes had weights, so the outputs are not the table's own rates."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Trees over named columns: cells -> columns -> features -> trees -> scores -> outputs.

    A row's *scores* are `base`, plus one leaf of each tree added in tree order, over `divisor`.
    The head turns the scores into *outputs*: predicted values, or a probability for each class.
    """

    features: tuple[Feature, ...]
    """One feature for each column, in the columns' order, and then any derived features."""
    forest: Forest
    base: tuple[float, ...]
    """The starting value of each score. If two classes share one score, it is the second's."""
    classes: tuple[Label, ...] = ()
    """The class labels. A regression has none."""
    head: Head = field(default_factory=Head)
    divisor: float = 1
    """The number of trees or their total weight where they are averaged, and otherwise 1."""
    targets: tuple[str, ...] = ()
    """The names of the predicted columns, if known: the label, or one for each output."""
    source: Source = field(default_factory=Source)
    positive_class: int | None = None
    """The index of the class to find, if one was chosen. Metrics and new thresholds refer to it."""

    def __post_init__(self) -> None:
        check_model(self)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(each.source for each in self.features if isinstance(each.source, Column))

    @cached_property
    def lookup_tables(self) -> list[LookupTable]:
        """The distinct tables that the derived features read."""
        formulas = (each.source for each in self.features if isinstance(each.source, Formula))
        return list(dict.fromkeys(table for each in formulas for table, _, _ in each.lookups))

    @cached_property
    def used_columns(self) -> list[int]:
        """The columns that some split depends on, in ascending order."""
        used: set[int] = set()
        for index in self.forest.used_features:
            source = self.features[index].source
            used |= source.columns if isinstance(source, Formula) else {index}
        return sorted(used)

    @cached_property
    def needed_features(self) -> list[int]:
        """The features that some split tests, and the columns that they read, in order."""
        return sorted({*self.used_columns, *self.forest.used_features})

    @cached_property
    def reader(self) -> RowReader:
        """The reader that encodes the caller's rows. It needs only the used columns."""
        return RowReader(self.columns, self.used_columns)

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def tests_float32(self) -> bool:
        """Whether the source rounds every number to float32 before a threshold or span tests it.

        A number that only has to equal a category needs no rounding if that category is a float32.
        """
        forest = self.forest
        compared = set(forest.feature[(forest.category_set == NONE) & ~forest.is_leaf].tolist())
        for index in forest.used_features:
            feature = self.features[index]
            has_edges = index in compared or feature.spans or feature.missing_spans
            is_rounded = (to_float32(feature.category_values) != feature.category_values).any()
            if (has_edges or is_rounded) and not feature.column.float32:
                return False
        return True

    @property
    def task(self) -> Task:
        return Task.CLASSIFICATION if self.classes else Task.REGRESSION

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def n_scores(self) -> int:
        return len(self.base)

    @property
    def n_outputs(self) -> int:
        return len(self.classes) or self.head.n_values(self.n_scores)

    @property
    def is_binary(self) -> bool:
        """Whether two classes share one score, so that the outputs are 1 - p and p."""
        return len(self.classes) == 2 and self.n_scores == 1

    @property
    def output_names(self) -> list[str]:
        """The column for each output. A classifier's label goes in `prediction`, before them."""
        if self.classes:
            return [f"probability_{label}" for label in self.classes]
        if self.n_outputs == 1:
            return ["prediction"]
        return [f"prediction_{name}" for name in self.targets or range(self.n_outputs)]

    @property
    def score_names(self) -> list[str]:
        """The name of each score, from its member, class or target. A single score has ""."""
        outputs = self.classes or self.targets or range(self.n_outputs)
        return self.head.score_names(self.n_scores, list(map(str, outputs)))

    @property
    def score_columns(self) -> list[str]:
        """The column for each score, where scores are asked for."""
        return [f"score_{name}" if name else "score" for name in self.score_names]

    @property
    def positive_index(self) -> int:
        """The index of the positive class, which the cut-off of a two-class model refers to."""
        return self.head.threshold_class if self.positive_class is None else self.positive_class

    def with_positive(self, label: Label | None) -> "Model":
        """Return this model with that positive class. No prediction changes."""
        if label is None:
            return self
        return replace(self, positive_class=find_class(self.classes, label, "positive"))

    def with_threshold(self, threshold: float | None) -> "Model":
        """Return a model that predicts the positive class where its probability is at least this.

        If the model has no positive class, that is the second. With None, nothing changes.
        """
        if threshold is None:
            return self
        threshold = checked("threshold", PROBABILITY, threshold)
        if len(self.classes) != 2:
            has = counted(len(self.classes), "class", "classes") if self.classes else "none"
            raise OptionError(
                f"{named('threshold')} is for a model of two classes, and this one has {has}",
                "threshold",
            )
        plain = self.head.without_decision()
        head = replace(plain, threshold=threshold, threshold_class=self.positive_index)
        return replace(self, head=head, source=replace(self.source, threshold_changed=True))

    def scores(self, encoded: Floats) -> Floats:
        """Score encoded rows with the reference evaluator, which runs no generated code."""
        return add_leaves(self.forest, self.features, encoded, self.base) / self.divisor

    def leaf_scores(self) -> Floats:
        """Return each leaf's scores as if its tree were the only tree of the model."""
        forest = self.forest
        columns = forest.offsets[forest.tree_of[forest.is_leaf], None] + np.arange(forest.width)
        scores = np.tile(np.array(self.base, dtype=np.float64), (forest.n_leaves, 1))
        scores[np.arange(forest.n_leaves)[:, None], columns] += forest.leaf_values
        return scores / self.divisor

    def largest_sums(self) -> Floats:
        """For each score, bound the size of the base plus a leaf from any of the trees."""
        forest = self.forest
        largest = np.maximum.reduceat(np.abs(forest.leaf_values), forest.first_leaves)
        with np.errstate(over="ignore"):
            return forest.add_by_tree(np.abs(self.base), largest)

    @cached_property
    def computation(self) -> Computation:
        """The head, as steps."""
        forest, ends = self.forest, []
        for extreme in np.minimum, np.maximum:
            leaves = extreme.reduceat(forest.leaf_values, forest.first_leaves)
            with np.errstate(over="ignore"):
                ends.append(forest.add_by_tree(self.base, leaves)[None] / self.divisor)
        return compute_head(self.head, len(self.classes), Interval(*ends))

    def outputs(self, scores: Floats) -> Floats:
        return self.computation.outputs(scores)

    def class_indices(self, scores: Floats) -> Ints:
        return self.computation.class_indices(scores)

    def labels(self, class_indices: Ints) -> NDArray[Any]:
        is_named = isinstance(self.classes[0], str)
        return np.array(self.classes, dtype=object if is_named else None)[class_indices]

    def predict(self, data: Data) -> NDArray[Any]:
        """Return a label or a value for each row, or a row of values for several outputs."""
        scores = self._scores_of(data)
        if self.classes:
            return self.labels(self.class_indices(scores))
        return self.outputs(scores)[:, 0] if self.n_outputs == 1 else self.outputs(scores)

    def predict_proba(self, data: Data) -> Floats:
        """For each row, return the probability of each of `classes`."""
        if not self.classes:
            raise OptionError("a regression model has no probabilities: call predict")
        return self.outputs(self._scores_of(data))

    def predict_score(self, data: Data) -> Floats:
        """Return each row's score before the head, or a row of them if there are several."""
        scores = self._scores_of(data)
        return scores[:, 0] if self.n_scores == 1 else scores

    def _scores_of(self, data: Data) -> Floats:
        """Score rows through `runtime`, which switches to compiled code when that saves time."""
        scorer = import_module("..runtime.scorer", __package__)
        scores: Floats = scorer.fast_scores(self, self.reader.read(data))
        return scores

    def save(self, path: PathLike) -> None:
        """Write the model as model.json."""
        write_file(path, to_json(self))

    def _repr_svg_(self) -> str:
        """Draw the picture that a notebook shows. `explanation` is loaded only then."""
        return str(import_module("..explanation", __package__).notebook_svg(self))

    def __repr__(self) -> str:
        forest = self.forest
        kind = f"classifier of {counted(len(self.classes), 'class', 'classes')}"
        return (
            f"<Model: {kind if self.classes else 'regressor'} on "
            f"{counted(len(self.features), 'feature')}; {counted(forest.n_trees, 'tree')}, "
            f"{counted(forest.n_leaves, 'leaf', 'leaves')}, depth {forest.depths.max()}; "
            f"from {self.source.name}>"
        )


def require_model(model: object) -> None:
    """Refuse anything but a Model. Users easily pass a path or a fitted estimator instead."""
    if not isinstance(model, Model):
        raise OptionError(
            f"expected a treecompile Model, not {type(model).__name__}: "
            "get one from tc.load, tc.convert or tc.train"
        )
