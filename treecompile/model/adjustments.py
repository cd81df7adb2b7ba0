"""Adjustments follow the link: a calibration, or the inverse of a target's transform.

Each follows scikit-learn's arithmetic in its order, because rounding decides a tied label.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from .expressions import Expression, call
from .links import sigmoid, softmax
from .steps import Curve, StepWriter, choose, items

_SMALLEST_PROBABILITY = 1e-12  # temperature scaling adds this before it takes a logarithm
_NEARLY_ZERO = 2.0**-52

# Hart's approximation 5666 of the normal distribution, from the highest power down.
_NORMAL_NUMERATOR = (
    0.0352624965998911, 0.700383064443688, 6.37396220353165, 33.912866078383, 112.079291497871,
    221.213596169931, 220.206867912376,
)  # fmt: skip
_NORMAL_DENOMINATOR = (
    0.0883883476483184, 1.75566716318264, 16.064177579207, 86.7807322029461, 296.564248779674,
    637.333633378831, 793.826512519948, 440.413735824752,
)  # fmt: skip


@dataclass(frozen=True)
class Adjustment:
    function: str
    """A key of CALIBRATIONS for a classifier, or of TARGET_FUNCTIONS for a regression."""
    parameters: tuple[tuple[float, ...], ...]
    """The function's parameters, with one row for each output.

    Two classes have one row, which is for the second class. A temperature also has one row. The row
    of a curve holds the xs of its knots, and then their ys.
    """

    def apply(
        self, writer: StepWriter, values: Sequence[Expression], is_classifier: bool
    ) -> list[Expression]:
        function = (CALIBRATIONS if is_classifier else TARGET_FUNCTIONS)[self.function].apply
        has_one_number = is_classifier and len(values) == 2 and not self._is_temperature
        inputs = values[1:] if has_one_number else values
        rows = self.parameters * len(inputs) if self._is_temperature else self.parameters
        results = [function(writer, x, *row) for x, row in zip(inputs, rows, strict=True)]
        if self._is_temperature:
            logits = writer.name("logits", call("vector", *results))
            calibrated = writer.name("calibrated", softmax(writer, logits, len(values)))
            return items(calibrated, len(values))
        if not is_classifier:
            return results
        results = writer.name_each("calibrated", results)
        if has_one_number:
            return [1.0 - results[0], results[0]]
        return normalized(writer, results, if_all_zero=1 / len(results))

    def faults(self, n_classes: int, n_values: int) -> Iterator[str]:
        functions = CALIBRATIONS if n_classes else TARGET_FUNCTIONS
        if self.function not in functions:
            yield f"a {'classifier' if n_classes else 'regression'} cannot have {self.function!r}"
        n_rows = 1 if n_classes == 2 or self._is_temperature else n_classes or n_values
        accepts = functions[self.function].accepts
        if len(self.parameters) != n_rows or not all(
            all(map(math.isfinite, row)) and accepts(row) for row in self.parameters
        ):
            yield f"the parameters of {self.function!r} are out of range, or too few or too many"

    @property
    def directions(self) -> list[int]:
        """For each row of a calibration, this is -1 if it turns a high score into a low one."""
        return [-1 if "sigmoid" in self.function and row[0] > 0 else 1 for row in self.parameters]

    @property
    def _is_temperature(self) -> bool:
        return self.function.endswith("temperature")


def normalized(
    writer: StepWriter, values: Sequence[Expression], if_all_zero: float
) -> list[Expression]:
    """Divide values by their total. They must be named steps, and must not be negative."""
    total = writer.name("total", _numpy_sum(writer, values))
    return [choose(call(">", total, 0.0), value / total, if_all_zero) for value in values]


def _numpy_sum(writer: StepWriter, terms: Sequence[Expression]) -> Expression:
    """Add terms in the order of NumPy's pairwise summation, which keeps eight running sums."""
    if len(terms) < 8:
        return writer.total(terms)
    if len(terms) > 128:
        half = len(terms) // 16 * 8
        return _numpy_sum(writer, terms[:half]) + _numpy_sum(writer, terms[half:])
    whole = len(terms) // 8 * 8
    a, b, c, d, e, f, g, h = (writer.total(terms[at:whole:8]) for at in range(8))
    return writer.total([((a + b) + (c + d)) + ((e + f) + (g + h)), *terms[whole:]])


