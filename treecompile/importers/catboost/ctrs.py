"""A CTR is a statistic of the training rows that share a category, or a feature combination."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...support.arrays import Floats, Ints
from ...support.errors import ModelError
from ...support.limits import MAX_LOOKUP_ROWS, check_limit
from ..documents import Document, entry, unknown
from .combinations import Decoder, Keys

_EMPTY_BUCKET = 2**64 - 1
_LARGEST_RATE = 1e9
_MAX_COLUMNS = 16  # in one combination, as a tree has at most this many levels


@dataclass(frozen=True, eq=False)
class FeatureCombination:
    """The key of some CTRs: categorical columns, and then conditions on any columns."""

    columns: tuple[int, ...]
    """The positions of its columns among the categorical ones."""
    conditions: tuple[Document, ...]
    rows: Ints
    """The values that training saw: an unsigned hash for each column, then the conditions."""


@dataclass(frozen=True, eq=False)
class Ctr:
    description: Document
    combination: FeatureCombination
    counts: Floats
    """The counts for each of the combination's rows, and then zeros for an unseen row."""
    denominator: int

    @property
    def kind(self) -> str:
        return str(entry(self.description, "ctr_type", str))

    @cached_property
    def borders(self) -> NDArray[np.float32]:
        return np.unique(np.array(self.description["borders"], dtype=np.float32))

    @cached_property
    def bins(self) -> Ints:
        """The number of borders below the value of each row of `counts`."""
        with np.errstate(all="ignore"):
            values = (self._rates + self._single("shift")) * self._single("scale")
        return np.where(np.isnan(values), 0, np.searchsorted(self.borders, values))

    @cached_property
    def readable(self) -> tuple[Floats, Floats]:
        """The borders and the values as short decimals, with each value still in its own bin."""
        borders = self.borders.astype(float) / self._single("scale") - self._single("shift")
        rates = np.nan_to_num(self._rates.astype(float)).clip(-_LARGEST_RATE, _LARGEST_RATE)
        for unit in 10.0 ** np.arange(3, 13):
            if (np.diff(edges := np.floor(borders * unit)) > 0).all() and np.isfinite(edges).all():
                lowest, highest = np.append(-np.inf, edges + 1), np.append(edges, np.inf)
                values = np.rint(rates * unit).clip(lowest[self.bins], highest[self.bins])
                return edges / unit, values / unit + 0.0
        raise ModelError("the borders of a CTR do not ascend")

    @cached_property
    def _rates(self) -> NDArray[np.float32]:
        counts, bucket = self.counts, entry(self.description, "target_border_idx", int)
        if self.kind == "Borders":
            hits, total = counts[:, bucket + 1 :].sum(axis=1), counts.sum(axis=1)
        elif self.kind == "Buckets":
            hits, total = counts[:, bucket], counts.sum(axis=1)
        elif self.kind in ("Counter", "FeatureFreq"):
            hits, total = counts[:, 0], np.full(len(counts), self.denominator)
        elif self.kind in ("BinarizedTargetMeanValue", "FloatTargetMeanValue"):
            hits, total = counts[:, 0], counts[:, 1]
        else:
            raise unknown("CTR type", self.kind)
        hits = hits.astype(np.float32) + self._single("prior_numerator")
        with np.errstate(all="ignore"):  # CatBoost itself misspells "denominator"
            return np.asarray(hits / (total.astype(np.float32) + self._single("prior_denomerator")))

    def _single(self, key: str) -> np.float32:
        return np.float32(float(self.description[key]))


def read_ctrs(document: Document) -> list[Ctr]:
    descriptions = entry(document["features_info"], "ctrs", list, default=[])
    groups: dict[str, list[int]] = defaultdict(list)
    for at, description in enumerate(descriptions):
        groups[json.dumps(description["elements"])].append(at)
    parsed = [(*_split(descriptions[group[0]]["elements"]), group) for group in groups.values()]

    decoder, ctrs = Decoder(), {}
    for columns, conditions, group in sorted(parsed, key=lambda each: (len(each[0]), len(each[1]))):
        names = dict.fromkeys(descriptions[at]["identifier"] for at in group)
        tables = {name: _read_table(document["ctr_data"][name]) for name in names}
        keys = np.unique(np.concatenate([keys for keys, _ in tables.values()]))
        rows, which = decoder.decode(columns, len(conditions), keys)
        combination = FeatureCombination(columns, conditions, rows & 0xFFFFFFFF)
        for name, (own_keys, own_counts) in tables.items():
            counts = np.zeros((len(keys) + 1, own_counts.shape[1]))
            counts[np.searchsorted(keys, own_keys)] = own_counts
            counts = counts[np.append(which, -1)]
            denominator = entry(document["ctr_data"][name], "counter_denominator", int)
            for at in (at for at in group if descriptions[at]["identifier"] == name):
                ctrs[at] = Ctr(descriptions[at], combination, counts, denominator)
    return [ctrs[at] for at in range(len(descriptions))]


def _split(elements: list[Document]) -> tuple[tuple[int, ...], tuple[Document, ...]]:
    """Split a combination into its categorical columns, which come first, and its conditions."""
    count = sum(each["combination_element"] == "cat_feature_value" for each in elements)
    columns = tuple(entry(each, "cat_feature_index", int) for each in elements[:count])
    if not 0 < len(set(columns)) == count <= _MAX_COLUMNS:
        raise ModelError("a CTR has no categorical feature, or too many")
    return columns, tuple(elements[count:])


def _read_table(table: Document) -> tuple[Keys, Floats]:
    """Return a CTR table's keys, and a row of counts for each."""
    entries, stride = entry(table, "hash_map", list), entry(table, "hash_stride", int)
    if not 2 <= stride <= len(entries) or len(entries) % stride:
        raise ModelError("a CTR table has too many or too few entries")
    check_limit(len(entries) // stride, MAX_LOOKUP_ROWS + 1, "rows in a CTR table")
    keys = np.array(list(map(int, entries[::stride])), dtype=np.uint64)
    counts = np.array([entries[place::stride] for place in range(1, stride)], dtype=np.float64)
    return keys[keys != _EMPTY_BUCKET], counts.T[keys != _EMPTY_BUCKET]
