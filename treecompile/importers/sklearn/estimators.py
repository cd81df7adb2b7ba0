"""scikit-learn's tree estimators become models over the numbers that their trees read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn
from sklearn.base import is_classifier

from ...model import Column, Draft, Feature, Head, Label, Link, Model, Source, assemble
from ...support.errors import ModelError, UnsupportedError
from ..documents import as_python
from ..merging import with_columns
from ..splits import in_float32
from .ensembles import ENSEMBLES
from .kinds import is_sklearn_class, kind_of, name_of, require_fitted
from .nodes import TREES, Classes, Features, draft_histogram_tree, draft_tree

_LINKS = {
    "IdentityLink": Link.IDENTITY,
    "LogLink": Link.EXP,
    "LogitLink": Link.SIGMOID,
    "MultinomialLogit": Link.SOFTMAX,
}


def convert_estimator(estimator: Any) -> Model | None:
    """Convert a tree estimator, or return None. The model takes native categories as codes."""
    if isinstance(own := getattr(estimator, "model_", None), Model):  # treecompile's estimators
        names = input_names(estimator)
        return with_columns(own, names) if hasattr(estimator, "feature_names_in_") else own
    if not (kind := kind_of(estimator, _KINDS)):
        return None
    convert, trees_attribute = _KINDS[kind]
    require_fitted(estimator, trees_attribute)
    model: Model = convert(estimator, _features(estimator), classes_of(estimator))
    name = f"scikit-learn {sklearn.__version__} {name_of(estimator)}"
    # Only forests remember their `sample_weight`, and only in recent releases.
    weights = (getattr(estimator, key, None) for key in ("class_weight", "_sample_weight"))
    return replace(model, source=Source(name, weighted=any(each is not None for each in weights)))


def native_encoder(estimator: Any) -> Any:
    """Return the OrdinalEncoder that the estimator runs on its categorical columns, or None."""
    preprocessor = getattr(estimator, "_preprocessor", None)
    return None if preprocessor is None else preprocessor.transformers_[0][1]


def input_names(first_step: Any) -> list[str]:
    require_fitted(first_step)
    if hasattr(first_step, "feature_names_in_"):
        return [str(name) for name in first_step.feature_names_in_]
    return [f"x{index}" for index in range(first_step.n_features_in_)]


def _tree_or_forest(estimator: Any, features: Features, classes: Classes) -> Model:
    trees = [estimator] if kind_of(estimator, TREES) else estimator.estimators_
    drafts = _drafts(trees, features)
    if classes and not np.allclose([draft.values[0].sum() for draft in drafts], 1):
        raise ModelError(
            f"the leaves of this {name_of(estimator)} do not hold class probabilities, as in "
            "a file from before scikit-learn 1.4: fit it again"
        )
    forest = assemble(drafts)
    base = (0.0,) * forest.width
    return Model(in_float32(features), forest, base, classes, divisor=len(trees))


def _gradient_boosting(estimator: Any, features: Features, classes: Classes) -> Model:
    base = _initial_scores(estimator)
    if estimator.estimators_.shape[1] != len(base):
        raise ModelError("a round of boosting does not have one tree for each score")
    # The exponential loss gives sigmoid(2 * score), and doubling every term is exact.
    factor = 2 if estimator.loss == "exponential" else 1
    drafts = _drafts(estimator.estimators_.ravel(), features)
    weights = [tree.tree_.weighted_n_node_samples[0] for tree in estimator.estimators_.flat]
    for index, (draft, weight) in enumerate(zip(drafts, weights, strict=True)):
        draft.values = draft.values * estimator.learning_rate * factor
        draft.offsets = index % len(base)
        if draft.stats.gain is not None:
            # The library's importances ignore the total weight of each tree's subsample.
            draft.stats = replace(draft.stats, gain=draft.stats.gain * (weights[0] / weight))
    link = Link.SOFTMAX if len(base) > 1 else Link.SIGMOID if classes else Link.IDENTITY
    head = Head(link, second_wins_tie=len(classes) == 2)
    scaled_base = tuple(factor * score for score in base)
    return Model(in_float32(features), assemble(drafts), scaled_base, classes, head)


def _initial_scores(estimator: Any) -> list[float]:
    start = estimator.init_
    is_constant = isinstance(start, str) or (
        kind_of(start, ("DummyClassifier", "DummyRegressor")) and start.strategy != "stratified"
    )
    if not is_constant:
        raise UnsupportedError(
            f"{name_of(estimator)} starts from the predictions of a {name_of(start)}, which are "
            "not constant: fit it with the default init"
        )
    any_row = np.zeros((1, estimator.n_features_in_), dtype=np.float32)
    return [float(score) for score in estimator._raw_predict_init(any_row)[0]]


def _histogram_boosting(estimator: Any, features: Features, classes: Classes) -> Model:
    loss = estimator._loss
    if not is_sklearn_class(type(loss)) or name_of(loss.link) not in _LINKS:
        raise UnsupportedError(
            f"the loss {name_of(loss)} is not supported: use one that {name_of(estimator)} names"
        )
    if len(classes) == 1:
        raise UnsupportedError(f"{name_of(estimator)} was fitted on one class: it needs two")
    # The trees number the categorical columns first.
    is_categorical = np.array([bool(feature.categories) for feature in features])
    order = np.argsort(~is_categorical, kind="stable")
    if not np.array_equal(estimator._bin_mapper.is_categorical_, is_categorical[order]):
        raise ModelError("the trees and their encoder disagree on which columns are categorical")
    drafts = [
        draft_histogram_tree(predictor, order, int(is_categorical.sum()), offset)
        for predictors in estimator._predictors
        for offset, predictor in enumerate(predictors)
    ]
    base = tuple(map(float, np.ravel(estimator._baseline_prediction)))
    return Model(features, assemble(drafts), base, classes, Head(_LINKS[name_of(loss.link)]))


def _drafts(trees: Sequence[Any], features: Sequence[Feature]) -> list[Draft]:
    for tree in trees:
        if not kind_of(tree, TREES):
            raise UnsupportedError(f"a {name_of(tree)} was found in place of a decision tree")
    return [draft_tree(tree.tree_, features) for tree in trees]


def _features(estimator: Any) -> tuple[Feature, ...]:
    features = [Feature(Column(name)) for name in input_names(estimator)]
    if (encoder := native_encoder(estimator)) is not None:
        positions = np.flatnonzero(estimator.is_categorical_).tolist()
        for index, categories in zip(positions, encoder.categories_, strict=True):
            codes = tuple(map(float, range(len(categories))))
            features[index] = replace(features[index], number_categories=codes)
    return tuple(features)


def classes_of(estimator: Any) -> tuple[Label, ...]:
    if not is_classifier(estimator):
        return ()
    if getattr(estimator, "n_outputs_", 1) > 1:
        raise UnsupportedError(
            f"this {name_of(estimator)} predicts {estimator.n_outputs_} labels at once, and a "
            "model has one: fit a classifier for each"
        )
    if estimator.classes_.dtype.kind not in "biufUO":
        raise UnsupportedError(
            f"class labels of type {estimator.classes_.dtype} are not supported: use text, "
            "numbers or booleans"
        )
    return tuple(map(as_python, estimator.classes_))


_FAMILIES = {
    "DecisionTree": (_tree_or_forest, "tree_"),
    "RandomForest": (_tree_or_forest, "estimators_"),
    "ExtraTrees": (_tree_or_forest, "estimators_"),
    "GradientBoosting": (_gradient_boosting, "estimators_"),
    "HistGradientBoosting": (_histogram_boosting, "_predictors"),
}
"""The converter of each family of estimators, and the attribute that holds its trees."""
_KINDS: dict[str, Any] = {
    key + task: _FAMILIES[key] for key in _FAMILIES for task in ("Classifier", "Regressor")
}
_KINDS |= ENSEMBLES
