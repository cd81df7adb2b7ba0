"""Checking that a packed model fits a budget of flash, and saying what to shrink if not."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ....lowering.layout import Layout
from ....lowering.program import Program, lower
from ....model import Model
from ....model.expressions import parts
from ....support.errors import UnsupportedError
from ....support.options import named
from .. import COptions
from ..formulas import flash_bytes
from .bit_tables import total_size
from .plan import PackedModel, pack

# The bytes of code, with its library routines. Each figure is a little over the most that GCC made
# at -Os for Cortex-M0, Cortex-M4 or AVR.
_CLASSIFY = {"labels": 500, "fixed_point": 850, "floats": 1500, "shares": 2900}
_CATEGORIES, _SELF_TEST = 450, 500
_PREDICT = {"floats": 1200, "fixed_point": 1500, "shares": 2000, "doubles": 3000}
_DIVISION, _LINK = 1000, 3100  # in single precision
_DOUBLE_FACTOR = 3
_OPERATION = 24  # for each term of a head that has members or adjustments


def packed_flash(model: Model) -> int:
    """Return the least `max_flash` at which `build` accepts the model in the size layout."""
    program = lower(model, Layout.SIZE)
    plan = pack(program, COptions(optimize=Layout.SIZE))
    return sum(_flash_needed(plan)) + sum(flash_bytes(program.derivation))


def check_flash(plan: PackedModel, program: Program, options: COptions) -> None:
    """Refuse a model unless a program that calls `classify`, or else `predict`, has room for it."""
    if (budget := options.max_flash) is None:
        return
    tables, code = map(sum, zip(_flash_needed(plan), flash_bytes(program.derivation), strict=True))
    if tables + code <= budget:
        return
    remedies = list(islice(_options_that_fit(program, options, budget), 1))
    n_leaves = plan.model.forest.n_leaves
    fewer = n_leaves * (budget - code) // max(tables, 1)
    remedies.append(
        f"train fewer or smaller trees, with about {fewer:,} leaves in all instead of {n_leaves:,}"
        if fewer > 1
        else "allow more flash"
    )
    if tables < budget:
        remedies.append(f"measure the code for your chip, with verify and {named('device')}")
    raise UnsupportedError(
        f"the tables take {tables:,} bytes and the code up to {code:,}, "
        f"but {named('max_flash')} is {budget:,}: {', or '.join(remedies)}",
        "max_flash",
    )


def _flash_needed(plan: PackedModel) -> tuple[int, int]:
    """The bytes of the tables that such a program links, and an allowance for its code."""
    scorer, decider, _ = plan.leaves
    tables, code = plan.model_tables, _CATEGORIES if plan.splits.intervals else 0
    if decider:
        code += _CLASSIFY[decider.kind]
        if not plan.self_test:
            return total_size(plan.splits.tables + decider.tables), code
    model = plan.model
    arithmetic = model.computation.operations - {"variable", "item", "vector", "subtract"}
    finish = _LINK if arithmetic else _DIVISION if model.divisor > 1 else 0
    code += _PREDICT[scorer.kind] + finish * (_DOUBLE_FACTOR if scorer.kind == "doubles" else 1)
    if not model.head.is_plain:
        steps, curves = model.computation.steps.values(), model.computation.curves
        number_bytes = 8 if scorer.kind == "doubles" else 4
        code += sum(_OPERATION for step in steps for _ in parts(step))
        code += sum(2 * number_bytes * len(curve.xs) for curve in curves)
    return total_size(tables), code + (_SELF_TEST if plan.self_test else 0)


def _options_that_fit(program: Program, options: COptions, budget: int) -> Iterator[str]:
    """The option that loses least comes first."""
    if not options.is_single:
        yield f"try {named('precision', 'single')}"
        return
    trials = (
        {f"drop {named('self_test')}": replace(options, self_test=False)}
        if options.self_test
        else {}
    )
    trials |= {
        f"use {named('leaf_bits', bits)}": replace(options, leaf_bits=bits) for bits in (16, 8)
    }
    for remedy, trial in trials.items():
        if (size := sum(_flash_needed(pack(program, trial)))) <= budget:
            yield f"{remedy} ({size:,} bytes in all)"
