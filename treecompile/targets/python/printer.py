"""Printing a Program as a Python module."""

from pathlib import Path

from ...analysis.reasons import rule_texts
from ...lowering.layout import Layout
from ...lowering.masks import plan_masks
from ...lowering.program import Program
from ...model import grammar
from ..rendering import render
from ..target import BuildOptions, Generated
from . import masks
from .literals import docstring, literal, literals, syntax, tuple_of
from .packed import contribution_tables, packed_tables
from .reading import Reading
from .rules import ensemble, one_function, single_tree, suits_one_function


def print_program(program: Program, options: BuildOptions, _path: Path | None) -> Generated:
    model, reading = program.model, Reading(program)
    template, tables = _lay_out(program, reading)
    if template == "packed" or program.method:
        tables["packed"] = packed_tables(program, reading)
    if program.gives_rule:
        tables["rule_texts"] = rule_texts(model)
    if program.attribution:
        tables["contributions"] = contribution_tables(program.attribution, reading)
    source = render(
        f"python/{template}.py.j2",
        program=program,
        model=model,
        name=options.name,
        template=template,
        reading=reading,
        head_syntax=syntax() if program.exp_is_safe else syntax(exp="_exp({})"),
        grammar=grammar,
        docstring=docstring,
        literal=literal,
        literals=literals,
        tuple_of=tuple_of,
        **tables,
    )
    return Generated(source)


def _lay_out(program: Program, reading: Reading) -> tuple[str, dict[str, object]]:
    """Return the template to use, and its tables."""
    if program.layout is Layout.SIZE:
        return "packed", {}
    if program.model.forest.n_trees == 1:
        return "tree", single_tree(program, reading)
    if program.layout is Layout.SPEED and suits_one_function(program):
        return "inline", one_function(program, reading)
    if program.layout is Layout.SPEED and (
        plan := plan_masks(program.model, masks.MOST_EXITS, masks.TREES_A_TEST)
    ):
        return "masks", masks.mask_tables(program, reading, plan)
    return "trees", ensemble(program, reading)