def _curve(writer: StepWriter, x: Expression, *knots: float) -> Expression:
    return writer.interpolate(x, Curve(knots[: len(knots) // 2], knots[len(knots) // 2 :]))


def _is_curve(knots: Sequence[float]) -> bool:
    xs, ys = knots[: len(knots) // 2], knots[len(knots) // 2 :]
    return (
        len(xs) == len(ys) > 0
        and all(a < b for a, b in pairwise(xs))
        and all(a <= b for a, b in pairwise(ys))
    )


def _power(writer: StepWriter, x: Expression, exponent: float) -> Expression:
    x = writer.name("base", x)
    if exponent in (2, 3):
        return x * x if exponent == 2 else x * x * x
    at_zero = choose(call("<", x, 0.0), math.nan, 0.0) if exponent > 0 else math.nan
    return choose(call(">", x, 0.0), call("exp", call("log", x) * exponent), at_zero)


def _box_cox(writer: StepWriter, x: Expression, power: float) -> Expression:
    if abs(power) < _NEARLY_ZERO:
        return call("exp", x)
    return _power(writer, x * power + 1.0, 1 / power)


def _yeo_johnson(writer: StepWriter, x: Expression, power: float) -> Expression:
    x = writer.name("value", x)
    above, below = _box_cox(writer, x, power), _box_cox(writer, -x, 2 - power)
    return choose(call("<", x, 0.0), 1.0 - below, above - 1.0)


def _normal_cdf(writer: StepWriter, x: Expression) -> Expression:
    """Approximate the normal distribution function, with an error below 1e-15."""
    x = writer.name("value", x)
    size = writer.name("size", call("abs", x))
    numerator, denominator = (
        writer.name("polynomial", reduce(lambda a, b: a * size + b, rest, size * first + second))
        for first, second, *rest in (_NORMAL_NUMERATOR, _NORMAL_DENOMINATOR)
    )
    tail = writer.name("tail", call("exp", size * size * -0.5) * numerator / denominator)
    return choose(call(">", x, 0.0), 1.0 - tail, tail)


def _sinh(writer: StepWriter, x: Expression) -> Expression:
    x = writer.name("value", x)
    return (call("exp", x) - call("exp", -x)) / 2.0


def _limit(comparison: str) -> Callable[..., Expression]:
    def apply(writer: StepWriter, x: Expression, limit: float) -> Expression:
        x = writer.name("value", x)
        return choose(call(comparison, x, limit), limit, x)

    return apply


def _sigmoid(_: StepWriter, x: Expression, a: float, b: float) -> Expression:
    return 1.0 / (1.0 + call("exp", x * a + b))


def _clipped(writer: StepWriter, x: Expression, margin: float) -> Expression:
    """Keep a probability at least `margin` away from 0 and 1."""
    return writer.name("clipped", _limit(">")(writer, _limit("<")(writer, x, margin), 1 - margin))


def _logit_sigmoid(
    writer: StepWriter, x: Expression, a: float, b: float, margin: float
) -> Expression:
    x = _clipped(writer, x, margin)
    return _sigmoid(writer, call("log", x) - call("log", 1.0 - x), a, b)


class Adjuster(NamedTuple):
    apply: Callable[..., Expression]
    """The function that builds the expression from a writer, a value and the parameters."""
    accepts: Callable[[Sequence[float]], bool]


def _count(count: int) -> Callable[[Sequence[float]], bool]:
    return lambda parameters: len(parameters) == count


def _is_not_zero(parameters: Sequence[float]) -> bool:
    return len(parameters) == 1 and parameters[0] != 0


def _is_positive(parameters: Sequence[float]) -> bool:
    return len(parameters) == 1 and parameters[0] > 0


def _is_margin(margin: float) -> bool:
    return _NEARLY_ZERO <= margin < 0.5


CALIBRATIONS = {
    "sigmoid": Adjuster(_sigmoid, _count(2)),
    "logit_sigmoid": Adjuster(_logit_sigmoid, lambda row: len(row) == 3 and _is_margin(row[2])),
    "isotonic": Adjuster(_curve, _is_curve),
    "temperature": Adjuster(
        lambda _, x, factor: call("log", x + _SMALLEST_PROBABILITY) * factor, _is_positive
    ),
    "clipped_temperature": Adjuster(
        lambda writer, x, factor, margin: call("log", _clipped(writer, x, margin)) * factor,
        lambda row: len(row) == 2 and row[0] > 0 and _is_margin(row[1]),
    ),
    "score_temperature": Adjuster(lambda _, x, factor: x * factor, _is_positive),
}
TARGET_FUNCTIONS = {
    "add": Adjuster(lambda _, x, term: x + term if term >= 0 else x - -term, _count(1)),
    "multiply": Adjuster(lambda _, x, factor: x * factor, _count(1)),
    "divide": Adjuster(lambda _, x, divisor: x / divisor, _is_not_zero),
    "at_least": Adjuster(_limit("<"), _count(1)),
    "at_most": Adjuster(_limit(">"), _count(1)),
    "exp": Adjuster(lambda _, x: call("exp", x), _count(0)),
    "sinh": Adjuster(_sinh, _count(0)),
    "logistic": Adjuster(lambda _, x: sigmoid(x), _count(0)),
    "power": Adjuster(_power, _is_not_zero),
    "inverse_box_cox": Adjuster(_box_cox, _count(1)),
    "inverse_yeo_johnson": Adjuster(_yeo_johnson, _count(1)),
    "normal_cdf": Adjuster(_normal_cdf, _count(0)),
    "quantile": Adjuster(_curve, _is_curve),
}
