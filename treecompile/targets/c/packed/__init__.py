"""The smallest layout: bit-packed tables in flash, and one loop that walks them."""

from dataclasses import replace

from ....model import Model
from ....model.errors import OptionError, UnsupportedError
from ...options import Generated, Options
from ..interface import Interface
from ..single import as_compiled
from ..spelling import FLOAT
from .notes import check_flash, describe
from .plan import make_plan
from .records import unsigned
from .shares import with_base_as_trees


def generate_packed(model: Model, options: Options, header_name: str | None = None) -> Generated:
    """With `header_name`, a header and a source that includes it; else one whole file."""
    _refuse_unsupported(options)
    if options.leaf_bits is None and model.forest.n_trees > 1:
        model = with_base_as_trees(model)
    compiled = as_compiled(model, options)
    plan = make_plan(model, compiled, options)
    check_flash(plan, model, options)
    generated = Interface(compiled, options, score=FLOAT).render(
        "c/packed/packed.c.j2",
        header_name,
        plan=plan,
        unsigned=unsigned,
        math_prefix=f"{options.name}_",
        **({"declarations": "c/packed/self_test.h.j2"} if options.self_test else {}),
    )
    return replace(generated, notes=tuple(describe(plan, model, compiled, options)))


def _refuse_unsupported(options: Options) -> None:
    if not options.is_single:
        raise UnsupportedError(
            "--optimize size has no double precision: drop --precision double, "
            "or use --optimize readable"
        )
    if options.reasons:
        raise UnsupportedError(
            "--optimize size has no room for --reasons: use --optimize readable --precision single"
        )
    if options.max_flash is not None and not (
        isinstance(options.max_flash, int) and options.max_flash > 0
    ):
        raise OptionError(f"--max-flash is a number of bytes above 0, not {options.max_flash!r}")
