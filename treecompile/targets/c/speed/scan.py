"""Tables for the scan kernel, which scores a block of rows by bit slicing.

A *mask* has a bit for each row. All masks lie in one array, in this order: two constants, the
slots that splits write to, the bits of the leaf numbers, each input's masks, and a stage's sets.
"""

from functools import cached_property

import numpy as np

from ....lowering.ranks import RankedInput, Ranking
from ....lowering.visits import node_depths
from ....model import NONE
from ....support.arrays import Floats, Ints
from ..literals import CArray, unsigned_bits
from .entries import ranking_cycles
from .sets import SETS_PER_WORD, SetBits
from .trees import TreeShapes, count_up_to

STACK_BYTES = 96 * 1024

_ALL, _NONE, _FIRST_SLOT = 0, 1, 2
_WINDOW = 256
_FOLD = 8  # The code gathers the masks of this many splits at a time.
_MOST_SLOTS = 1024
_MOST_LEAVES = 1 << 16
_RUN_TREES = 16
_STAGE_SETS = 384
_WIDTHS = (64, 32, 16, 8)


class Scan:
    """A *run* is some trees that add to the same scores. A *window* is 256 splits of a tree."""

    window = _WINDOW

    def __init__(self, ranking: Ranking, trees: TreeShapes, lookup_bytes: int = 0) -> None:
        self.ranking, self.trees, self._lookup_bytes = ranking, trees, lookup_bytes
        forest = trees.forest
        # Sorting keeps each score's trees in order, unless two trees share only some scores.
        is_aligned = not (forest.offsets % forest.width).any()
        self.order: Ints = np.argsort(forest.offsets * is_aligned, kind="stable")
        self._divide_into_runs()
        self.bits = SetBits(ranking, self._stage_of_tree)

        self.leaf_bits = max(int(trees.leaf_counts.max() - 1).bit_length(), 1)
        self.leaf_bytes = -(-self.leaf_bits // 8)
        self._padded = -(-(trees.leaf_counts - 1) // _FOLD) * _FOLD
        self._spare = _FIRST_SLOT + min(int(self._padded.max()), _WINDOW)
        self.first_bit = _FIRST_SLOT
        if not trees.is_symmetric:
            tree = forest.tree_of[forest.splits]
            self.first_bit = self._spare + int(np.bincount(tree, self._spans_windows).max())
        n_bits = max(8 * self.leaf_bytes + 1, unsigned_bits(ranking.top))
        self.first_input = self.first_bit + n_bits

        layouts = [_mask_layout(each) for each in ranking.inputs[: ranking.n_ranked]]
        self._shifts, self._highs, sizes = np.array(layouts, dtype=np.int64).reshape(-1, 3).T
        self._firsts = self.first_input + np.cumsum(sizes) - sizes
        self.first_set = self.first_input + int(sizes.sum())
        self._place_bundles()
        self.width = next((each for each in _WIDTHS if each * self._masks_in_all <= STACK_BYTES), 0)
        """The widest mask, in bytes, that the stack has room for."""

    @property
    def fits(self) -> bool:
        has_slots = self.first_bit <= _MOST_SLOTS
        return bool(self.width and has_slots and self.trees.leaf_counts.max() <= _MOST_LEAVES)

    @property
    def permutes(self) -> bool:
        """AVX-512 can hold a small tree's leaves in registers. It always reads 64 of them."""
        return self.width == 64 and self.leaf_bits <= 6 and self.trees.forest.width == 1

    @property
    def block_cycles(self) -> float:
        """A rough cost of one block, however few rows it has."""
        bit_splits = self.trees.bit_splits
        splits = int(self._padded.sum()) if bit_splits is None else bit_splits.size
        masks = 4 * self.n_masks + 60 * self.ranking.n_ranked + 500 * len(self.bits.bundles)
        return 5.5 * splits + 60 * len(self.order) + masks

    @property
    def row_cycles(self) -> float:
        """A rough cost that each row adds to its block."""
        return ranking_cycles(self.ranking) + self.trees.forest.n_trees

    @property
    def _masks_in_all(self) -> int:
        """The stack that a block needs, counted in masks. A byte for each row equals 8 masks."""
        model, inputs = self.ranking.model, self.ranking.inputs
        sums = 8 * model.n_scores if self.ranking.single or model.n_scores > model.n_outputs else 0
        ranks = 4 * (1 + len(inputs) - self.ranking.n_ranked)
        row_bytes = self.run_trees * self.leaf_bytes + ranks + sums + self._lookup_bytes
        return self.n_masks + 8 * row_bytes

    def _divide_into_runs(self) -> None:
        forest, ranking = self.trees.forest, self.ranking
        is_few = len(np.unique(ranking.test[ranking.is_set])) <= _STAGE_SETS
        sets = np.add.reduceat(ranking.is_set, forest.roots)[self.order] * (not is_few)
        offsets = forest.offsets[self.order].tolist()
        starts, held = [0], 0
        for position, count in enumerate(sets.tolist()):
            is_full = position - starts[-1] == _RUN_TREES or (held and held + count > _STAGE_SETS)
            if is_full or offsets[position] != offsets[starts[-1]]:
                starts.append(position)
                held = 0
            held += count
        self._run_sizes = np.diff([*starts, forest.n_trees])
        self._run_offsets = forest.offsets[self.order[starts]]
        self.run_trees = int(self._run_sizes.max())
        self._stage_of_tree = np.zeros(forest.n_trees, dtype=np.int64)
        if not is_few:
            self._stage_of_tree[self.order] = np.repeat(np.arange(len(starts)), self._run_sizes)

    def _place_bundles(self) -> None:
        """Each bundle writes 64 masks, and the next bundle overwrites those that are unused."""
        self._bundle_masks: list[int] = []
        stage, place = 0, self.first_set
        for bundle in self.bits.bundles:
            if bundle.stage != stage:
                stage, place = bundle.stage, self.first_set
            self._bundle_masks.append(place)
            place += len(bundle.nodes)
        ends = (each + SETS_PER_WORD for each in self._bundle_masks)
        self.n_masks = max(ends, default=self.first_set)

    @cached_property
    def _spans_windows(self) -> Ints:
        """A split has a 1 here if several windows need it. It then gets a slot of its own."""
        first, _, end = self.trees.boundaries()
        return np.where(first // _WINDOW != (end - 2) // _WINDOW, 1, 0)

    def inputs(self) -> CArray:
        inputs = self.ranking.inputs[: self.ranking.n_ranked]
        has_second_entry = [not each.missing_rank for each in inputs]
        return CArray.of_records(self._firsts, self._shifts, self._highs, has_second_entry)

    def bundles(self) -> CArray:
        bundles = self.bits.bundles
        inputs = [each.input - self.ranking.n_ranked for each in bundles]
        return CArray.of_records(inputs, [each.first_word for each in bundles], self._bundle_masks)

    def runs(self) -> CArray:
        stages = np.array([each.stage for each in self.bits.bundles], dtype=np.int64)
        bundles = np.bincount(stages, minlength=len(self._run_sizes))
        return CArray.of_records(self._run_sizes, self._run_offsets, bundles)

    def tree_records(self) -> CArray:
        trees = self.trees
        return CArray.of_records(trees.first_leaves[self.order], self._padded[self.order])

    def program(self) -> tuple[CArray, CArray | None]:
        """Return the splits in the order that they are run, and how many each window has."""
        if self.trees.bit_splits is not None:
            return CArray.of_bits(self._tests(self.trees.bit_splits[self.order].ravel())), None
        tree, window, progress, words = map(np.concatenate, zip(*self._steps(), strict=True))
        counts = -(-self._padded[self.order] // _WINDOW)
        window += (np.cumsum(counts) - counts)[np.argsort(self.order)][tree]
        in_order = words[np.argsort(window + progress, kind="stable")]
        return CArray.of_bits(in_order), CArray.of_unsigned(np.bincount(window))

    def _steps(self) -> list[tuple[Ints, Ints, Floats, Ints]]:
        """Return three kinds of step: splits, copies out of their own slots, and padding.

        Each step has a tree, a window, a position in the window from 0 to 1, and a word.
        """
        forest, trees = self.trees.forest, self.trees
        splits, spans = forest.splits, self._spans_windows
        tree = forest.tree_of[splits]
        first, middle, end = trees.boundaries()
        home = _FIRST_SLOT + (middle - 1) % _WINDOW
        earlier = np.cumsum(spans) - spans
        slot = np.where(spans, self._spare + earlier - earlier[np.searchsorted(tree, tree)], home)

        # Tree t's boundaries, one more than its leaves, start at first_leaves[t] + t.
        start = trees.first_leaves[tree] + tree
        slot_at = np.full(forest.n_leaves + forest.n_trees, _NONE)
        slot_at[start], slot_at[start + middle] = _ALL, slot
        words = self._tests(splits) | _slots(slot_at[start + first], slot_at[start + end], slot)

        copied = np.flatnonzero(spans)
        lacking = self._padded - (trees.leaf_counts - 1)
        padded_tree = np.repeat(np.arange(forest.n_trees), lacking)
        pad = trees.leaf_counts[padded_tree] - 1 + count_up_to(lacking)
        copies = _slots(_NONE, slot[copied], home[copied])
        padding = _slots(_NONE, _NONE, _FIRST_SLOT + pad % _WINDOW)
        return [
            (tree, first // _WINDOW, self._progress()[splits], words),
            (tree[copied], (middle[copied] - 1) // _WINDOW, np.full(len(copied), 0.999), copies),
            (padded_tree, pad // _WINDOW, np.zeros(len(pad)), padding),
        ]

    def _progress(self) -> Floats:
        """Return how far along its longest path each split lies, from 0 to below 1.

        In that order, a split comes after its ancestors, and seldom has to wait for their results.
        """
        forest = self.trees.forest
        depths = node_depths(forest)
        deepest = depths.copy()
        for splits in reversed(forest.levels):
            deepest[splits] = np.maximum(deepest[splits + 1], deepest[forest.right[splits]])
        return np.asarray(0.99 * depths / deepest.clip(min=1))

    def _tests(self, nodes: Ints) -> Ints:
        """Return the high and the low mask of each test, times 4 to suit scaled addressing."""
        ranking = self.ranking
        high, low = np.full(len(nodes), _ALL), np.full(len(nodes), _NONE)
        is_set = ranking.is_set[nodes]
        sets = nodes[is_set]
        low[is_set] = np.take(self._bundle_masks, self.bits.bundle[sets]) + self.bits.bit[sets]

        is_ranked = (nodes != NONE) & ~is_set
        ranked = nodes[is_ranked]
        index, least = ranking.input[ranked], ranking.least[ranked]
        first, shift = self._firsts[index], self._shifts[index]
        low[is_ranked] = first + (least & (1 << shift) - 1)
        view = ranking.reads_second[ranked] * self._highs[index]
        high[is_ranked] = first + (1 << shift) + view + (least >> shift)
        return np.asarray(4 * high | 4 * low << 16)


def _mask_layout(source: RankedInput) -> tuple[int, int, int]:
    """Return the bits of a rank's low digit, the masks of its high digit, and the masks in all."""
    views = 1 if source.missing_rank else 2
    highs = {
        shift: (source.n_ranks - 1 >> shift) + 2 for shift in range(1, source.n_ranks.bit_length())
    }
    shift = min(highs, key=lambda each: (1 << each) + views * highs[each])
    return shift, highs[shift], (1 << shift) + views * highs[shift]


def _slots(entering: Ints | int, beyond: Ints | int, result: Ints) -> Ints:
    return entering << 32 | beyond << 42 | result << 52
