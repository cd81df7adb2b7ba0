"""Charts of contributions: their mean size, one column's effect, and one row's waterfall."""

import numpy as np

from ...analysis.clauses import format_category
from ...analysis.ranking import ReasonRanking
from ...analysis.reason_options import Method
from ...model import UNSEEN, ColumnType, Label, Link, Model
from ...model.dates import DAY, format_date
from ...runtime.reasons import fast_contributions
from ...support.arrays import Floats, Ints
from ...support.errors import DataError, UnsupportedError
from ...support.wording import counted
from ..formatting import alike, class_name, class_phrase, number, percent, signed
from ..nodes import score_names
from ..row import Explanation
from .axes import Axis, Bar, Chart, bar_chart
from .palette import BLUE, INK, RED
from .scene import Scene

_MOST_ROWS, _FEWEST_ROWS = 1000, 30
_BUDGET = 40_000_000  # the limit for rows times the numbers in the trees
_MAX_BARS = 12
_BINS = 24
_WATERFALL_WIDTH = 620


class Effects:
    """This holds the SHAP values of a random sample of encoded rows."""

    def __init__(self, model: Model, encoded: Floats, positive: Label | None = None) -> None:
        if not len(encoded):
            raise DataError("the data has no rows")
        affordable = _BUDGET // (model.forest.n_nodes * model.forest.width)
        count = min(max(affordable, _FEWEST_ROWS), _MOST_ROWS, len(encoded))
        self._model = model
        self._rows = encoded[np.random.default_rng(0).choice(len(encoded), count, replace=False)]
        share = f"a random {count:,} of " if count < len(encoded) else ""
        self.sample = f"{share}the {counted(len(encoded), 'row')}"
        weights, self._names = _outcomes(model)
        if len(model.classes) == 2:
            index = model.positive_index if positive is None else model.classes.index(positive)
            weights, self._names = weights[[index]], [self._names[index]]
        self._values = fast_contributions(model, self._rows) @ weights.T
        self._sizes = np.abs(self._values).mean(axis=0)
        sizes = self._sizes.mean(axis=1)
        self.ranked: list[int] = sorted(model.used_columns, key=lambda at: -sizes[at])
        """The columns that the model reads, with the largest mean size first."""

    def overview(self) -> Scene:
        sizes, names = self._sizes.mean(axis=1), self._model.column_names
        shown = _with_others([(names[at], sizes[at]) for at in self.ranked])
        texts = alike([size for _, size in shown])
        bars = [Bar(name, text, size) for (name, size), text in zip(shown, texts, strict=True)]
        what = self._names[0] if len(self._names) == 1 else "scores, on average"
        caption = f"How far each column moves the {what}"
        return bar_chart("Mean |SHAP|", caption, bars or [Bar("no column is read", "", 0)])

    def of_column(self, index: int) -> Scene:
        """Draw a column's SHAP values against its own, for the score that it moves most."""
        feature, outcome = self._model.features[index], self._sizes[index].argmax()
        cells, values = feature.read(self._rows[:, index]), self._values[:, index, outcome]
        title, what = f"Effect of {feature.name}", self._names[outcome]
        is_drawn = np.isfinite(cells)
        if feature.categories or not is_drawn.any():
            codes = np.where(np.isnan(cells), len(feature.categories), feature.codes(cells))
            names = [*map(format_category, feature.categories), "(missing)", "(unseen)"]
            return _by_category(
                title, what, names, np.where(codes == UNSEEN, len(names) - 1, codes), values
            )

        caption = f"Added to the {what}"
        if np.isnan(cells).any():
            caption += f". A missing value adds {signed(values[np.isnan(cells)].mean(), 2)}"
        cells, values = cells[is_drawn], values[is_drawn]
        low, high = np.percentile(cells, [1, 99], method="nearest")
        if 0 < high - low < np.ptp(cells) / 2:  # a few outliers would squeeze the rest together
            is_inside = (low <= cells) & (cells <= high)
            caption += f". {counted(int((~is_inside).sum()), 'outlier')} not shown"
            cells, values = cells[is_inside], values[is_inside]
        x = Axis.around(feature.name, cells)
        if feature.type is ColumnType.DATE:
            days = np.linspace(x.low, x.high, 7)[1::2] // DAY * DAY
            x = x._replace(ticks={day: format_date(day) for day in days.tolist()})
        chart = Chart(title, caption, x, Axis.around("SHAP value", np.append(values, 0)))
        chart.guide([x.low, x.high], [0, 0])
        chart.scatter(cells, values)
        bins = np.searchsorted(np.linspace(x.low, x.high, _BINS + 1), cells)
        chart.line(_means(bins, cells), _means(bins, values), RED)
        return chart.scene


