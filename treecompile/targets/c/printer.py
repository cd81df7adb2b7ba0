"""Printing a Program as C, in the layout that it asks for."""

from pathlib import Path

from ...lowering.layout import Layout
from ...lowering.precision import Promise, as_compiled, in_single_precision
from ...lowering.program import Program
from ...support.errors import OptionError
from ..target import Generated
from . import COptions
from .interface import Interface
from .readable import RulePrinter
from .reasons import ReasonTables
from .speed import generate_speed


def print_program(program: Program, options: COptions, path: Path | None) -> Generated:
    header = _header_beside(path)
    if program.layout is Layout.SIZE:
        from .packed import generate_packed

        return generate_packed(program, options, header)
    api = Interface(in_single_precision(program) if options.is_single else program, options)
    context = {"rules": RulePrinter(api), "reasons": ReasonTables(api)}
    tables = generate_speed(api, header, **context) if program.layout is Layout.SPEED else None
    return tables or api.render("c/readable.c.j2", header, **context)


def promise(program: Program, options: COptions) -> Promise:
    keeps_labels = False
    if program.layout is Layout.SIZE and program.model.classes:
        from .packed.plan import pack

        keeps_labels = not pack(program, options).leaves.rounds_scores
    model = as_compiled(program.model, options.leaf_bits)
    return Promise(model, keeps_labels, rounds_leaves=options.leaf_bits is not None)


def _header_beside(path: Path | None) -> Path | None:
    if path is None or path.suffix not in (".c", ".cc", ".cpp"):
        return None
    header = path.with_suffix(".h")
    if not header.name.isprintable() or any(part in header.name for part in ('"', "\\", "??")):
        raise OptionError(f"C cannot include a header named {header.name!r}: choose a plainer name")
    return header
