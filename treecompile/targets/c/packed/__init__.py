"""The layouts for small chips. Their leaves are bit-packed tables in flash.

For size, the splits are tables too, and one loop walks them. For latency, and for rules on integer
inputs, the splits are branches in the code.
"""

from dataclasses import replace
from pathlib import Path

from ....lowering.layout import Layout
from ....lowering.program import Program
from ...rendering import render
from ...target import Generated
from .. import COptions
from ..interface import Interface
from ..literals import DOUBLE, FLOAT, unsigned_type
from .bit_tables import unsigned
from .branches import BranchPrinter
from .flash import fit_flash
from .notes import describe
from .plan import PackedModel, pack


def generate_packed(program: Program, options: COptions, header: Path | None) -> Generated:
    plan = fit_flash(pack(program, options), program, options)
    score = DOUBLE if plan.leaves.scorer.kind == "doubles" else FLOAT
    api = Interface(plan.program, options, score)
    generated = api.render("c/packed/source.c.j2", header, **_context(plan, api, options.name))
    return replace(generated, notes=tuple(describe(plan, options)))


def integer_classifier(api: Interface) -> dict[str, str]:
    """Return the context that gives `classify` integer code, in a file that scores in doubles."""
    plan = pack(replace(api.program, layout=Layout.LATENCY), api.options)
    if not plan.leaves.decider:
        return {}
    name = f"{api.options.name}_integer"  # the other layout has taken some of the names
    context = _context(replace(plan, branches=None), api, name)
    names = {"api": api, "model": api.model, "name": name, "NAME": name.upper()}
    return {"classifier": render("c/packed/classifier.c.j2", **names, **context)}


def _context(plan: PackedModel, api: Interface, name: str) -> dict[str, object]:
    return {
        "plan": plan,
        "printer": BranchPrinter(plan, api, name),
        "unsigned": unsigned,
        "unsigned_type": unsigned_type,
    }
