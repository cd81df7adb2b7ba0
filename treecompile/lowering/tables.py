"""The table layout for languages with machine words: a node table, and masks where they pay."""

from typing import NamedTuple

import numpy as np

from ..support.arrays import Ints
from .layout import Layout
from .masks import plan_masks
from .nodes import NodeTable, node_table
from .program import Program

_MOST_WALKED_TREES = 128


class WordTables(NamedTuple):
    nodes: NodeTable
    exits: Ints
    """Each tree has a row with the node number of each exit. Without masks, that is its root."""
    blocks: list[tuple[range, list[Ints]]]
    """A block has its trees, and a table of splits for each lookup.

    A row there has a split's number, its tree in the block, and the range of its left exits.
    """

    @property
    def n_splits(self) -> int:
        return len(self.nodes.left)

    @property
    def most_exits(self) -> int:
        return len(self.exits[0])

    @property
    def bits(self) -> int:
        """The size of the smallest word that holds the exits of any tree."""
        return 32 if self.most_exits <= 32 else 64

    @property
    def most_trees(self) -> int:
        """The size of the largest block. Without masks, a walk takes this many trees at once."""
        walked = min(len(self.exits), _MOST_WALKED_TREES)
        return max((len(trees) for trees, _ in self.blocks), default=walked)

    @property
    def most_lookups(self) -> int:
        return max(len(lookups) for _, lookups in self.blocks)

    @property
    def needs_walk(self) -> bool:
        """Whether any split is left to walk. If none is, a tree's exits are its leaves."""
        n_masked = sum(len(splits) for _, lookups in self.blocks for splits in lookups)
        return n_masked < self.n_splits


def uses_tables(program: Program, few_splits: int) -> bool:
    """Return whether the trees are printed as tables, and not as if statements.

    If statements are faster for one tree, and for an ensemble of at most `few_splits` splits.
    """
    forest = program.model.forest
    is_large = forest.n_trees > 1 and len(forest.splits) > few_splits
    return program.layout is Layout.SIZE or (program.layout is Layout.SPEED and is_large)


def word_tables(program: Program, word_bits: int, *costs: float) -> WordTables:
    """Lay out the trees so that each one's exits fit in a word. `plan_masks` takes the costs."""
    forest, is_speed = program.model.forest, program.layout is Layout.SPEED
    nodes = node_table(forest, share_leaves=not (is_speed or program.reasons))
    if not (masks := is_speed and plan_masks(program.model, word_bits, *costs)):
        return WordTables(nodes, nodes.number[forest.roots, None], [])
    exits = np.zeros((forest.n_trees, max(map(len, masks.exits))), dtype=np.int64)
    for row, found in zip(exits, masks.exits, strict=True):
        row[: len(found)] = nodes.number[found]
    blocks = [
        (trees, [np.column_stack([nodes.number[x.nodes], x.places[:, :3]]) for x in lookups])
        for trees, lookups in masks.blocks
    ]
    return WordTables(nodes, exits, blocks)
