"""Fitting a model into a budget of flash, and saying what to shrink if that cannot be done."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ....lowering.layout import Layout
from ....lowering.program import Program, lower
from ....model import NONE, Model
from ....model.expressions import parts
from ....support.errors import UnsupportedError
from ....support.options import named
from .. import COptions
from ..formulas import flash_bytes
from .bit_tables import total_size
from .plan import PackedModel, pack
from .pruning import Branches, lowest_price

# The bytes of code, with its library routines. Each figure is a little over the most that GCC made
# at -Os for any of the emulated chips.
_CLASSIFY = {"labels": 500, "fixed_point": 850, "recount": 1950}
_ONLY_BRANCHES, _CATEGORIES, _SELF_TEST = 200, 450, 500
_PREDICT = {"floats": 1550, "fixed_point": 1850, "recount": 2300, "doubles": 4200}
_DIVISION, _LINK, _LOGARITHM = 1000, 3350, 950  # These are for single precision.
_DOUBLE_FACTOR = 3
_OPERATION = 24  # This is for each term of a head that has members or adjustments.
_BRANCH, _FEATURE = {16: 12, 32: 28}, {16: 16, 32: 56}  # by the bits of an input
_SET_BRANCH, _EXIT, _TREE, _ANY_CUT = 24, 6, 24, 350
_LONG_CONSTANT, _CHECK = 4, 26  # a check takes this much for each 16 bits of the sums


def flash_needed(plan: PackedModel) -> int:
    """Return a bound on the flash of a program that calls `classify`, or else `predict`."""
    return sum(_tables_and_code(plan))


def packed_flash(model: Model) -> int:
    """Return the least `max_flash` at which `build` accepts the model in the size layout."""
    return flash_needed(pack(lower(model, Layout.SIZE), COptions(optimize=Layout.SIZE)))


def fit_flash(plan: PackedModel, program: Program, options: COptions) -> PackedModel:
    """Return the plan with as many branches as `max_flash` has room for, or refuse the model."""
    if (budget := options.max_flash) is None:
        return plan
    price = lowest_price(lambda price: flash_needed(plan.at_price(price)) <= budget)
    if flash_needed(fitted := plan.at_price(price)) > budget:
        raise _refusal(fitted, program, options, budget)
    return fitted


def _refusal(plan: PackedModel, program: Program, options: COptions, budget: int) -> Exception:
    tables, code = _tables_and_code(plan)
    remedies = list(islice(_options_that_fit(program, options, budget), 1))
    n_leaves = plan.model.forest.n_leaves
    fewer = n_leaves * (budget - code) // max(tables, 1)
    remedies.append(
        f"train fewer or smaller trees, with about {fewer:,} leaves in all instead of {n_leaves:,}"
        if fewer > 1
        else "allow more flash"
    )
    if tables < budget and program.layout is Layout.SIZE:
        remedies.append(f"measure the code for your chip, with verify and {named('device')}")
    return UnsupportedError(
        f"the tables take {tables:,} bytes and the code up to {code:,}, "
        f"but {named('max_flash')} is {budget:,}: {', or '.join(remedies)}",
        "max_flash",
    )


def _tables_and_code(plan: PackedModel) -> tuple[int, int]:
    """Return the bytes of the tables that such a program links, and an allowance for its code."""
    scorer, decider, _ = plan.leaves
    lookups, code = flash_bytes(plan.program.derivation)
    code += _CATEGORIES if plan.splits.intervals else 0
    if branches := plan.quick_branches or plan.branches:
        code += _branch_bytes(branches, plan)
    if decider:
        code += 0 if plan.program.single else _PREDICT["floats"]
        if plan.uses_decider:
            tables, code = plan.split_tables + decider.tables, code + _CLASSIFY[decider.kind]
        elif branches and branches.cuts.size:
            tables, code = plan.split_tables, code + _CLASSIFY["labels"]
        else:
            tables, code = plan.splits.shared_tables, code + _ONLY_BRANCHES
        if not plan.self_test:
            return lookups + total_size(tables), code
    model = plan.model
    arithmetic = model.computation.operations - {"variable", "item", "vector", "subtract"}
    finish = _LINK if arithmetic else _DIVISION if model.divisor > 1 else 0
    finish += _LOGARITHM if arithmetic & {"log", "log1p"} else 0
    code += _PREDICT[scorer.kind] + finish * (_DOUBLE_FACTOR if scorer.kind == "doubles" else 1)
    if not model.head.is_plain:
        steps, curves = model.computation.steps.values(), model.computation.curves
        number_bytes = 8 if scorer.kind == "doubles" else 4
        code += sum(_OPERATION for step in steps for _ in parts(step))
        code += sum(2 * number_bytes * len(curve.xs) for curve in curves)
    return lookups + total_size(plan.model_tables), code + (_SELF_TEST if plan.self_test else 0)


def _branch_bytes(branches: Branches, plan: PackedModel) -> int:
    top, bits = branches.top, plan.splits.keys.bits
    answers = branches.answers[branches.forest.leaves_before[branches.exits]]
    additions = int(np.count_nonzero(answers, axis=1).clip(min=1).sum())
    size = _BRANCH[bits] * top.splits.size + _EXIT * (additions + 2 * len(branches.cuts))
    # These thresholds and votes do not fit in an instruction.
    n_long = (np.abs(top.threshold) > 2047).sum() * (bits == 16) + (answers > 2047).sum()
    size += _LONG_CONSTANT * int(n_long)
    if ballot := plan.ballot:
        words = 1 + (ballot.largest >= 2**16)
        size += _CHECK * words * min(len(ballot.starts), 8) * ballot.n_checks
        if not ballot.has_two_classes:  # these sums may be in memory
            size += (_EXIT * words - 3) * additions
    else:
        size += _TREE * top.n_trees
    size += _SET_BRANCH * int((top.category_set != NONE).sum())
    size += _ANY_CUT if branches.cuts.size else 0
    return size + _FEATURE[bits] * len(top.used_features)


def _options_that_fit(program: Program, options: COptions, budget: int) -> Iterator[str]:
    """Yield the options that would make the model fit. The one that loses least comes first."""
    if not options.is_single:
        yield f"try {named('precision', 'single')}"
        return
    trials, size = {}, named("optimize", Layout.SIZE)
    if program.layout is not Layout.SIZE:
        trials[f"use {size}"] = options
    if options.self_test:
        trials[f"drop {named('self_test')}"] = replace(options, self_test=False)
    for bits in 16, 8:
        trials[f"use {named('leaf_bits', bits)}"] = replace(options, leaf_bits=bits)
    for remedy, trial in trials.items():
        if (needed := flash_needed(pack(replace(program, layout=Layout.SIZE), trial))) <= budget:
            is_implied = program.layout is Layout.SIZE or trial is options
            yield f"{remedy}{'' if is_implied else f' with {size}'} ({needed:,} bytes in all)"
