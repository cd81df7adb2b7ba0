"""Formatting numbers, class names and formulas for people to read."""

import math
from collections.abc import Sequence

from ..analysis.formula_text import format_formula
from ..model import Formula, Label, Model
from ..support.wording import printable

TEXT_DIGITS = 15  # this prints LightGBM's threshold of 1.5000000000000002 as 1.5

_METRIC_NAMES = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "auc": "AUC",
    "average_precision": "Average precision",
    "log_loss": "Log loss",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}


def number(value: float, digits: int = 4) -> str:
    """Round to `digits` significant digits, but keep every digit before the decimal point."""
    if value == 0 or not 1e-4 <= abs(value) < 1e15:
        return f"{value + 0.0:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def signed(value: float, digits: int = 4) -> str:
    return f"+{number(value, digits)}" if value > 0 else number(value, digits)


def alike(values: Sequence[float], digits: int = 3, sign: str = "") -> list[str]:
    """Give the largest of some numbers `digits` significant digits, and the others its decimals."""
    largest = max(map(abs, values), default=0)
    if not 1e-4 <= largest < 1e15:
        return [f"{value + 0.0:{sign}.{digits}g}" for value in values]
    decimals = max(digits - 1 - math.floor(math.log10(largest)), 0)
    return [f"{value + 0.0:{sign},.{decimals}f}" for value in values]


def percent(share: float, decimals: int = 0) -> str:
    """Format a share as a percentage. One that would round to 0% or 100% is "<1%" or ">99%"."""
    step, rounded = 10.0**-decimals, round(share * 100, decimals)
    if rounded == 0 and share > 1e-12:
        return f"<{step:.{decimals}f}%"
    if rounded == 100 and share < 1 - 1e-12:
        return f">{100 - step:.{decimals}f}%"
    return f"{rounded:z.{decimals}f}%"


def class_name(label: Label) -> str:
    return printable(str(label)) or '""'


def class_phrase(label: Label) -> str:
    """Name a class inside a sentence, where "the probability of 1" would be misread."""
    return class_name(label) if isinstance(label, str) and not label.isdigit() else f"class {label}"


def metric_figures(metrics: object) -> dict[str, float]:
    """Return the metrics of an evaluation that have a value, by the names that people use."""
    figures = {name: getattr(metrics, key, None) for key, name in _METRIC_NAMES.items()}
    return {name: value for name, value in figures.items() if value is not None}


def formulas(model: Model) -> dict[str, str]:
    """Return the formula of each derived feature, such as "debt / (income + 1)"."""
    derived = [each.source for each in model.features if isinstance(each.source, Formula)]
    return {formula.name: format_formula(model.columns, formula.expression) for formula in derived}
