"""CTRs become derived features, which look their values up by categories and conditions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...analysis.clauses import format_category
from ...analysis.formula_text import format_keys
from ...model import Column, Feature, Formula, Label, LookupTable
from ...model.expressions import Expression, call, column
from ...model.operations import lookup
from ...support.arrays import Ints
from ...support.doubles import through_float32
from ..documents import entry
from .ctrs import Ctr, FeatureCombination

_FUNCTION_NAMES = {
    **dict.fromkeys(("Borders", "Buckets"), "target_rate"),
    **dict.fromkeys(("Counter", "FeatureFreq"), "frequency"),
    **dict.fromkeys(("BinarizedTargetMeanValue", "FloatTargetMeanValue"), "target_mean"),
}


@dataclass(frozen=True)
class ColumnTest:
    """A condition on one column: `x > border`, or a set of categories."""

    column: int
    border: float = np.nan
    missing_is_true: bool = False
    """For a categorical column, this is also the result for an unseen category."""
    exceptions: frozenset[int] | None = None
    """The hashes of the categories that give the opposite result."""


class CombinationKeys(NamedTuple):
    columns: list[int]
    conditions: list[ColumnTest]


def ctr_features(
    ctrs: Sequence[Ctr],
    keys: Mapping[FeatureCombination, CombinationKeys],
    columns: Sequence[Column],
    hashes: Mapping[int, Ints],
    classes: Sequence[Label],
) -> list[Feature]:
    """Return a feature for each CTR. The CTRs of one combination share a lookup table."""
    groups: dict[FeatureCombination, list[Ctr]] = defaultdict(list)
    for ctr in ctrs:
        groups[ctr.combination].append(ctr)
    features, taken = {}, {each.name for each in columns}
    for combination, group in groups.items():
        (categorical, conditions), rows = keys[combination], combination.rows.T
        listed = [np.searchsorted(hashes[at], x) for at, x in zip(categorical, rows, strict=False)]
        bits = zip(conditions, rows[len(categorical) :], strict=True)
        listed += [each ^ test.missing_is_true for test, each in bits]
        values = np.column_stack([ctr.readable[1] for ctr in group])
        table = LookupTable(np.column_stack(listed).astype(np.float64), values)
        terms = [*map(column, categorical), *(_flag(each, hashes) for each in conditions)]
        subject = format_keys(columns, terms)
        for position, ctr in enumerate(group):
            name = f"{_FUNCTION_NAMES[ctr.kind]}({'; '.join([subject, *_details(ctr, classes)])})"
            while name in taken:
                name += "'"
            taken.add(name)
            features[ctr] = Feature(Formula(name, lookup(table, *terms, position=position)))
    return [features[ctr] for ctr in ctrs]


def _flag(test: ColumnTest, hashes: Mapping[int, Ints]) -> Expression:
    """Write a test as a flag that is 0 for a missing value. Negate a test that is true for one."""
    if test.exceptions is None:
        threshold = through_float32(np.array([test.border], dtype=np.float32)).item()
        return call(
            "less_equal" if test.missing_is_true else "greater", column(test.column), threshold
        )
    code = np.searchsorted(hashes[test.column], list(test.exceptions)).astype(np.float64)
    return lookup(LookupTable(np.c_[code], np.c_[[1.0, 0.0]]), column(test.column))


def _details(ctr: Ctr, classes: Sequence[Label]) -> Iterator[str]:
    """Yield what tells a CTR from others of its combination: its target bucket and its prior."""
    n_buckets = ctr.counts.shape[1]
    if ctr.kind == "Buckets" or (ctr.kind == "Borders" and n_buckets > 2):
        bucket = entry(ctr.description, "target_border_idx", int)
        name = f"bucket {bucket}"
        if len(classes) == n_buckets:
            name = f"class {format_category(str(classes[bucket]))}"
        yield name if ctr.kind == "Buckets" else f"above {name}"
    if prior := float(ctr.description["prior_numerator"]):
        yield f"prior {prior:g}"
