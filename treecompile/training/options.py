"""The training options. The command, `train` and the estimators all derive theirs from these."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from ..model import Label, Task
from ..support.errors import OptionError, suggestion
from ..support.options import (
    BYTES,
    CLASS,
    COLUMNS,
    SWITCH,
    OptionSet,
    OptionType,
    named,
    option,
    whole,
)
from .option_types import (
    ALPHA,
    AMOUNT,
    CLASS_WEIGHT,
    CONFIDENCE,
    RATE,
    SHARE,
    THRESHOLD,
    Algorithm,
    Impurity,
    Metric,
    one_of,
)

DEFAULT_CONFIDENCE = 0.25
DEFAULT_TREES = 100
DEFAULT_TRIALS = 20

_BINARY = (Algorithm.CART, Algorithm.FOREST)
_BOOSTED = Algorithm.BOOSTED
_ANY_TASK = (*_BINARY, _BOOSTED)
# Each of these may imply a task. If several imply the same one, a message names the last.
_ABOUT_TASK = ("class_weight", "positive", "threshold", "metric", "criterion", "algorithm", "task")


def _check_tune(value: Any) -> bool | dict[str, tuple[Any, ...]]:
    if isinstance(value, bool):
        return value
    if not isinstance(value, Mapping) or not value:
        raise ValueError("True, False, or a list of values for each option to tune")
    grid, tunable = {}, Options.declared_with("tunable")
    for key, choices in value.items():
        if key not in tunable:
            raise OptionError(f"{key!r} cannot be tuned: {suggestion(str(key), tunable)}", "tune")
        listed = list(choices) if isinstance(choices, Iterable) else []
        if isinstance(choices, str) or not listed or "cv" in listed:
            raise OptionError(f"tuning {key} needs a list of values, not {choices!r}", "tune")
        grid[key] = tuple(Options.checked(**{key: each}).get(key) for each in listed)
    return grid


def _parameter(type: OptionType, help: str, *algorithms: Algorithm, **facts: Any) -> Any:
    """Declare an option that estimators take too. If no algorithm is listed, all of them use it."""
    return option(None, type, help, for_estimators=True, algorithms=algorithms, **facts)


def _size_limit(type: OptionType, help: str, *also: Algorithm) -> Any:
    """Declare a limit for CART, forests and these algorithms. It turns default pruning off."""
    return _parameter(type, help, *_BINARY, *also, tunable=True, limits_size=True)


@dataclass(frozen=True)
class Options(OptionSet):
    """The options of training. Make them with `parse`. None means that one was not given."""

    algorithm: Algorithm = option(
        Algorithm.CART, one_of(Algorithm), "cart, id3, c45, forest or boosted.", for_estimators=True
    )
    task: Task | None = option(
        None, one_of(Task), "classification or regression. [default: by the label]"
    )
    criterion: Impurity | None = _parameter(  # noqa: RUF009
        one_of(Impurity), "gini, entropy or squared_error.", *_BINARY, tunable=True
    )
    features: tuple[str, ...] = option((), COLUMNS, "Learn only from this column. Repeats.")
    drop: tuple[str, ...] = option((), COLUMNS, "Leave this column out. Repeats.")
    categorical: tuple[str, ...] = option(
        (), COLUMNS, "Take this column's values as categories. Repeats.", for_estimators=True
    )
    class_weight: str | Mapping[Label, float] | None = _parameter(
        CLASS_WEIGHT, "A weight for a class (repeats), or 'balanced'."
    )
    positive: Label | None = _parameter(CLASS, "The class to find. [default: the rarer of two]")  # noqa: RUF009
    threshold: float | str | None = _parameter(
        THRESHOLD, "Predict that class from this probability up, or choose the best one."
    )

    max_depth: int | None = _size_limit(
        whole(0), "The most tests on the way to a leaf.", Algorithm.ID3, Algorithm.C45, _BOOSTED
    )
    max_leaf_nodes: int | None = _size_limit(
        whole(1), "The most leaves in a tree, best split first.", _BOOSTED
    )
    min_samples_split: int | None = _size_limit(
        whole(2), "The fewest rows in a node that is split.", Algorithm.ID3
    )
    min_samples_leaf: int | None = _size_limit(
        whole(1), "The fewest rows in a leaf.", Algorithm.C45, _BOOSTED
    )
    min_impurity_decrease: float | None = _size_limit(
        AMOUNT, "The least that a split must lower the tree's impurity.", Algorithm.ID3
    )
    min_impurity: float | None = _size_limit(
        AMOUNT, "An impurity or MSE that is low enough to stop at.", Algorithm.ID3
    )
    ccp_alpha: float | str | None = _parameter(
        ALPHA, "Higher prunes more. [default: cv, if no size is given]", *_BINARY, tunable=True
    )
    confidence: float | None = _parameter(
        CONFIDENCE,
        f"C4.5: lower prunes more. [default: {DEFAULT_CONFIDENCE}]",
        Algorithm.C45,
        tunable=True,
    )

    max_bins: int | None = _parameter(whole(2), "Split numbers only at N quantiles.", *_ANY_TASK)
    categorical_splits: str | None = _parameter(
        one_of(["subset", "one-hot"]), "subset (default) or one-hot.", *_ANY_TASK
    )
    cardinality_penalty: bool = option(
        True,
        SWITCH,
        "Do not discount what many categories gain by chance.",
        for_estimators=True,
        algorithms=_BINARY,
    )
    trees: int | None = _parameter(
        whole(1, 100_000),
        f"How many trees. [default: {DEFAULT_TREES} in a forest, and as many as help if boosted]",
        Algorithm.FOREST,
        _BOOSTED,
    )
    learning_rate: float | None = _parameter(
        RATE,
        "Boosted: how much of each tree is added. [default: by the table]",
        _BOOSTED,
        tunable=True,
    )
    total_leaves: int | None = _parameter(
        whole(1),
        "Find the best boosted model with at most N leaves in all.",
        _BOOSTED,
        is_budget=True,
    )
    max_flash: int | None = _parameter(
        BYTES,
        "Find the best boosted model whose C fits in this much flash.",
        _BOOSTED,
        is_budget=True,
    )
    max_features: int | None = _parameter(
        whole(1), "Forest: features to try at a split.", Algorithm.FOREST, tunable=True
    )
    threads: int | None = _parameter(
        whole(1, 1024), "Forest: cores to use. [default: all]", Algorithm.FOREST
    )

    tune: bool | Mapping[str, tuple[Any, ...]] = option(
        False, OptionType(_check_tune, bool), "Choose the size options by cross-validation."
    )
    search: str | None = option(
        None, one_of(["grid", "random"]), "How to tune: grid (default) or random.", needs_tune=True
    )
    trials: int | None = option(
        None, whole(1), f"Random trials to run. [default: {DEFAULT_TRIALS}]", needs_tune=True
    )
    metric: Metric | None = option(
        None,
        one_of(Metric),
        "What to tune for: accuracy, f1, auc, average_precision, log_loss or rmse.",
        needs_tune=True,
    )
    folds: int | None = option(None, whole(2), "Cross-validate in N folds.")
    test_size: float | None = option(
        None, SHARE, "Hold this share of the rows out, and report on them."
    )
    seed: int = option(0, whole(0), "For folds, test rows and ensembles.", for_estimators=True)

    @classmethod
    def parse(cls, **given: Any) -> Self:
        """A budget selects boosting, unless an algorithm is given."""
        if any(given.get(key) for key in cls.declared_with("is_budget")):
            given["algorithm"] = given.get("algorithm") or _BOOSTED
        return super().parse(**given)

    @property
    def n_trees(self) -> int:
        is_ensemble = self.algorithm in (Algorithm.FOREST, _BOOSTED)
        return self.trees or (DEFAULT_TREES if is_ensemble else 1)

    @property
    def cross_validates_alpha(self) -> bool:
        if self.algorithm is Algorithm.CART and self.ccp_alpha is None and not self.tune:
            return all(getattr(self, key) is None for key in self.declared_with("limits_size"))
        return self.ccp_alpha == "cv"

    @property
    def needs_folds(self) -> bool:
        chooses = self.cross_validates_alpha or self.tune or isinstance(self.threshold, str)
        return bool(chooses or self.folds)

    @property
    def implied_task(self) -> tuple[Task, str] | None:
        """The task that the options require, if any, and the option that requires it."""
        return next(iter(self._implied_tasks().items()), None)

    def _implied_tasks(self) -> dict[Task, str]:
        tasks = {}
        for key in _ABOUT_TASK:
            value = getattr(self, key)
            member = value if isinstance(value, StrEnum) else None
            if value is not None and member not in _ANY_TASK:
                is_numeric = member in (Task.REGRESSION, Impurity.SQUARED_ERROR, Metric.RMSE)
                task = Task.REGRESSION if is_numeric else Task.CLASSIFICATION
                tasks[task] = named(key, member)
        return tasks

    def check(self) -> None:
        self._refuse_unused()
        if len(tasks := self._implied_tasks()) > 1:
            message = f"{tasks[Task.CLASSIFICATION]} is for classification, and "
            raise OptionError(f"{message}{tasks[Task.REGRESSION]} is for regression", "task")
        cv, tune = named("ccp_alpha", "cv"), named("tune")
        if self.ccp_alpha == "cv" and self.algorithm is Algorithm.FOREST:
            raise OptionError(f"{cv} is for a single tree: give a forest a number", "ccp_alpha")
        if self.ccp_alpha == "cv" and self.tune:
            raise OptionError(f"{cv} and {tune} both choose the size: give one", "ccp_alpha")
        if self.trials and self.search == "grid":
            message = f"{named('trials')} is for {named('search', 'random')}"
            raise OptionError(f"{message}: a grid search tries everything", "trials")
        if both := [name for name in self.drop if name in (*self.features, *self.categorical)]:
            raise OptionError(f"column {both[0]!r} is both dropped and asked for", "drop")

    def _refuse_unused(self) -> None:
        tuned = self.tune if isinstance(self.tune, Mapping) else {}
        for key, declared in self.declared().items():
            value, users = getattr(self, key), declared.facts.get("algorithms")
            # ID3 and C4.5 always use entropy, so asking for it does no harm.
            is_asked_for = key in tuned or value not in (declared.default, Impurity.ENTROPY)
            if is_asked_for and users and self.algorithm not in users:
                choices = " or ".join(named("algorithm", each) for each in users)
                raise OptionError(f"{named(key)} is for {choices}, not {self.algorithm}", key)
            if value is not None and key in tuned:
                raise OptionError(f"{named(key)} is both given and tuned: leave one out", key)
            if value is not None and declared.facts.get("needs_tune") and not self.tune:
                raise OptionError(f"{named(key)} has no effect without {named('tune', True)}", key)
