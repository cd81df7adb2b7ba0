"""The notes on a packed model: its size, and what can differ from the source model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....lowering.layout import Layout
from ....model import Model
from ....support.options import named
from ....support.wording import counted, listing
from .. import COptions
from ..formulas import flash_bytes
from .bit_tables import total_size
from .flash import flash_needed
from .leaves import pack_leaves
from .plan import PackedModel

_FAR = 1e30  # A threshold beyond this only separates missing values from the others.


def describe(plan: PackedModel, options: COptions) -> Iterator[str]:
    yield _sizes(plan)
    if plan.program.layout is Layout.LATENCY and (branches := plan.quick_branches or plan.branches):
        yield (
            f"The code has branches for {branches.top.splits.size:,} of "
            f"{counted(branches.forest.splits.size, 'split')}. With them, "
            f"{options.name}_{'classify' if plan.model.classes else 'predict'} takes up to "
            f"{flash_needed(plan):,} bytes: {named('max_flash')} trades speed for room."
        )
        if plan.ballot and not plan.ballot.is_exact:
            remedy = f" For a hard deadline, {named('leaf_bits', 8)} avoids that."
            yield (
                "A near tie goes through the tables, and can take over 100 times as long as most "
                f"rows.{remedy if options.is_single and not options.leaf_bits else ''}"
            )
    if not options.is_single:
        return
    model = plan.model
    if options.leaf_bits:
        error = _worst_score_error(model, plan.program.model)
        yield f"{options.leaf_bits}-bit leaves move a score by at most {error:.3g}."
        exact = total_size(pack_leaves(model, is_exact=False).tables)
        if exact <= total_size(plan.leaves.tables):
            yield f"Without {named('leaf_bits')}, the leaves take only {exact:,} bytes."
    elif plan.leaves.rounds_scores and not model.source.float32_sums:
        yield "Scores are as precise as floats: within that rounding of a tie, a label can differ."
    if not (model.tests_float32 or options.inputs):
        yield (
            "The source compares doubles. Whole floats and short decimals keep their side of each "
            "threshold, but a longer number can change sides when it is rounded to a float: "
            f"verify with {named('data')} counts such rows."
        )


def describe_integers(model: Model, options: COptions) -> Iterator[str]:
    """Yield signs that the model was not made for these integers, and any use of floats."""
    whole = options.whole_numbers
    assert whole
    forest, fractional, outside = model.forest, [], []
    for index in forest.used_features:
        name, edges = repr(model.features[index].name), forest.threshold[forest.feature == index]
        edges = np.unique(edges[np.abs(edges) < _FAR].round(2))
        # Between two integers, a library puts a threshold at the lower one or halfway.
        if np.unique(np.floor(edges), return_counts=True)[1].max(initial=0) > 2:
            fractional.append(name)
        if ((edges < whole.start) | (edges >= whole.stop)).any():
            outside.append(name)
    if fractional:
        yield (
            f"Several thresholds lie between the same two integers for {listing(fractional, 5)}. "
            "If the data has fractions, train on the integers that your program will pass."
        )
    if outside:
        yield f"Some thresholds for {listing(outside, 5)} lie beyond every {options.inputs}."
    if model.classes and forest.n_trees > 1 and not model.computation.compares_scores:
        yield f"{options.name}_classify uses floating point, as the class needs the probabilities."


def _sizes(plan: PackedModel) -> str:
    parts = {
        "splits": plan.split_tables,
        "leaves": plan.leaf_tables,
        "self-test": plan.self_test_tables,
    }
    listed = ", ".join(f"{what} {total_size(tables):,}" for what, tables in parts.items() if tables)
    if lookups := flash_bytes(plan.program.derivation)[0]:
        listed += f", lookups {lookups:,}"
    return f"The tables take {total_size(plan.model_tables) + lookups:,} bytes of flash ({listed})."


def _worst_score_error(model: Model, compiled: Model) -> float:
    errors = replace(
        model.forest, leaf_values=compiled.forest.leaf_values - model.forest.leaf_values
    )
    base = tuple(np.subtract(compiled.base, model.base).tolist())
    return float(replace(model, forest=errors, base=base).largest_sums().max()) / model.divisor
