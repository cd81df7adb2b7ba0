"""Printing a Program as an ES module, and its type declarations."""

from pathlib import Path

import numpy as np

from ...analysis.reasons import rule_texts
from ...lowering.derivation import Dictionary
from ...lowering.program import Program
from ...lowering.tables import uses_tables, word_tables
from ...model import grammar
from ...support.errors import UnsupportedError
from ..rendering import render
from ..target import BuildOptions, Generated
from ..text import variables
from . import literals
from .literals import RESERVED, SYNTAX, literal

_FEW_SPLITS = 2000  # Masks gain less here than in languages that can use vector instructions.
_TREES_PER_TEST = 6
_DECLARATIONS = {".js": ".d.ts", ".mjs": ".d.mts"}


def print_program(program: Program, options: BuildOptions, path: Path | None) -> Generated:
    model, forest = program.model, program.model.forest
    if any(isinstance(label, int) and abs(label) > 2**53 for label in model.classes):
        raise UnsupportedError("a class is a number too long for JavaScript: use text for classes")
    names = variables(program, RESERVED)
    steps = {step: f"_{step}" for step in program.formulas}
    context = {
        "program": program,
        "model": model,
        "name": options.name,
        "js": literals,
        "grammar": grammar,
        "rule_texts": rule_texts,
        "names": names,
        "in_formulas": steps | {f"feature_{at}": name for at, name in names.items()} | names,
        "formula_syntax": SYNTAX.for_formulas(program.derivation, "_", _search_pattern),
    }
    # Rules search a list of categories at each split, but tables look a category up only once.
    if uses_tables(program, 0 if program.set_members else _FEW_SPLITS):
        tables = word_tables(program, 32, _TREES_PER_TEST)
        tested = np.searchsorted(forest.used_features, tables.nodes.feature)
        source = render("javascript/tables.js.j2", **context, tables=tables, tested=tested)
    else:
        results = program.leaf_results() if forest.n_trees == 1 else forest.leaf_values.tolist()
        leaves = [literal(result if result[1:] else result[0]) for result in results]
        trees = program.rules.steps(forest.roots.tolist(), SYNTAX.tests(program, names), leaves)
        source = render("javascript/rules.js.j2", **context, trees=trees)
    if path is None or path.suffix not in _DECLARATIONS:
        return Generated(source)
    declarations = render("javascript/types.d.ts.j2", **context)
    return Generated(source, {path.with_suffix(_DECLARATIONS[path.suffix]): declarations})


def _search_pattern(dictionary: Dictionary) -> str:
    return f"(_{dictionary.name.upper()}.get({{}}) ?? {literal(dictionary.default)})"
