"""This module measures what single precision and rounded leaves change."""

import numpy as np

from ..lowering.precision import Promise
from ..lowering.program import lower
from ..model import Model
from ..model.evaluate import walk
from ..model.inputs import Data, encode
from ..support.arrays import Bools, Floats
from ..support.doubles import to_float32
from ..support.errors import DataError
from ..support.options import named
from ..support.wording import counted, plain_number
from ..targets import TARGETS
from ..targets.target import BuildOptions


class Rounding:
    """This pairs a model with the rounded model that the code computes under some options."""

    def __init__(self, original: Model, options: BuildOptions) -> None:
        original = original.with_threshold(options.threshold)
        self.original, self.options, promise = original, options, Promise(original)
        if options.is_single:
            program = lower(original, options.optimize, options)
            self.original = program.model
            promise = TARGETS[options.target].promise(program, options)
        self.model, self.keeps_labels, self.rounds_leaves = promise
        """The code computes `model`, which is the original unless the precision is single."""
        self._rounds_inputs = options.is_single and not options.whole_numbers

    def check_inputs(self, rows: Floats) -> None:
        """Refuse data that code for integers cannot be given."""
        if (whole := self.options.whole_numbers) is None:
            return
        used = self.original.used_columns
        values = np.nan_to_num(rows[:, used])
        for row, at in np.argwhere(values != np.floor(values).clip(whole[0], whole[-1]))[:1]:
            raise DataError(
                f"column {self.original.columns[used[at]].name!r} has "
                f"{plain_number(rows[row, used[at]])} in row {row + 1:,}, but with "
                f"{named('inputs')} the code takes integers from {whole[0]:,} to {whole[-1]:,}"
            )

    def rows(self, rows: Floats) -> Floats:
        """Return the encoded rows as the code receives them."""
        return to_float32(rows) if self._rounds_inputs else rows

    def misplaces_whole_numbers(self, rows: Floats) -> Bools:
        """Mark the rows with a whole float32 that is on the wrong side of a rounded threshold."""
        found, forests = np.zeros(len(rows), dtype=bool), (self.original.forest, self.model.forest)
        for index in forests[0].used_features if self._rounds_inputs else ():
            values = rows[:, index]
            before, after = (
                np.searchsorted(np.sort(x.threshold[x.feature == index]), values) for x in forests
            )
            found |= (before != after) & (values == to_float32(np.rint(values)))
        return found

    def losses(self, rows: Floats, data_rows: int) -> tuple[Bools, list[str]]:
        """Mark the rows that rounding sends to another leaf, and return notes on the data."""
        rerouted = np.zeros(len(rows), dtype=bool)
        if self.model is self.original:
            return rerouted, []
        original, model, rounded_rows = self.original, self.model, self.rows(rows)
        for (block, _, before), (_, _, after) in zip(
            walk(original.forest, original.features, rows),
            walk(model.forest, model.features, rounded_rows),
            strict=True,
        ):
            rerouted[block] |= (before != after).any(axis=0)
        if not data_rows:
            return rerouted, []

        of_the_data = f"of the data's {counted(data_rows, 'row')}"
        count = rerouted[:data_rows].sum()
        remedy = f": {named('precision', 'double')} sends none" if count else ""
        notes = [f"single precision sends {count:,} {of_the_data} to another leaf{remedy}"]
        notes = notes if self._rounds_inputs else []
        exact, rounded = original.scores(rows[:data_rows]), model.scores(rounded_rows[:data_rows])
        if self.rounds_leaves:
            error = np.abs(exact - rounded).max()
            notes.append(f"the worst score error on the data is {error:.3g}")
        if model.classes:
            changed = (original.class_indices(exact) != model.class_indices(rounded)).sum()
            notes.append(f"the label changes on {changed:,} {of_the_data}")
        return rerouted, notes


def losses_on(data: Data, model: Model, options: BuildOptions) -> list[str]:
    """Return notes on the answers that these options change on the rows of a table."""
    rows = encode(model.columns, data, model.used_columns)
    rounding = Rounding(model, options)
    rounding.check_inputs(rows)
    return rounding.losses(rows, len(rows))[1]
