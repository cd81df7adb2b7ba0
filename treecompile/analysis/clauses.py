"""Merging the tests on a path into one clause for each feature, and printing that clause."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..model import NONE, Column, ColumnType, Feature, Forest, Model, Span
from ..model.dates import format_date, shortest_date
from ..support.wording import listing, plain_number, printable

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


class Clause(NamedTuple):
    """The values of one feature that a path allows. By default it allows every value."""

    above: float | None = None
    at_most: float = math.inf
    among: frozenset[int] | None = None
    """The only categories allowed. None allows unseen categories, and any that is not excluded."""
    excluded: frozenset[int] = frozenset()
    missing: bool = True

    def narrowed(self, forest: Forest, split: int, goes_left: bool) -> "Clause":
        """Return the values that this clause allows and that take one branch of a split."""
        above, at_most, among, excluded, missing = self
        if (category_set := forest.category_set.item(split)) != NONE:
            codes = forest.category_sets[category_set]
            if goes_left:
                among = frozenset(codes) if among is None else among.intersection(codes)
            else:
                excluded = excluded.union(codes)
        elif goes_left:
            at_most = min(at_most, forest.threshold.item(split))
        else:
            above = max(-math.inf if above is None else above, forest.threshold.item(split))
        missing = missing and forest.missing_left.item(split) == goes_left
        return Clause(above, at_most, among, excluded, missing)


class Phrase(NamedTuple):
    """A clause as the texts `before` and `after` the feature's name, and what it `also` allows."""

    before: str
    after: str
    also: tuple[str, ...] = ()

    def about(self, name: str) -> str:
        also = f" (or {' or '.join(self.also)})" if self.also else ""
        return f"{self.before}{name} {self.after}{also}"


class ClauseFormatter:
    """Prints a model's clauses. To save space, it can round thresholds and shorten long sets."""

    def __init__(self, model: Model, digits: int | None = None, max_categories: int | None = None):
        self._features = model.features
        self._digits = digits
        self._max_categories = max_categories
        self.names = [format_name(feature.name) for feature in model.features]

    def text(self, feature: int, clause: Clause) -> str:
        """Print a clause. The text is empty if the clause allows every value."""
        phrase = self.phrase(feature, clause)
        return "" if phrase is ANYTHING else phrase.about(self.names[feature])

    def is_possible(self, feature: int, clause: Clause) -> bool:
        return clause.missing or self._present(self._features[feature], clause) is not None

    def phrase(self, feature: int, clause: Clause) -> Phrase:
        present = self._present(self._features[feature], clause)
        if present is None:
            return Phrase("", "is missing" if clause.missing else "is impossible")
        if present is ANYTHING:
            return ANYTHING if clause.missing else Phrase("", "is present")
        before, after, also = present
        return Phrase(before, after, (*also, "missing")) if clause.missing else present

    def _present(self, feature: Feature, clause: Clause) -> Phrase | None:
        """Describe the values that are not missing, or return None if the clause allows none."""
        if clause.above is not None and clause.above >= clause.at_most:
            return None
        if clause.excluded and clause.among is None and _is_all_bins(feature):
            clause = clause._replace(among=frozenset(range(len(feature.categories))))
        if clause.among is not None:
            allowed = _within(feature, clause, clause.among - clause.excluded)
            if has_bins(feature) and len(ranges := _ranges(feature, allowed)) == 1:
                return self._bounds(ranges[0], feature.column)
            return Phrase("", self._membership(feature, allowed, "=", "in")) if allowed else None
        bounds = self._bounds(clause, feature.column)
        if not clause.excluded or not (excluded := _within(feature, clause, clause.excluded)):
            return bounds
        if bounds is not ANYTHING:
            return bounds._replace(after=f"{bounds.after} except {self._set(feature, excluded)}")
        left_over = len(feature.categories) - len(excluded)
        if not left_over:
            return Phrase("", "is unseen")
        if left_over < len(excluded) or feature.type is ColumnType.BOOLEAN:
            allowed = sorted(set(range(len(feature.categories))) - clause.excluded)
            return Phrase("", self._membership(feature, allowed, "=", "in"), ("unseen",))
        return Phrase("", self._membership(feature, excluded, "!=", "not in"))

    def _bounds(self, clause: Clause, column: Column) -> Phrase:
        upper = ""
        if clause.at_most < math.inf:
            number, goes_left = self._threshold(clause.at_most, column)
            upper = f"<= {number}" if goes_left else f"< {number}"
        if clause.above is None:
            return Phrase("", upper) if upper else ANYTHING
        number, goes_left = self._threshold(clause.above, column)
        if upper:
            return Phrase(f"{number} < " if goes_left else f"{number} <= ", upper)
        return Phrase("", f"> {number}" if goes_left else f">= {number}")

    def _threshold(self, threshold: float, column: Column) -> tuple[str, bool]:
        if column.type is ColumnType.DATE:
            date, goes_left = shortest_date(threshold)
            return format_date(date), goes_left
        return format_threshold(threshold, column.float32, self._digits)

    def _membership(self, feature: Feature, codes: list[int], one: str, several: str) -> str:
        if len(codes) == 1 and not has_bins(feature):
            return f"{one} {format_category(feature.categories[codes[0]])}"
        return f"{several} {self._set(feature, codes)}"

    def _set(self, feature: Feature, codes: list[int]) -> str:
        if has_bins(feature):
            names = [self._range(each, feature.column) for each in _ranges(feature, codes)]
        else:
            names = [format_category(feature.categories[code]) for code in codes]
        return "{" + listing(names, self._max_categories or len(names)) + "}"

    def _range(self, bounds: Clause, column: Column) -> str:
        """Print a range as "< 18", or as "[30, 45)" for 30 <= x < 45."""
        before, after, _ = self._bounds(bounds, column)
        if not before:
            return after
        (low, opening), (closing, high) = before.split(), after.split()
        return f"{'(' if opening == '<' else '['}{low}, {high}{')' if closing == '<' else ']'}"


