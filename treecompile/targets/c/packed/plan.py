"""All the tables of one model. Templates know them as `plan`."""

from dataclasses import dataclass

from ....model import Model
from ...options import Options
from ..single import leaf_step
from .leaves import Labels, Leaves, pack_leaves
from .records import Records
from .self_test import SelfTest, pack_self_test
from .splits import Splits, pack_splits
from .words import Words, pack_words

_AVR_ARRAY_BYTES = 2**15 - 1
_AVR_NEAR_BYTES = 2**16 - 2**9  # all that pgm_read reaches, less the interrupt vectors


@dataclass(frozen=True)
class Plan:
    splits: Splits
    leaves: Leaves
    words: Words
    self_test: SelfTest | None
    n_leaves: int

    @property
    def model_tables(self) -> list[Records]:
        """What a program that scores rows links, at the most."""
        return self.splits.tables + self.leaves.tables + self.self_test_tables

    @property
    def self_test_tables(self) -> list[Records]:
        return self.self_test.tables if self.self_test else []

    @property
    def index_bits(self) -> int:
        """Enough to count leaves, records, and the bits or digits in a table of bytes."""
        longest = max(table.length for table in self.model_tables + self.words.tables)
        scorer, decider, _ = self.leaves
        vectors = [
            each.vectors for each in (scorer, decider) if each and not isinstance(each, Labels)
        ]
        counts = [self.n_leaves, longest, *(each.n_places for each in vectors)]
        counts.append(8 * self.splits.sets.length if self.splits.sets else 0)
        return 16 if max(counts) < 2**16 else 32

    @property
    def fits_avr(self) -> bool:
        tables = self.model_tables + self.words.tables
        return (
            sum(table.size for table in tables) <= _AVR_NEAR_BYTES
            and max(table.largest_array for table in tables) <= _AVR_ARRAY_BYTES
        )


def make_plan(model: Model, compiled: Model, options: Options) -> Plan:
    """`compiled` is the model `as_compiled`."""
    step = leaf_step(model, options.leaf_bits) if options.leaf_bits else None
    return Plan(
        pack_splits(compiled),
        pack_leaves(compiled, step),
        pack_words(compiled),
        pack_self_test(compiled) if options.self_test else None,
        compiled.forest.n_leaves,
    )
