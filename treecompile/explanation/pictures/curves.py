"""Charts of how well a model's outputs fit the labels: ROC, precision, calibration and lift."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...model import Column, Model
from ...model.cells import encode_column
from ...model.inputs import Data
from ...runtime.evaluation import label_cells
from ...runtime.metrics import ClassificationMetrics
from ...runtime.predictions import ThresholdCurve
from ...support.arrays import Floats
from ...support.errors import DataError
from ..formatting import class_name, class_phrase, number, percent
from ..head import cutoff_probability
from .axes import Axis, Chart
from .palette import BLUE, CLASS_COLOURS, RED
from .scene import Scene
from .steps import evenly_spaced

_BINS = 10
_MAX_POINTS = 1000


class ClassCurve(NamedTuple):
    """A curve that measures one class against all the others."""

    name: str
    colour: str
    curve: ThresholdCurve
    flagged: Floats
    """The share of the rows that each threshold flags."""
    prevalence: float


class Curves:
    """This draws the curves of the positive class, or else those of the most common classes."""

    def __init__(self, model: Model, scored: ClassificationMetrics) -> None:
        self._model, self._scored, found = model, scored, scored.predictions
        sizes = np.sum(scored.confusion, axis=1)
        common = np.argsort(-sizes[: len(model.classes)], kind="stable")[: len(CLASS_COLOURS)]
        indices = sorted(common.tolist()) if found.positive is None else [found.positive]
        self._series = []
        for index, colour in zip(indices, CLASS_COLOURS, strict=False):
            if (curve := found.curve(index)).has_both_classes:
                flagged = (curve.true_positives + curve.false_positives) / scored.rows
                name, prevalence = class_name(model.classes[index]), sizes[index] / scored.rows
                self._series.append(ClassCurve(name, colour, curve, flagged, prevalence))
        if not self._series:
            raise DataError("these charts need rows of at least two classes")
        self.has_cutoff = found.positive is not None

    def _chart(self, title: str, caption: str, x: Axis, y: Axis) -> Chart:
        if self.has_cutoff:
            return Chart(f"{title}, class {self._series[0].name}", caption, x, y)
        return Chart(title, caption, x, y, {each.name: each.colour for each in self._series})

    def _area(self, name: str, value: float | None) -> str:
        if self.has_cutoff:
            return f"{name} {value:.3f}. The dot is the cut-off"
        return f"{name} {value:.3f}, the mean of the classes"

    def roc(self) -> Scene:
        x, y = Axis.of_shares("false positive rate"), Axis.of_shares("recall")
        chart = self._chart("ROC curve", self._area("AUC", self._scored.auc), x, y)
        chart.guide([0, 1], [0, 1])
        for _, colour, curve, _, _ in self._series:
            chart.line(np.append(0, curve.false_positive_rate), np.append(0, curve.recall), colour)
        if (positive := self._scored.predictions.positive) is not None:
            negatives = np.delete(self._scored.confusion, positive, axis=0)
            chart.mark([negatives[:, positive].sum() / negatives.sum()], [self._scored.recall])
        return chart.scene

    def precision_recall(self) -> Scene:
        x, y, scored = Axis.of_shares("recall"), Axis.of_shares("precision"), self._scored
        caption = self._area("Average precision", scored.average_precision)
        chart = self._chart("Precision and recall", caption, x, y)
        for _, colour, curve, _, _ in self._series:
            chart.stairs(np.append(0, curve.recall), curve.precision, colour)
        if self.has_cutoff:
            chart.guide([0, 1], [self._series[0].prevalence] * 2)
            chart.mark([scored.recall], [scored.precision])
        return chart.scene

    def calibration(self) -> Scene:
        bins = [calibration_bins(each.curve) for each in self._series]
        high = min(1.05 * max(np.max(each) for each in bins), 1) or 1
        x, y = (Axis.of_shares(name, high) for name in ("predicted probability", "observed share"))
        chart = self._chart("Calibration", "The rows are in up to ten bins of probability", x, y)
        chart.guide([0, high], [0, high])
        for (predicted, observed), each in zip(bins, self._series, strict=True):
            chart.line(predicted, observed, each.colour)
            chart.mark(predicted, observed, each.colour)
        return chart.scene

    def lift(self) -> Scene:
        shares = np.linspace(0.01, 1, 100)
        lifts = [
            np.interp(shares, np.append(0, each.flagged), np.append(0, each.curve.recall)) / shares
            for each in self._series
        ]
        x = Axis.of_shares("rows, the most probable first")
        y = Axis.around("times the overall share", [0, 1.05 * np.max(lifts)])
        caption = (
            f"The top 10% of rows hold {percent(lifts[0][9] / 10)} of class {self._series[0].name}"
        )
        chart = self._chart("Lift", caption, x, y)
        chart.guide([0, 1], [1, 1])
        for heights, each in zip(lifts, self._series, strict=True):
            chart.line(shares, heights, each.colour)
        return chart.scene

    def cutoff(self) -> Scene:
        if (positive := self._scored.predictions.positive) is None:
            raise DataError("only a model of two classes has a cut-off")
        _, _, curve, flagged, _ = self._series[0]
        name = class_phrase(self._model.classes[positive])
        cutoff = cutoff_probability(self._model, positive)
        share = np.sum(self._scored.confusion, axis=0)[positive] / self._scored.rows
        caption = f"The cut-off of {number(cutoff, 3)} flags {percent(share, 1)} of the rows"
        lines = {"precision": curve.precision, "recall": curve.recall, "flagged": flagged}
        x, y = Axis.around(f"probability of {name}", [0, 1]), Axis.of_shares("share")
        chart = Chart("Cut-off", caption, x, y, dict(zip(lines, CLASS_COLOURS, strict=False)))
        chart.guide([cutoff, cutoff], [0, 1])
        for heights, colour in zip(lines.values(), CLASS_COLOURS, strict=False):
            chart.stairs(np.append(curve.thresholds, 0), heights, colour)
        return chart.scene


CURVE_CHARTS: dict[str, Callable[[Curves], Scene]] = {
    "roc": Curves.roc,
    "precision-recall": Curves.precision_recall,
    "cutoff": Curves.cutoff,
    "calibration": Curves.calibration,
    "lift": Curves.lift,
}


def calibration_bins(curve: ThresholdCurve) -> tuple[Floats, Floats]:
    """Return the mean probability and the share of positives in bins of about equal size.

    Rows with the same probability stay in one bin.
    """
    rows = curve.true_positives + curve.false_positives
    last = np.unique(np.searchsorted(rows, rows[-1] * np.arange(1, _BINS + 1) / _BINS))
    expected = np.cumsum(curve.thresholds * np.diff(rows, prepend=0))
    sizes, predicted, observed = (
        np.diff(each[last], prepend=0) for each in (rows, expected, curve.true_positives)
    )
    return predicted / sizes, observed / sizes


def fit_chart(model: Model, scores: Floats, data: Data, label: Any) -> Scene:
    """Draw a regression's labels against its predictions."""
    name, cells = label_cells(data, label, len(scores))
    pairs = np.column_stack([model.outputs(scores)[:, 0], encode_column(Column(name), cells)])
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    if not len(pairs):
        raise DataError("no row has both a label and a prediction")
    tenths = np.array_split(pairs[pairs[:, 0].argsort()], min(_BINS, len(pairs)))
    means, points = np.array([x.mean(axis=0) for x in tenths]), evenly_spaced(pairs, _MAX_POINTS)
    x, y = (Axis.around(each, np.vstack([points, means])) for each in ("prediction", name))
    dots = f"{len(points):,} of {len(pairs):,} rows" if len(points) < len(pairs) else "rows"
    chart = Chart("Calibration", "", x, y, {dots: BLUE, "mean of each tenth": RED})
    chart.guide([x.low, x.high], [x.low, x.high])
    chart.scatter(*points.T)
    chart.line(means[:, 0], means[:, 1], RED)
    return chart.scene
