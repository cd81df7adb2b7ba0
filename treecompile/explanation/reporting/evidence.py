"""What the report learns from the model and its data: metrics, SHAP values and their charts."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ...model import Model
from ...model.inputs import Data, encode
from ...runtime import label_of
from ...runtime.evaluation import evaluate_scores
from ...runtime.metrics import ClassificationMetrics, Evaluation
from ...runtime.scorer import fast_scores
from ...support.arrays import Floats
from ...support.errors import DataError, OptionError, UnsupportedError
from ...support.names import match_columns
from ..pictures.charts import confusion_chart, importance_chart, pruning_chart
from ..pictures.curves import CURVE_CHARTS, Curves, fit_chart
from ..pictures.effects import Effects
from ..pictures.scene import Scene
from ..pictures.steps import continuous_features, step_chart

_MAX_EFFECTS = 8


class Evidence(NamedTuple):
    metrics: Evaluation | None
    metric_charts: list[Scene]
    shap_sample: str
    """The rows that SHAP values were computed for. It is empty if there are none."""
    feature_charts: list[Scene]
    notes: list[str]


def gather_evidence(model: Model, data: Data | None, label: Any) -> Evidence:
    """Measure the model on the data. `label` is the one that the user gave, if any."""
    notes: list[str] = []
    if data is None:
        return Evidence(None, [], "", _charts_without_shap(model, None, None), notes)
    encoded = encode(model.columns, data, model.used_columns)
    metrics, metric_charts = None, []
    try:
        label = _label(model, data, label)
        metrics = evaluate_scores(model, scores := fast_scores(model, encoded), data, label)
        metric_charts = _metric_charts(model, metrics, scores, data, label)
    except (OptionError, UnsupportedError) as error:
        notes.append(f"there are no metrics: {error}")
    if model.forest.n_trees > 1 and model.used_columns:
        positive = metrics.positive if isinstance(metrics, ClassificationMetrics) else None
        try:
            effects = Effects(model, encoded, positive)
            charts = [effects.overview(), *map(effects.of_column, effects.ranked[:_MAX_EFFECTS])]
            return Evidence(metrics, metric_charts, effects.sample, charts, notes)
        except UnsupportedError as error:
            notes.append(f"there are no SHAP values: {error}")
    charts = _charts_without_shap(model, data, label if metrics else None)
    return Evidence(metrics, metric_charts, "", charts, notes)


def _label(model: Model, data: Data, given: Any) -> Any:
    """Return the label. If the model's own is not in the data, the report goes on without it."""
    columns = data if isinstance(data, Mapping) else getattr(data, "columns", ())
    label = label_of(model, given)
    if given is None and not match_columns([label], map(str, columns)):
        raise OptionError(f"the data has no column {label!r}")
    return label


def _metric_charts(
    model: Model, metrics: Evaluation, scores: Floats, data: Data, label: Any
) -> list[Scene]:
    if not isinstance(metrics, ClassificationMetrics):
        return [fit_chart(model, scores, data, label)] if math.isfinite(metrics.rmse) else []
    if metrics.auc is None:
        return [confusion_chart(metrics)]
    curves = Curves(model, metrics)
    kinds = [kind for kind in CURVE_CHARTS if kind != "cutoff" or curves.has_cutoff]
    return [*(CURVE_CHARTS[kind](curves) for kind in kinds), confusion_chart(metrics)]


def _charts_without_shap(model: Model, data: Data | None, label: Any) -> list[Scene]:
    if not model.forest.splits.size:
        return []
    charts = [importance_chart(model)]
    with suppress(UnsupportedError):
        charts.append(pruning_chart(model))
    if isinstance(label, str) and not model.classes and model.n_outputs == 1:
        for name, index in list(continuous_features(model).items())[:2]:
            if index in model.forest.used_features:
                with suppress(DataError):  # the column is empty in this table
                    charts.append(step_chart(model, data, label, name))
    return charts
