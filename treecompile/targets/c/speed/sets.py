"""Category sets as bits. For up to 64 sets of one input, each rank has one word."""

from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....lowering.ranks import Ranking
from ....support.arrays import Ints
from ..literals import CArray

SETS_PER_WORD = 64


class SetBundle(NamedTuple):
    """Up to 64 sets of one input."""

    stage: int
    input: int
    first_word: int
    nodes: Ints
    """A split that tests each set."""


class SetBits:
    """A *stage* is a run of trees. Each stage has its own bundles of sets."""

    def __init__(self, ranking: Ranking, stage_of_tree: Ints) -> None:
        self.ranking = ranking
        forest = ranking.model.forest
        nodes = np.flatnonzero(ranking.is_set)
        stages = stage_of_tree[forest.tree_of[nodes]]
        described = np.column_stack([stages, ranking.input[nodes], ranking.test[nodes]])
        distinct, example, which = np.unique(described, True, True, axis=0)
        changes = np.flatnonzero(np.diff(distinct[:, :2], axis=0, prepend=-1).any(axis=1))

        self.bundles: list[SetBundle] = []
        self.n_words = ranking.top + 1 if nodes.size else 0
        """The first words are empty: a threshold test reads them as its set."""
        bundle, bit = np.zeros((2, len(distinct)), dtype=np.int64)
        for start, end in pairwise([*changes.tolist(), len(distinct)]):
            stage, index = distinct[start, :2].tolist()
            for first in range(start, end, SETS_PER_WORD):
                chosen = np.arange(first, min(first + SETS_PER_WORD, end))
                bundle[chosen], bit[chosen] = len(self.bundles), chosen - first
                self.bundles.append(SetBundle(stage, index, self.n_words, nodes[example[chosen]]))
                self.n_words += ranking.inputs[index].n_ranks

        self.bundle, self.bit, self._address = np.zeros((3, forest.n_nodes), dtype=np.int64)
        self.bundle[nodes], self.bit[nodes] = bundle[which.ravel()], bit[which.ravel()]
        first_words = np.array([each.first_word for each in self.bundles], dtype=np.int64)
        self._address[nodes] = first_words[self.bundle[nodes]] * SETS_PER_WORD + self.bit[nodes]

    @cached_property
    def words(self) -> NDArray[np.uint64]:
        """A bit is 1 where the set holds the rank, which then goes left."""
        words = np.zeros(self.n_words, dtype=np.uint64)
        for bundle in self.bundles:
            bit, rank = ranks_going_left(self.ranking, bundle.nodes)
            np.bitwise_or.at(words, bundle.first_word + rank, np.uint64(1) << bit.astype(np.uint64))
        return words

    def address_table(self, nodes: Ints) -> CArray:
        """Return the address of each node's set: 64 times its first word, plus its bit."""
        return CArray.of_unsigned(self._address[nodes])


def ranks_going_left(ranking: Ranking, nodes: Ints) -> tuple[Ints, Ints]:
    """Return the ranks that go left at these set tests, each with its position in `nodes`."""
    forest, source = ranking.model.forest, ranking.inputs[ranking.input[nodes[0]]]
    assert source.codes is not None
    sets = [ranking.sets.codes[each] for each in ranking.sets.of_node[nodes].tolist()]
    places = np.repeat(np.arange(len(nodes)), list(map(len, sets)))
    ranks = 2 + np.searchsorted(source.codes, np.fromiter(chain(*sets), dtype=np.int64))
    missing = np.flatnonzero(forest.missing_left[nodes])
    return np.append(places, missing), np.append(ranks, np.full(len(missing), source.missing_rank))
