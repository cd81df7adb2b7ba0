"""What the user hears of a packed model: its size, and what can differ from the source."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....model import Kind, Model
from ....model.errors import UnsupportedError
from ...options import Options
from ..single import as_compiled, largest_sum, leaf_step
from .leaves import Leaves, pack_leaves
from .plan import Plan
from .records import total_size

_LEAST_CODE_BYTES = 100


def describe(plan: Plan, model: Model, compiled: Model, options: Options) -> Iterator[str]:
    yield _sizes(plan)
    if options.leaf_bits:
        error = _worst_score_error(model, compiled)
        yield f"{options.leaf_bits}-bit leaves move a score by at most {error:.3g}."
        exact = _leaf_bytes(pack_leaves(model, None))
        if exact <= _leaf_bytes(plan.leaves):
            yield f"Without --leaf-bits, the leaves take only {exact:,} bytes."
    elif plan.leaves.rounds_scores and not model.source.float32_sums:
        yield "Scores are as precise as floats: within that rounding of a tie, a label can differ."
    used = (model.features[index] for index in model.forest.used_features)
    if not model.source.float32_inputs and any(each.kind is Kind.NUMBER for each in used):
        yield (
            "The source compares doubles. A value on a threshold stays on its side, but another "
            "that rounds to the same float can change sides: verify --data counts such rows."
        )


def check_flash(plan: Plan, model: Model, options: Options) -> None:
    """Refuse a model whose tables leave no room for even the least code."""
    budget, size = options.max_flash, total_size(plan.model_tables)
    if budget is None or size + _LEAST_CODE_BYTES <= budget:
        return
    room = budget - _LEAST_CODE_BYTES
    remedies = []
    if plan.self_test and size - total_size(plan.self_test_tables) <= room:
        remedies.append("drop --self-test")
    for bits in (16, 8) if options.leaf_bits != 8 else ():
        narrow = as_compiled(model, replace(options, leaf_bits=bits))
        leaves = _leaf_bytes(pack_leaves(narrow, leaf_step(model, bits)))
        if (smaller := size - _leaf_bytes(plan.leaves) + leaves) <= room:
            remedies.append(f"use --leaf-bits {bits} ({smaller:,} bytes of tables)")
            break
    n_leaves = model.forest.n_leaves
    fewer = n_leaves * room // max(size, 1)
    remedies.append(
        f"train fewer or smaller trees, with about {fewer:,} leaves in all instead of {n_leaves:,}"
        if fewer > 1
        else "allow more flash"
    )
    raise UnsupportedError(
        f"the tables take {size:,} bytes and the code over {_LEAST_CODE_BYTES}, but --max-flash is "
        f"{budget:,}: {', or '.join(remedies)}"
    )


def _sizes(plan: Plan) -> str:
    parts = {
        "splits": plan.splits.tables,
        "leaves": plan.leaves.tables,
        "self-test": plan.self_test_tables,
    }
    listed = ", ".join(f"{what} {total_size(tables):,}" for what, tables in parts.items() if tables)
    return f"The tables take {total_size(plan.model_tables):,} bytes of flash ({listed})."


def _leaf_bytes(leaves: Leaves) -> int:
    return total_size(leaves.tables)


def _worst_score_error(model: Model, compiled: Model) -> float:
    errors = replace(
        model.forest, leaf_values=compiled.forest.leaf_values - model.forest.leaf_values
    )
    base = tuple(np.subtract(compiled.base, model.base).tolist())
    return largest_sum(replace(model, forest=errors, base=base)) / model.divisor