def waterfall(why: Explanation) -> Scene:
    """Draw the steps from the baseline to one row's score, with the largest first."""
    model = why.model
    if why.baseline is None or why.contributions is None:
        raise UnsupportedError("there is no waterfall: the model records no training rows or cover")
    weights, names = _outcomes(model)
    if isinstance(why.prediction, list):
        index, answer = 0, ", ".join(number(each, 6) for each in why.prediction[:3])
    elif model.classes:
        winner = model.classes.index(why.prediction)
        # Where two classes share their scores, `explain` prints those of the second.
        index = 1 if -1 in ReasonRanking(model, 1).signs else winner
        answer = f"{class_name(why.prediction)} ({percent(why.outputs[winner], 1)})"
    else:
        index, answer = 0, number(why.outputs[0], 6)
    parts = {name: float(weights[index] @ each) for name, each in why.contributions.items()}
    ranked = sorted(filter(parts.get, parts), key=lambda name: -abs(parts[name]))
    steps = _with_others([(f"{name} = {why.values[name]}", parts[name]) for name in ranked])
    total = float(weights[index] @ why.baseline)
    bars = [Bar("baseline", number(total), total, total, INK)]
    for (name, amount), text in zip(steps, alike([x for _, x in steps], sign="+"), strict=True):
        bars.append(Bar(name, text, total + amount, total, BLUE if amount > 0 else RED))
        total += amount
    bars.append(Bar("this row", number(total), total, total, INK))
    method = "SHAP values" if why.method is Method.SHAP else "path contributions"
    caption = f"What each column adds to the {names[index]}, as {method}"
    return bar_chart(f"Row {why.row:,}: {answer}", caption, bars, _WATERFALL_WIDTH, is_chain=True)


def _with_others(amounts: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """Add up the columns that there is no room for."""
    if len(rest := amounts[_MAX_BARS:]) < 2:
        return amounts
    return [*amounts[:_MAX_BARS], (f"{len(rest):,} other columns", sum(x for _, x in rest))]


def _outcomes(model: Model) -> tuple[Floats, list[str]]:
    """Return the weight of each score in each class or output, and a name for each weighted sum."""
    head = model.head
    is_direct = head.is_plain and head.link is Link.IDENTITY
    if not model.classes and model.n_outputs > 1:
        return np.eye(model.n_scores), [f"score of {name}" for name in score_names(model)]
    ranking = ReasonRanking(model, 1)
    if not model.classes:
        return ranking.weights, ["prediction" if is_direct else "score"]
    unit = "log-odds" if head.is_plain and head.link is Link.SIGMOID else "score"
    unit = "probability" if is_direct and not model.is_binary else unit
    names = [f"{unit} of {class_phrase(label)}" for label in model.classes]
    return ranking.weights * np.array(ranking.signs)[:, None], names


def _by_category(title: str, what: str, names: list[str], codes: Ints, values: Floats) -> Scene:
    present, counts = np.unique(codes, return_counts=True)
    means = _means(codes, values)
    common = np.argsort(-counts, kind="stable")[:_MAX_BARS]
    shown = sorted(common, key=lambda at: -means[at])
    bars = [
        Bar(names[present[at]], text, means[at], 0, BLUE if means[at] > 0 else RED)
        for at, text in zip(shown, alike(means[shown].tolist(), sign="+"), strict=True)
    ]
    scope = f", for the {len(bars)} most common values" if len(bars) < len(present) else ""
    return bar_chart(title, f"Mean added to the {what}{scope}", bars)


def _means(groups: Ints, values: Floats) -> Floats:
    """Return the mean of the values in each group that occurs, in the order of the groups."""
    dense = np.unique(groups, return_inverse=True)[1]
    return np.asarray(np.bincount(dense, values) / np.bincount(dense))
