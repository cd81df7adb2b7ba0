"""Drawing the chart that `plot` was asked for, from the model and a table."""

from typing import Any

from ...model import Model
from ...model.inputs import Data, encode
from ...runtime import label_of, read_for_model
from ...runtime.evaluation import evaluate_scores
from ...runtime.metrics import ClassificationMetrics
from ...runtime.scorer import fast_scores
from ...support.errors import OptionError, suggestion
from ...support.options import named
from ..row import explain
from .charts import confusion_chart, importance_chart, pruning_chart
from .curves import CURVE_CHARTS, Curves, fit_chart
from .effects import Effects, waterfall
from .scene import Scene
from .steps import step_chart


def draw_chart(
    model: Model, data: Data | None, kind: str, label: Any, feature: str | None, row: int | None
) -> Scene:
    if kind in ("importances", "pruning"):
        return importance_chart(model) if kind == "importances" else pruning_chart(model)
    if data is None:
        raise OptionError(f"the {kind} chart needs {named('data')}", "data")
    if kind == "waterfall":
        return waterfall(explain(model, data, row))
    label = None if kind in ("shap", "effect") else label_of(model, label)
    data = read_for_model(model, data, label)
    if kind == "steps":
        return step_chart(model, data, label, feature)
    encoded = encode(model.columns, data, model.used_columns)
    if kind == "shap":
        return Effects(model, encoded).overview()
    if kind == "effect":
        read = [model.columns[at].name for at in model.used_columns]
        if not read or feature not in (None, *read):
            hint = f"{feature!r}: {suggestion(feature, read)}" if feature else "at all"
            raise OptionError(f"the model reads no column {hint}", "feature")
        effects = Effects(model, encoded)
        return effects.of_column(
            model.column_names.index(feature) if feature else effects.ranked[0]
        )

    scores = fast_scores(model, encoded)
    scored = evaluate_scores(model, scores, data, label)
    if isinstance(scored, ClassificationMetrics):
        is_curve = kind in CURVE_CHARTS
        return CURVE_CHARTS[kind](Curves(model, scored)) if is_curve else confusion_chart(scored)
    if kind != "calibration":
        what = "confusion matrix" if kind == "confusion" else f"{kind} chart"
        raise OptionError(f"a regression model has no {what}: try {named('kind', 'steps')}", "kind")
    return fit_chart(model, scores, data, label)
