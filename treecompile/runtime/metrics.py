"""The result of an evaluation: every metric, as fields and as text."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import numpy as np

from ..model import Label
from ..support.wording import aligned, counted, listing, printable
from .predictions import Predictions, ThresholdCurve

_WIDEST_CONFUSION = 20  # with more classes, only the JSON output has the confusion matrix
_BY_CLASS = ("precision", "recall", "f1")


@dataclass(frozen=True)
class ClassificationMetrics:
    """Precision, recall, F1, AUC and average precision are for `positive`, or else are means."""

    rows: int
    accuracy: float
    baseline: float
    """The accuracy of always predicting the most common class."""
    positive: Label | None
    precision: float
    recall: float
    f1: float
    auc: float | None
    """The area under the ROC curve. It is None if the rows have only one class."""
    average_precision: float | None
    log_loss: float
    classes: list[Label]
    confusion: list[list[int]]
    """`confusion[true][predicted]` is a count of rows."""
    by_class: list[dict[str, Any]]
    """Each entry has `class`, `rows`, `precision`, `recall` and `f1`."""
    predictions: Predictions = field(repr=False, compare=False)
    unlabelled: int = 0
    """The number of rows without a label. They are not counted in `rows`."""

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "predictions"}

    @property
    def curve(self) -> ThresholdCurve | None:
        """Return the curve of the positive class, if there is one and it has an AUC."""
        index = self.predictions.positive
        return None if index is None or self.auc is None else self.predictions.curve(index)

    @property
    def commonest(self) -> Label:
        return self.classes[int(np.sum(self.confusion, axis=1).argmax())]

    @property
    def scope(self) -> str:
        is_mean = self.positive is None
        return "mean of the classes" if is_mean else f"of {printable(str(self.positive))}"

    @property
    def remarks(self) -> list[str]:
        """Say in plain words what the accuracy would hide."""
        remarks, answers = [], np.flatnonzero(np.any(self.confusion, axis=0))
        if len(answers) == 1 and self.baseline < 1:
            remark = f"the model predicts {self.classes[answers[0]]!r} for every one of these rows"
            index = self.predictions.positive
            if index is not None and index != answers[0]:
                missed = f"{self.by_class[index]['rows']:,} that are {self.positive!r}"
                remark += f", so it finds none of the {missed}"
            remarks.append(remark)
        if unknown := self.by_class[self.predictions.outputs.shape[1] :]:
            rows = counted(sum(each["rows"] for each in unknown), "row")
            labels = listing([repr(each["class"]) for each in unknown], 3)
            remarks.append(f"the model never predicts {labels}, so it is wrong on {rows}")
        return remarks

    @property
    def headline(self) -> str:
        scope = "mean F1" if self.positive is None else f"F1 {self.scope}"
        accuracy = f"accuracy {self.accuracy:.4f} (baseline {self.baseline:.4f})"
        return f"{accuracy}, {scope} {self.f1:.4f}, AUC {_format(self.auc)}"

    def __str__(self) -> str:
        names = [printable(str(label)) for label in self.classes]
        correct, commonest = np.trace(self.confusion), printable(str(self.commonest))
        totals = {
            "rows": f"{self.rows:,}",
            "accuracy": f"{self.accuracy:.4f}  ({correct:,} right)",
            "baseline": f"{self.baseline:.4f}  (always {commonest})",
            "precision": f"{self.precision:.4f}  ({self.scope})",
            "recall": f"{self.recall:.4f}",
            "F1": f"{self.f1:.4f}",
            "AUC": _format(self.auc),
            "average precision": _format(self.average_precision),
            "log loss": f"{self.log_loss:.4f}",
        }
        by_class = [["class", "rows", "precision", "recall", "F1"]] + [
            [name, f"{each['rows']:,}", *(f"{each[key]:.4f}" for key in _BY_CLASS)]
            for name, each in zip(names, self.by_class, strict=True)
        ]
        parts = ["\n".join(f"{key:<19}{text}" for key, text in totals.items()), _aligned(by_class)]
        if len(names) <= _WIDEST_CONFUSION:
            counts = ([f"{count:,}" for count in row] for row in self.confusion)
            rows = [[name, *row] for name, row in zip(names, counts, strict=True)]
            parts.append(_aligned([["true \\ predicted", *names], *rows]))
        return "\n\n".join(parts)


@dataclass(frozen=True)
class RegressionMetrics:
    rows: int
    rmse: float
    mae: float
    r2: float
    """If all labels are equal, this is 1 when every prediction is exact, and otherwise 0."""
    unlabelled: int = 0
    remarks: ClassVar[Sequence[str]] = ()

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def headline(self) -> str:
        return f"RMSE {self.rmse:.5g}, MAE {self.mae:.5g}, R2 {self.r2:.4f}"

    def __str__(self) -> str:
        return (
            f"rows  {self.rows:,}\nRMSE  {self.rmse:.6g}\nMAE   {self.mae:.6g}\nR2    {self.r2:.4f}"
        )


Evaluation = ClassificationMetrics | RegressionMetrics


def compute_metrics(classes: Sequence[Label], found: Predictions) -> Evaluation:
    """Compute every metric. The rows must all have the weight 1."""
    labels = found.labels
    if not classes:
        variance, rmse = float(np.var(labels)) if np.ptp(labels) else 0.0, found.rmse
        r2 = 1 - rmse**2 / variance if variance else float(rmse == 0)
        mae = float(np.abs(labels - found.outputs[:, 0]).mean())
        return RegressionMetrics(len(labels), rmse, mae, r2)
    precision, recall, f1 = map(found.averaged, found.by_class)
    actual = found.confusion.sum(axis=1)
    return ClassificationMetrics(
        rows=len(labels),
        accuracy=found.accuracy,
        baseline=float(actual.max()) / len(labels),
        positive=None if found.positive is None else classes[found.positive],
        precision=precision,
        recall=recall,
        f1=f1,
        auc=found.auc,
        average_precision=found.average_precision,
        log_loss=found.log_loss,
        classes=list(classes),
        confusion=found.confusion.astype(np.int64).tolist(),
        by_class=[
            {"class": label, "rows": int(rows), **dict(zip(_BY_CLASS, metrics, strict=True))}
            for label, rows, metrics in zip(classes, actual, found.by_class.T.tolist(), strict=True)
        ],
        predictions=found,
    )


def _format(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4f}"


def _aligned(rows: list[list[str]]) -> str:
    return "\n".join(aligned(rows, right=range(1, len(rows[0]))))