ANYTHING = Phrase("", "is anything")


def format_name(name: str) -> str:
    """Quote a feature's name if it could be read as a part of the rule around it."""
    is_clear = name and name == name.strip() and name.isprintable()
    outside = re.sub(r'(?<=\w)\([^()"]*\)', "", name)  # as in "rate(city, age > 40)"
    return name if is_clear and not re.search(r'["<>={}]| AND ', outside) else quoted(name)


def format_category(category: str | float) -> str:
    if not isinstance(category, str):
        return plain_number(category)
    is_clear = re.fullmatch(r"\w([\w .+/&'-]*[\w.+])?", category) and " AND " not in category
    return category if is_clear else quoted(category)


def quoted(text: str) -> str:
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def has_bins(feature: Feature) -> bool:
    """Return whether the categories are ranges, and not numbers that a library rounds."""
    return bool(feature.spans) and _are_bins(feature.spans)


@lru_cache(maxsize=256)
def _are_bins(spans: tuple[Span, ...]) -> bool:
    lows, highs = np.array(spans).T
    with np.errstate(all="ignore"):
        is_one_number = (highs - lows <= 1e-3 * np.abs(lows)) & np.isfinite(lows)
        is_truncated = (np.trunc(lows + 1e-6) >= np.trunc(highs - 1e-6)) & (highs - lows > 0.99)
    return not (is_one_number | is_truncated | (highs - lows < 1e-30)).all()


def _is_all_bins(feature: Feature) -> bool:
    """Return whether every number is in a bin or missing, so that none is unseen."""
    if not has_bins(feature):
        return False
    lows, highs = zip(*sorted(feature.spans + feature.missing_spans), strict=True)
    starts = (-math.inf, *(math.nextafter(high, math.inf) for high in highs[:-1]))
    return lows == starts and highs[-1] == math.inf


def _ranges(feature: Feature, codes: list[int]) -> list[Clause]:
    """Convert bins to ranges, and join those that are neighbours."""
    ranges: list[Clause] = []
    for low, high in (feature.spans[code] for code in codes):
        above = None if low == -math.inf else math.nextafter(low, -math.inf)
        if ranges and ranges[-1].at_most == above:
            above = ranges.pop().above
        ranges.append(Clause(above, high))
    return ranges


def _within(feature: Feature, clause: Clause, codes: Iterable[int]) -> list[int]:
    """Keep the categories that the clause's thresholds allow, in ascending order."""
    value, above = feature.category_values.item, clause.above
    return sorted(
        code
        for code in codes
        if value(code) <= clause.at_most and (above is None or value(code) > above)
    )


@lru_cache(maxsize=4096)
def format_threshold(threshold: float, is_float32: bool, digits: int | None) -> tuple[str, bool]:
    """The shorter of the last number that goes left and the first that goes right, and which it is.

    So `<= 2.4499999999999997` is printed as `< 2.45`. The flag is true if the number goes left.
    """
    lower, upper = threshold, math.nextafter(threshold, math.inf)
    if is_float32 and abs(threshold) < _LARGEST_FLOAT32:
        with np.errstate(under="ignore"):
            last = np.float32(threshold)
            if float(last) > threshold:
                last = np.nextafter(last, np.float32(-np.inf))
            lower, upper = float(str(last)), float(str(np.nextafter(last, np.float32(np.inf))))
    left, right = plain_number(lower + 0.0), plain_number(upper + 0.0)  # adding 0 turns -0 into 0
    goes_left = len(left) <= len(right) + 1 or math.isinf(upper)
    if digits is not None and 0 < abs(value := lower if goes_left else upper) < math.inf:
        decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 1)
        return plain_number(round(value, decimals)), goes_left
    return left if goes_left else right, goes_left
