"""Dependency-free C: if-else rules to read, binned tables for speed, packed nodes for size."""

from ...model import Model
from ...model.errors import OptionError
from ..options import Generated, Optimize, Options
from .interface import Interface
from .readable import RuleWriter
from .reasons import Reasons
from .speed import generate_speed


def generate_c(model: Model, options: Options, header_name: str | None = None) -> Generated:
    """With `header_name`, a header and a source that includes it; else one whole file."""
    if header_name is not None and not _is_includable(header_name):
        raise OptionError(f"C cannot include a header named {header_name!r}: choose a plainer name")
    layout = options.layout(model.forest.n_trees)
    if layout is Optimize.SIZE:
        from .packed import generate_packed

        return generate_packed(model, options, header_name)
    if options.is_single:
        from .single import as_compiled

        model = as_compiled(model, options)
    api = Interface(model, options)
    context = {"rules": RuleWriter(api), "reasons": Reasons(api) if options.reasons else None}
    tables = generate_speed(api, header_name, **context) if layout is Optimize.SPEED else None
    return tables or api.render("c/readable.c.j2", header_name, **context)


def _is_includable(name: str) -> bool:
    return name.isprintable() and not any(mark in name for mark in ('"', "\\", "??"))
