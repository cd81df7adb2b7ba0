"""A partial dependence plot: a regression model's mean prediction along one feature."""

from dataclasses import replace

import numpy as np

from ...model import NONE, Column, Formula, Model
from ...model.features import feature_values
from ...model.inputs import Data, encode
from ...support.arrays import Floats
from ...support.errors import DataError, OptionError, suggestion
from ..importances import importances
from .axes import Axis, Chart
from .palette import BLUE, RED
from .scene import Scene

_MAX_POINTS = 2000
_MAX_STEPS = 300
_MAX_COMPARISONS = 4_000_000  # of one row with one split


def step_chart(model: Model, data: Data, label: str, name: str | None) -> Scene:
    """Draw the step line over a scatter plot of the data."""
    if model.classes or model.n_outputs > 1:
        raise OptionError("the steps chart is for a regression model with one output", "kind")
    index = _chosen_feature(model, name)
    source = model.features[index].source
    needed = source.columns if isinstance(source, Formula) else {index}
    rows = encode(model.columns, data, needed.union(model.used_columns))
    x, y = feature_values(model.features, index, rows), encode([Column(label)], data)[:, 0]
    is_drawn = np.isfinite(x) & np.isfinite(y)
    if not is_drawn.any():
        raise DataError(f"no row has both {source.name!r} and {label!r}")
    x, y = x[is_drawn], y[is_drawn]
    edges, heights = step_line(model, index, rows, x.min(), x.max())
    points = evenly_spaced(np.column_stack([x, y]), _MAX_POINTS)

    dots = "data" if len(points) == len(x) else f"{len(points):,} of {len(x):,} rows"
    line = "prediction" if model.forest.used_features in ([], [index]) else "mean prediction"
    across = Axis.around(source.name, edges)
    up = Axis.around(label, np.append(points[:, 1], heights[np.isfinite(heights)]))
    chart = Chart(f"Prediction along {source.name}", "", across, up, {dots: BLUE, line: RED})
    chart.scatter(*points.T)
    chart.stairs(edges, np.nan_to_num(heights), RED)
    return chart.scene


def step_line(
    model: Model, feature: int, rows: Floats, low: float, high: float
) -> tuple[Floats, Floats]:
    """Return the edges of the steps from `low` to `high`, and the mean prediction on each."""
    forest, features = model.forest, model.features
    edges = forest.threshold[forest.feature == feature]
    if feature >= len(model.columns):
        # Treat the derived features as columns, so that one of them can be set directly.
        rows = np.column_stack([feature_values(features, at, rows) for at in range(len(features))])
        model = replace(model, features=tuple(replace(x, source=x.column) for x in features))
    elif any(isinstance(x.source, Formula) and feature in x.source.columns for x in features):
        # Through a formula, the prediction also changes between this column's own thresholds.
        edges = np.append(edges, np.linspace(low, high, _MAX_STEPS // 3))
    inner = evenly_spaced(np.unique(edges[(low <= edges) & (edges < high)]), _MAX_STEPS)
    edges = np.concatenate([[low], inner, [high]])
    values = edges[1:]  # a value on a threshold goes left, so a step includes its right edge
    affordable = _MAX_COMPARISONS // (len(values) * forest.n_trees * (len(forest.levels) + 1))
    sample = evenly_spaced(rows, min(max(affordable, 50), _MAX_POINTS))
    heights = np.empty(len(values))
    for steps in np.array_split(np.arange(len(values)), 1 + sample.size * len(values) // 10**7):
        grid = np.tile(sample, (len(steps), 1))
        grid[:, feature] = np.repeat(values[steps], len(sample))
        heights[steps] = model.outputs(model.scores(grid)).reshape(-1, len(sample)).mean(axis=1)
    return edges, heights


def continuous_features(model: Model) -> dict[str, int]:
    """Return the numeric features that no split tests as categories, the most important first."""
    as_categories = set(model.forest.feature[model.forest.category_set != NONE].tolist())
    return {
        model.features[index].name: index
        for index in np.argsort(-importances(model), kind="stable").tolist()
        if model.features[index].is_number and index not in as_categories
    }


def _chosen_feature(model: Model, name: str | None) -> int:
    if not (choices := continuous_features(model)):
        raise OptionError("the steps chart needs a numeric feature, and the model has none", "kind")
    if name is not None and name not in choices:
        remedy = suggestion(name, choices)
        raise OptionError(f"{name!r} is not a numeric feature: {remedy}", "feature")
    return next(iter(choices.values())) if name is None else choices[name]


def evenly_spaced(items: Floats, most: int) -> Floats:
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return items.take(places, axis=0)
