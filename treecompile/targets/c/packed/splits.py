"""The trees' tests, as comparisons of keys."""

from dataclasses import dataclass

import numpy as np

from ....lowering.sets import CategorySets
from ....lowering.spans import with_thresholds_between_spans
from ....model import NONE, UNSEEN, Feature, Model
from ....support.arrays import Ints
from .bit_tables import BitTable, FieldScale, distinct_rows, total_size
from .keys import FloatKeys, IntegerKeys, PackedKeys, RankKeys

_MISSING, _OTHER = 0, 1  # These slots come before those of the categories.
_INDIRECTION_BYTES = 16  # It takes this much code to go from a split to a shared test.

_TEST_FIELDS = ("split_feature", "split_operand", "split_is_set")


@dataclass(frozen=True)
class PackedSplits:
    """The tables that lead from a row to its leaves."""

    model: Model
    """The model, with no threshold inside a span, so that inputs can be compared as they are."""
    keys: PackedKeys
    trees: BitTable
    offsets: list[BitTable]
    """This is empty if every tree adds to all the scores."""
    nodes: list[BitTable]
    bound: FieldScale
    """It turns the operand of a threshold test into the highest key that goes left."""
    intervals: list[BitTable]
    """This is empty unless some feature has categories, or numbers that count as missing."""
    sets: BitTable | None
    set_starts: dict[tuple[int, tuple[int, ...]], int]
    """The first bit of each set, by its feature and its codes."""

    @property
    def shared_tables(self) -> list[BitTable]:
        """The tables that are read whether the splits are records or branches in the code."""
        sets = [self.sets] if self.sets else []
        return [*self.offsets, *self.intervals, *sets, *self.keys.tables]


def pack_splits(model: Model, single: bool, whole_numbers: range | None) -> PackedSplits:
    """Pack the splits in preorder, without the leaves. A walk counts the leaves that it passes."""
    model = with_thresholds_between_spans(model, single and not whole_numbers)
    keys: PackedKeys
    if whole_numbers:
        keys = IntegerKeys(whole_numbers)
    else:
        keys = FloatKeys() if single else RankKeys.for_model(model)
    forest, splits, sets = model.forest, model.forest.splits, CategorySets(model.forest)
    is_set = forest.category_set[splits] != NONE
    slots = _category_slots(sets)
    bounds = keys.of(forest.threshold[splits[~is_set]])
    bound = FieldScale.of(bounds)
    operand = np.zeros(len(splits), dtype=np.int64)
    operand[~is_set] = bound.store(bounds)
    set_starts, members = _pack_sets(sets, slots)
    operand[is_set] = set_starts[sets.of_node[splits[is_set]]]
    fields = {
        "split_on_left": forest.leaf_counts[splits + 1] - 1,
        "split_feature": forest.feature[splits],
        "split_operand": operand,
        "split_missing_left": forest.missing_left[splits].astype(np.int64),
    }
    if is_set.any():
        fields["split_is_set"] = is_set.astype(np.int64)
    firsts = np.concatenate([[0], np.cumsum(~forest.is_leaf)])[forest.starts]
    offsets = BitTable("offsets", {"tree_first_score": forest.offsets})
    return PackedSplits(
        model,
        keys,
        BitTable("trees", {"tree_first_split": firsts}),
        [offsets] if model.n_scores > forest.width else [],
        _smallest_nodes(fields),
        bound,
        _pack_intervals(model, slots, keys),
        BitTable("sets", {"set_byte": members}) if is_set.any() else None,
        dict(zip(zip(sets.features, sets.codes, strict=True), set_starts.tolist(), strict=True)),
    )


def _smallest_nodes(fields: dict[str, Ints]) -> list[BitTable]:
    """Return one table, or two if enough splits have the same test."""
    shared = [name for name in _TEST_FIELDS if name in fields]
    tests, which = distinct_rows(np.column_stack([fields[name] for name in shared]))
    own = {name: column for name, column in fields.items() if name not in shared}
    one = [BitTable("splits", fields)]
    two = [
        BitTable("splits", own | {"split_test": which}),
        BitTable("tests", dict(zip(shared, tests.T, strict=True)), via="split_test"),
    ]
    return two if total_size(two) + _INDIRECTION_BYTES < total_size(one) else one


def _category_slots(sets: CategorySets) -> dict[int, dict[int, int]]:
    """Give a slot to each category that some set holds, by feature and then by code."""
    listed: dict[int, set[int]] = {}
    for feature, codes in zip(sets.features, sets.codes, strict=True):
        listed.setdefault(feature, set()).update(codes)
    return {
        feature: {code: slot for slot, code in enumerate(sorted(codes), _OTHER + 1)}
        for feature, codes in listed.items()
    }


def _pack_sets(sets: CategorySets, slots: dict[int, dict[int, int]]) -> tuple[Ints, Ints]:
    """Return where each set starts, and bytes with a bit for each slot. Sets share their zeros."""
    starts: list[int] = []
    ones: list[int] = []
    end = start = 0
    for feature, codes in zip(sets.features, sets.codes, strict=True):
        members = [slots[feature][code] for code in codes]
        # The last set's zeros must stay zero, and its ones must lie before this set's first slot.
        start = max(ones[-1] if ones else 0, end - members[0] if members else 0, start)
        starts.append(start)
        ones += [start + slot for slot in members]
        end = max(end, start + _OTHER + 1 + len(slots[feature]))
    bits = np.zeros(end, dtype=bool)
    bits[ones] = True
    packed = np.packbits(bits, bitorder="little").astype(np.int64)
    return np.array(starts, dtype=np.int64), packed


def _pack_intervals(
    model: Model, slots: dict[int, dict[int, int]], keys: PackedKeys
) -> list[BitTable]:
    intervals = [np.zeros((0, 3), dtype=np.int64)] * len(model.features)
    for index in model.forest.used_features:
        if index in slots or model.features[index].missing_spans:
            intervals[index] = _intervals(model.features[index], slots.get(index, {}), keys)
    counts = np.cumsum([0, *map(len, intervals)])
    if not (counts[-1] or slots):
        return []
    key, slot_at, slot_above = np.concatenate(intervals).T
    return [
        BitTable("features", {"feature_first_interval": counts}),
        BitTable(
            "intervals",
            {"interval_key": key, "interval_slot_at": slot_at, "interval_slot_above": slot_above},
        ),
    ]


def _intervals(feature: Feature, slots: dict[int, int], keys: PackedKeys) -> Ints:
    """Return a row for each change of slot: a key, its slot, and the slot of the keys above it."""
    spans = [feature.category_spans[code] for code in slots] + list(feature.missing_spans)
    lows, highs = keys.of(np.reshape(np.array(spans, dtype=np.float64), (-1, 2))).T
    # A span can begin between two integers, and then the key of its low end lies outside it.
    starts = np.unique(np.concatenate([lows, lows + 1, highs + 1]).clip(keys.lowest, keys.highest))
    values = feature.read(keys.values(starts))
    codes = feature.codes(values).tolist()
    found = [_OTHER if code == UNSEEN else slots.get(code, _OTHER) for code in codes]
    found = np.where(np.isnan(values), _MISSING, found).tolist()
    intervals: list[list[int]] = []
    above = _OTHER
    for key, slot in zip(starts.tolist(), found, strict=True):
        if intervals and intervals[-1][0] == key - 1:
            intervals[-1][2] = slot
        elif slot != above:
            intervals.append([key, slot, slot])
        above = slot
    return np.array(intervals, dtype=np.int64).reshape(-1, 3)
