"""What single precision and narrow leaves change, which `verify` counts and `build` reports."""

import numpy as np

from ..building import prepare
from ..model import Model
from ..model.arrays import Bools, Floats
from ..model.doubles import to_float32
from ..model.evaluate import walk
from ..model.inputs import Data, encode
from ..model.wording import counted
from ..targets.options import Optimize, Options


class Lowering:
    def __init__(self, original: Model, options: Options) -> None:
        self.original = self.model = original
        """`model` is what the code computes: the original, unless it is in single precision."""
        self.options = options
        if options.is_single:
            from ..targets.c.single import as_compiled

            self.original = prepare(original, options)
            self.model = as_compiled(self.original, options)

    def rows(self, rows: Floats) -> Floats:
        """Encoded rows as the code receives them."""
        return to_float32(rows) if self.options.is_single else rows

    def keeps_labels(self) -> bool:
        """Whether the code promises the label of `model` even on a tie or a near tie."""
        if self.options.is_single and self.options.optimize is Optimize.SIZE:
            from ..targets.c.packed.plan import make_plan

            return not (
                self.model.classes and make_plan(self.original, self.options).leaves.rounds_scores
            )
        return not self.options.is_single

    def is_promised(self, count: int, data_rows: int) -> Bools:
        """The rows that must reach the original's leaves. Probes sit where float32 cannot."""
        return np.arange(count) < (count if self.original.source.float32_inputs else data_rows)

    def losses(self, rows: Floats, data_rows: int) -> tuple[Bools, list[str]]:
        """Which rows reach another leaf than in the original, and what that does to the data."""
        strayed = np.zeros(len(rows), dtype=bool)
        if self.model is self.original:
            return strayed, []
        original, model, lowered_rows = self.original, self.model, self.rows(rows)
        for (block, _, before), (_, _, after) in zip(
            walk(original.forest, original.features, rows),
            walk(model.forest, model.features, lowered_rows),
            strict=True,
        ):
            strayed[block] |= (before != after).any(axis=0)
        if not data_rows:
            return strayed, []

        of_the_data = f"of the data's {counted(data_rows, 'row')}"
        notes = [
            f"single precision sends {strayed[:data_rows].sum():,} {of_the_data} to another leaf"
        ]
        if strayed[:data_rows].any():
            notes[0] += ": --precision double sends none"
        exact, rounded = original.scores(rows[:data_rows]), model.scores(lowered_rows[:data_rows])
        if self.options.leaf_bits is not None:
            notes.append(
                f"the worst score error on the data is {np.abs(exact - rounded).max():.3g}"
            )
        if model.classes:
            changed = (original.class_indices(exact) != model.class_indices(rounded)).sum()
            notes.append(f"the label changes on {changed:,} {of_the_data}")
        return strayed, notes


def losses_on(data: Data, model: Model, options: Options) -> list[str]:
    """What building with these options changes on the rows of a table."""
    rows = encode(model.features, data, model.forest.used_features)
    return Lowering(model, options).losses(rows, len(rows))[1]
