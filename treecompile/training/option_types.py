"""The kinds of values that only training options take, and how the command parses them."""

import math
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any

from ..support.errors import OptionError
from ..support.options import PROBABILITY, OptionType, choice, named, number

AMOUNT = number("a number, 0 or more", lambda value: 0 <= value < math.inf)


class Algorithm(StrEnum):
    CART = "cart"
    ID3 = "id3"
    C45 = "c45"
    FOREST = "forest"
    BOOSTED = "boosted"


class Impurity(StrEnum):
    GINI = "gini"
    ENTROPY = "entropy"
    SQUARED_ERROR = "squared_error"


class Metric(StrEnum):
    ACCURACY = "accuracy"
    F1 = "f1"
    AUC = "auc"
    AVERAGE_PRECISION = "average_precision"
    LOG_LOSS = "log_loss"
    RMSE = "rmse"

    def loss(self, score: float) -> float:
        """Return a number that is lower for a better score, and equal if only rounding differs."""
        return float(f"{score:.12g}") * (1 if self in (Metric.LOG_LOSS, Metric.RMSE) else -1)


def one_of(choices: Iterable[str]) -> OptionType:
    return choice(choices)._replace(metavar="NAME")  # the help text lists the choices


def _check_number(type: OptionType, value: Any, wanted: str) -> Any:
    try:
        return type.check(value)
    except ValueError:
        raise ValueError(wanted) from None


def _check_alpha(value: Any) -> Any:
    is_cv = isinstance(value, str) and value == "cv"
    return "cv" if is_cv else _check_number(AMOUNT, value, "'cv' or a number, 0 or more")


def _check_threshold(value: Any) -> Any:
    if isinstance(value, str) and value in ("f1", "balanced"):
        return value
    return _check_number(PROBABILITY, value, "a probability from 0 to 1, 'f1' or 'balanced'")


def _check_class_weight(value: Any) -> Any:
    wanted = "'balanced', or a weight of 0 or more for some classes"
    if isinstance(value, Mapping):
        return {label: _check_number(AMOUNT, weight, wanted) for label, weight in value.items()}
    if not isinstance(value, str) or value != "balanced":
        raise ValueError(wanted)
    return "balanced"


def _parse_number(text: str) -> float | str:
    """Parse a number. Return other text as it is, for the option's check to judge."""
    try:
        return float(text)
    except ValueError:
        return text


def _parse_class_weights(entries: list[str]) -> object:
    if entries == ["balanced"]:
        return "balanced"
    if wrong := [entry for entry in entries if "=" not in entry]:
        message = f"takes CLASS=WEIGHT or 'balanced' alone, not {wrong[0]!r}"
        raise OptionError(f"{named('class_weight')} {message}", "class_weight")
    pairs = (entry.rsplit("=", 1) for entry in entries)
    return {label: _parse_number(weight) for label, weight in pairs}


ALPHA = OptionType(_check_alpha, str, "X|cv", _parse_number)
CLASS_WEIGHT = OptionType(_check_class_weight, list[str], "CLASS=W", _parse_class_weights)
THRESHOLD = OptionType(_check_threshold, str, "P|f1|balanced", _parse_number)
CONFIDENCE = number("above 0 and at most 0.5", lambda value: 0 < value <= 0.5)
RATE = number("above 0 and at most 1", lambda value: 0 < value <= 1)
SHARE = number("a share between 0 and 1", lambda value: 0 < value < 1, "SHARE")
