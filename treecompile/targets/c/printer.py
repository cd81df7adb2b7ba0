"""Printing a Program as C, in the layout that it asks for.

The package for small chips is imported on first use, because most builds do not need it.
"""

from dataclasses import replace
from pathlib import Path

from ...lowering.layout import Layout
from ...lowering.precision import Promise, as_compiled, check_whole_inputs, in_single_precision
from ...lowering.program import Program
from ...support.errors import OptionError
from ..target import Generated
from . import COptions
from .interface import Interface
from .readable import RulePrinter
from .reasons import ReasonTables
from .speed import generate_speed


def print_program(program: Program, options: COptions, path: Path | None) -> Generated:
    if not options.whole_numbers:
        return _print_layout(program, options, _header_beside(path))
    from .packed.notes import describe_integers

    check_whole_inputs(program.model, options.whole_numbers)
    code = _print_layout(program, options, _header_beside(path))
    return replace(code, notes=(*code.notes, *describe_integers(program.model, options)))


def _print_layout(program: Program, options: COptions, header: Path | None) -> Generated:
    if options.is_packed:
        from .packed import generate_packed

        return generate_packed(program, options, header)
    api = Interface(in_single_precision(program) if options.is_single else program, options)
    context: dict[str, object] = {"rules": RulePrinter(api), "reasons": ReasonTables(api)}
    if options.inputs:
        from .packed import integer_classifier

        context |= integer_classifier(api)
    tables = generate_speed(api, header, **context) if program.layout is Layout.SPEED else None
    return tables or api.render("c/readable.c.j2", header, **context)


def promise(program: Program, options: COptions) -> Promise:
    keeps_labels = False
    if options.is_packed and program.model.classes:
        from .packed.plan import pack

        keeps_labels = not pack(program, options).leaves.rounds_scores
    model = as_compiled(program.model, options.leaf_bits, options.whole_numbers)
    return Promise(model, keeps_labels, rounds_leaves=options.leaf_bits is not None)


def _header_beside(path: Path | None) -> Path | None:
    if path is None or path.suffix not in (".c", ".cc", ".cpp"):
        return None
    header = path.with_suffix(".h")
    if not header.name.isprintable() or any(part in header.name for part in ('"', "\\", "??")):
        raise OptionError(f"C cannot include a header named {header.name!r}: choose a plainer name")
    return header
