"""This module reads CatBoost's features and conditions. A true condition sends a row right."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from ...model import Column, ColumnType, Draft, Feature, Label
from ...model.hashing import unnamed_category
from ...support.arrays import Ints
from ...support.doubles import through_float32
from ...support.errors import ModelError, UnsupportedError
from ..documents import Document, entry, unknown
from .ctrs import Ctr, FeatureCombination, read_ctrs
from .lookups import ColumnTest, CombinationKeys, ctr_features

_NAN_IS_ABOVE = {"AsIs": False, "AsFalse": False, "AsTrue": True}
_LONGEST_SET = 50


class SplitConditions:
    """This numbers the distinct conditions as the trees are read, and then makes tests of them."""

    def __init__(self, document: Document) -> None:
        info = document["features_info"]
        self.tests: list[ColumnTest | tuple[Ctr, int]] = []
        """A pair is a CTR and the position of one of its borders."""
        for kind in ("text", "embedding", "estimated"):
            if info.get(f"{kind}_features"):
                raise UnsupportedError(f"the model has {kind} features: train without them")
        self._floats = _by_index(entry(info, "float_features", list, default=[]))
        self._categoricals = _by_index(entry(info, "categorical_features", list, default=[]))
        self._numbers: dict[tuple[Any, ...], int] = {}
        # A split names a CTR only by its place in the list of every border and one-hot value.
        first = sum(len(each.get("borders") or ()) for each in self._floats.values())
        first += sum(len(each.get("values", ())) for each in self._categoricals.values())
        ctrs = read_ctrs(document)
        borders = ((ctr, border) for ctr in ctrs for border in ctr.description["borders"])
        self._ctr_borders: dict[int, tuple[Ctr, float]] = dict(enumerate(borders, first))
        self._has_combinations = any(each.combination.rows.shape[1] > 1 for each in ctrs)

    def number(self, split: Document) -> int:
        """Return the position of a split's condition in `tests`, and add it if it is new."""
        key = tuple(split.items())
        if key not in self._numbers:
            self._numbers[key] = len(self.tests)
            self.tests.append(self._read(split))
        return self._numbers[key]

    def _read(self, split: Document) -> ColumnTest | tuple[Ctr, int]:
        if (kind := entry(split, "split_type", str)) != "OnlineCtr":
            return self._column_test(kind, split)
        ctr, border = self._ctr_borders[split["split_index"]]
        if border != split["border"]:
            raise ModelError("a split does not match the CTR that it names")
        place, rows = int(np.searchsorted(ctr.borders, np.float32(border))), ctr.combination.rows
        # A CTR of one column is a set of its categories. That needs no derived feature, and is
        # easier to read unless it is long.
        if rows.shape[1] > 1 or (self._has_combinations and len(rows) > _LONGEST_SET):
            return ctr, place
        is_true = ctr.bins > place
        exceptions = frozenset(rows[is_true[:-1] != is_true[-1], 0].tolist())
        (column,) = self._columns_of(ctr)
        return ColumnTest(column, missing_is_true=bool(is_true[-1]), exceptions=exceptions)

    def _column_test(self, kind: str, condition: Document) -> ColumnTest:
        """Splits and the conditions in a combination have different names for the same kinds."""
        if kind in ("FloatFeature", "float_feature"):
            feature = self._floats[condition["float_feature_index"]]
            is_above = _NAN_IS_ABOVE[feature["nan_value_treatment"]] and feature["has_nans"]
            return ColumnTest(
                feature["flat_feature_index"], float(condition["border"]), bool(is_above)
            )
        if kind in ("OneHotFeature", "cat_feature_exact_value"):
            column = self._categoricals[condition["cat_feature_index"]]["flat_feature_index"]
            return ColumnTest(column, exceptions=frozenset([condition["value"] & 0xFFFFFFFF]))
        raise unknown("split type", kind)

    def _columns_of(self, ctr: Ctr) -> list[int]:
        return [self._categoricals[at]["flat_feature_index"] for at in ctr.combination.columns]

    def apply(self, draft: Draft, classes: Sequence[Label]) -> tuple[Feature, ...]:
        """Replace the condition numbers in `draft.feature` with tests, and return the features.

        A categorical column is known by its hashes, in ascending order.
        """
        ctrs = list(dict.fromkeys(x[0] for x in self.tests if not isinstance(x, ColumnTest)))
        keys = {
            ctr.combination: CombinationKeys(
                self._columns_of(ctr),
                [
                    self._column_test(x["combination_element"], x)
                    for x in ctr.combination.conditions
                ],
            )
            for ctr in ctrs
        }
        hashes = self._hashes(keys)
        columns = [
            Column(
                name,
                ColumnType.TEXT,
                tuple(map(unnamed_category, hashes[at].tolist())),
                hashed=True,
            )
            if at in hashes
            else Column(name, float32=True)
            for at, name in enumerate(self._names())
        ]
        self._rewrite(draft, {ctr: at for at, ctr in enumerate(ctrs, len(columns))}, hashes)
        return *map(Feature, columns), *ctr_features(ctrs, keys, columns, hashes, classes)

    def _rewrite(self, draft: Draft, feature_of: dict[Ctr, int], hashes: dict[int, Ints]) -> None:
        tests = [
            x if isinstance(x, ColumnTest) else ColumnTest(feature_of[x[0]]) for x in self.tests
        ]
        thresholds = through_float32(np.array([x.border for x in tests], dtype=np.float32))
        for number, test in enumerate(self.tests):
            if not isinstance(test, ColumnTest):
                thresholds[number] = test[0].readable[0][test[1]]
        splits = np.flatnonzero(draft.left >= 0)
        numbers = draft.feature[splits]
        is_true = np.array([test.missing_is_true for test in tests], dtype=bool)
        draft.feature[splits] = np.array([test.column for test in tests])[numbers]
        draft.threshold[splits] = thresholds[numbers]
        draft.missing_left[splits] = ~is_true[numbers]

        sets = {
            number: np.searchsorted(hashes[test.column], list(test.exceptions)).tolist()
            for number, test in enumerate(tests)
            if test.exceptions is not None
        }
        is_set = np.isin(numbers, list(sets))
        pairs = zip(splits[is_set].tolist(), numbers[is_set].tolist(), strict=True)
        draft.categories = {node: sets[number] for node, number in pairs}
        draft.swap_children(splits[is_set & ~is_true[numbers]])

    def _names(self) -> list[str]:
        features = [*self._floats.values(), *self._categoricals.values()]
        given = {
            entry(each, "flat_feature_index", int): each.get("feature_id") for each in features
        }
        if sorted(given) != list(range(len(features))):
            raise ModelError("the model's features are not numbered in order")
        names = [given[column] or str(column) for column in range(len(features))]
        is_unnamed = all(name == str(column) for column, name in enumerate(names))
        return [f"f{name}" for name in names] if is_unnamed else names

    def _hashes(self, keys: dict[FeatureCombination, CombinationKeys]) -> dict[int, Ints]:
        """Return, for each categorical column, the hashes that some test depends on."""
        none = np.zeros(0, dtype=np.int64)
        needed = {each["flat_feature_index"]: [none] for each in self._categoricals.values()}
        for test in chain(self.tests, *(each.conditions for each in keys.values())):
            if isinstance(test, ColumnTest) and test.exceptions:
                needed[test.column].append(np.array(list(test.exceptions)))
        for combination, each in keys.items():
            for column, listed in zip(each.columns, combination.rows.T, strict=False):
                needed[column].append(np.unique(listed))
        return {column: np.unique(np.concatenate(each)) for column, each in needed.items()}


def _by_index(features: list[Document]) -> dict[int, Document]:
    return {entry(each, "feature_index", int): each for each in features}
