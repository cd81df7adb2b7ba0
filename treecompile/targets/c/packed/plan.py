"""All the tables of one packed model. Templates know them as `plan`."""

from dataclasses import dataclass, replace

import numpy as np

from ....lowering.layout import Layout
from ....lowering.precision import in_single_precision, leaf_step
from ....lowering.program import Program
from ....model import Model
from .. import COptions
from ..words import WordLists
from .ballot import Ballot
from .bit_tables import BitTable
from .fixed_point import FixedPointLeaves
from .leaves import LabelLeaves, PackedLeaves, pack_doubles, pack_floats, pack_leaves
from .pruning import Branches
from .self_test import SelfTest, pack_self_test
from .splits import PackedSplits, pack_splits

_MOST_QUICK_BRANCHES = 6000  # They are in one function, and a longer one is slow to compile.
_AVR_ARRAY_BYTES = 2**15 - 1
_AVR_NEAR_BYTES = 2**16 - 2**9  # pgm_read reaches 64 KB, and the interrupt vectors come first.


@dataclass(frozen=True)
class PackedModel:
    model: Model
    """The model before any rounding."""
    program: Program
    """The program that the code computes."""
    splits: PackedSplits
    leaves: PackedLeaves
    words: list[BitTable]
    self_test: SelfTest | None
    branches: Branches | None = None
    """The code that finds the leaves for the scores. Without it, the tables are walked."""
    ballot: Ballot | None = None
    quick_branches: Branches | None = None
    """The code of `classify`, which gives the ballot's votes or a single tree's class."""

    @property
    def uses_decider(self) -> bool:
        """Whether `classify` reads the decider's tables, on every row or on a near tie."""
        return not self.ballot.is_exact if self.ballot else not self.quick_branches

    @property
    def walks_trees(self) -> bool:
        """Whether some function walks whole trees in the tables."""
        return not self.branches or (self.ballot is not None and self.uses_decider)

    @property
    def cut_tables(self) -> list[BitTable]:
        quick = self.quick_branches.cut_tables("quick") if self.quick_branches else []
        return quick + (self.branches.cut_tables("leaf") if self.branches else [])

    @property
    def node_tables(self) -> list[BitTable]:
        if self.walks_trees:
            return [self.splits.trees, *self.splits.nodes]
        return self.splits.nodes if self.cut_tables else []

    @property
    def split_tables(self) -> list[BitTable]:
        return self.node_tables + self.splits.shared_tables + self.cut_tables

    @property
    def leaf_tables(self) -> list[BitTable]:
        return self.leaves.tables if self.uses_decider else self.leaves.scorer.tables

    @property
    def model_tables(self) -> list[BitTable]:
        """The tables that a program links if it scores rows, but parses no text."""
        return self.split_tables + self.leaf_tables + self.self_test_tables

    def at_price(self, price: float) -> "PackedModel":
        """Prune the branches of the function that a budget is for, and drop any others."""
        if self.quick_branches:
            quick = replace(self.quick_branches, price=price)
            return replace(self, branches=None, quick_branches=quick)
        return replace(self, branches=self.branches and replace(self.branches, price=price))

    @property
    def self_test_tables(self) -> list[BitTable]:
        return self.self_test.tables if self.self_test else []

    @property
    def _all_tables(self) -> list[BitTable]:
        return self.model_tables + self.words

    @property
    def index_bits(self) -> int:
        """The width of an index. It counts leaves, records, and the bits or digits in a table."""
        longest = max(table.length for table in self._all_tables)
        scorer, decider, _ = self.leaves
        vectors = [
            each.vectors for each in (scorer, decider) if each and not isinstance(each, LabelLeaves)
        ]
        counts = [self.model.forest.n_leaves, longest, *(each.n_places for each in vectors)]
        counts.append(8 * self.splits.sets.length if self.splits.sets else 0)
        return 16 if max(counts) < 2**16 else 32

    @property
    def fits_avr(self) -> bool:
        tables = self._all_tables
        return (
            sum(table.size for table in tables) <= _AVR_NEAR_BYTES
            and max(table.largest_array for table in tables) <= _AVR_ARRAY_BYTES
        )


def pack(program: Program, options: COptions) -> PackedModel:
    model, bits, whole_numbers = program.model, options.leaf_bits, options.whole_numbers
    if program.layout is Layout.SPEED:  # Integer inputs suggest a chip, where branches are fastest.
        program = replace(program, layout=Layout.LATENCY)
    if options.is_single:
        program = in_single_precision(program, bits, whole_numbers)
        is_exact = program.layout is not Layout.SIZE and not model.source.float32_sums
        leaves = pack_leaves(program.model, leaf_step(model, bits) if bits else None, is_exact)
        wants_speed = program.layout is Layout.LATENCY and not options.max_flash
        if wants_speed and leaves.scorer.kind == "recount":  # counts are slow to read and divide
            leaves = leaves._replace(scorer=pack_floats(model))
    else:
        has_decider = (whole_numbers or program.layout is Layout.LATENCY) and model.classes[1:]
        decider = pack_leaves(model).decider if has_decider else None
        leaves = PackedLeaves(pack_doubles(model), decider)
    plan = PackedModel(
        model,
        program,
        pack_splits(program.model, options.is_single, whole_numbers),
        leaves,
        _pack_words(model),
        pack_self_test(program.model, whole_numbers) if options.self_test else None,
    )
    return plan if program.layout is Layout.SIZE else _with_branches(plan)


def _with_branches(plan: PackedModel) -> PackedModel:
    program, forest = plan.program, plan.splits.model.forest
    all_rows = np.ones(forest.n_trees)
    plan = replace(plan, branches=Branches(forest, np.arange(forest.n_leaves)[:, None], all_rows))
    if program.layout is Layout.READABLE or not plan.leaves.decider or len(plan.model.classes) < 2:
        return plan
    ballot = _ballot(plan) if forest.n_trees > 1 else None
    if ballot:
        quick = Branches(forest, ballot.votes, ballot.shares_of_rows)
    else:
        quick = Branches(forest, np.array(program.leaf_answers[0])[:, None], all_rows)
    return replace(plan, ballot=ballot, quick_branches=quick.at_most(_MOST_QUICK_BRANCHES))


def _ballot(plan: PackedModel) -> Ballot:
    if isinstance(decider := plan.leaves.decider, FixedPointLeaves):
        exact = Ballot(plan.program.model, decider)
        if exact.largest < 2**32:
            return exact
    return Ballot(plan.program.model)


def _pack_words(model: Model) -> list[BitTable]:
    lists, texts, codes = zip(*WordLists(model.columns).words, strict=True)
    letters = np.frombuffer("\0".join([*texts, ""]).encode(), np.uint8)
    starts = np.append(0, np.flatnonzero(letters == 0)[:-1] + 1)
    fields = {"word_list": np.array(lists), "word_code": np.array(codes), "word_start": starts}
    return [BitTable("words", fields), BitTable("letters", {"letter": letters.astype(int)})]
