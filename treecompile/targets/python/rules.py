"""Trees as nested if statements that return early."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ...analysis.regions import previous_constraints
from ...lowering.layout import Layout
from ...lowering.program import Program
from ...lowering.sums import chunks
from ...model import NONE, Forest, Head
from .literals import literal, syntax, tuple_of
from .reading import Reading, read_cell

Body = Iterable[tuple[int, int, str]]
"""The steps of a function, each with its test or its result."""

_MOST_ARGUMENTS = 24  # to pass more takes longer than to look each value up where it is tested
_FEW_TREES, _FEW_LEAVES = 50, 128


def single_tree(program: Program, reading: Reading) -> dict[str, object]:
    """Lay out one tree, whose leaves hold final answers."""
    model, forest = program.model, program.model.forest
    results = [", ".join(map(literal, result)) for result in program.leaf_results()]
    (body,) = _bodies(program, reading, reading.variables, [0], results)
    if not reading.is_plain:
        return {"body": body}
    # A cell is read just before the first test of it on each path.
    first_read = np.where(previous_constraints(forest) == NONE, forest.feature, NONE)
    reads = _reads(program, reading)
    return {
        "body": zip(body, map(reads.get, first_read[program.rules.nodes].tolist()), strict=True),
        "unpacks": len(model.columns) <= _MOST_ARGUMENTS,
    }


def suits_one_function(program: Program) -> bool:
    """For a few small trees, masks or a call for each tree would be slower."""
    forest, model = program.model.forest, program.model
    is_small = forest.n_trees <= _FEW_TREES and forest.leaf_counts.max() <= _FEW_LEAVES
    return bool(is_small and forest.width == 1 and model.n_scores <= _FEW_TREES)


def one_function(program: Program, reading: Reading) -> dict[str, object]:
    """Lay out all trees in one function, whose leaves add to its variables."""
    model, forest = program.model, program.model.forest
    sums = [f"_sum_{at}" for at in range(model.n_scores)] if model.n_scores > 1 else ["_sum"]
    roots = forest.roots.tolist()
    bodies = _bodies(program, reading, reading.variables, roots, leaf_literals(forest))
    is_sum = model.head == Head() and model.n_scores == 1 and not model.classes
    return {
        "reads": _reads(program, reading).values() if reading.is_plain else (),
        "sums": sums,
        "trees": zip(map(sums.__getitem__, forest.offsets.tolist()), bodies, strict=True),
        "divided": "" if model.divisor == 1 else f" / {model.divisor}",
        # The score is then the only answer, so `predict` need not call another function for it.
        "is_direct": is_sum and not (program.gives_scores or program.method),
    }


def _reads(program: Program, reading: Reading) -> dict[int, tuple[int, str, str]]:
    """Return each feature's position, its variable, and how to read a cell that is no float."""
    columns = program.model.columns
    return {at: (at, x, read_cell(columns[at], x)) for at, x in reading.variables.items()}


def ensemble(program: Program, reading: Reading) -> dict[str, object]:
    """Lay out a function for each tree, which takes the features that the tree tests."""
    forest, tested = program.model.forest, program.tree_features
    is_wide = sum(map(len, tested)) > _MOST_ARGUMENTS * forest.n_trees
    by_index = is_wide and program.layout is Layout.SPEED
    variables = reading.indexed if by_index else reading.variables
    bodies = _bodies(program, reading, variables, forest.roots.tolist(), leaf_literals(forest))

    def call(tree: int, level: int) -> str:
        names = ["values"] if by_index else [variables[feature] for feature in tested[tree]]
        return f"_tree_{tree + 1}{_arguments(names, level)}"

    return {
        "chunk": chunks(forest, forest.n_trees)[0],
        "terms": [call(tree, 2) for tree in range(forest.n_trees)],
        "by_index": by_index,
        "functions": [(call(tree, 0), body) for tree, body in enumerate(bodies)],
    }


def branch_arguments(reading: Reading) -> str:
    return "(values)" if len(reading.returned) > _MOST_ARGUMENTS else "(*values)"


def branch_functions(
    program: Program, reading: Reading, names: Mapping[int, str], leaves: Sequence[str]
) -> list[tuple[str, Body]]:
    """Return a signature and a body for the subtree at each named node."""
    if not names:
        return []
    variables, parameters = reading.indexed, "(values)"
    if len(reading.returned) <= _MOST_ARGUMENTS:
        variables = reading.variables
        parameters = _arguments([variables.get(at, f"_{at}") for at in reading.returned], 0)
    bodies = _bodies(program, reading, variables, list(names), leaves)
    return [(name + parameters, body) for name, body in zip(names.values(), bodies, strict=True)]


def leaf_literals(forest: Forest) -> list[str]:
    """Return each leaf as a number, or as a tuple of numbers."""
    if forest.width == 1:
        return list(map(repr, forest.leaf_values[:, 0].tolist()))
    return list(map(repr, map(tuple, forest.leaf_values.tolist())))


def _arguments(names: Sequence[str], level: int) -> str:
    return tuple_of(names, level, 24).replace(",)", ")")


def _bodies(
    program: Program,
    reading: Reading,
    variables: Mapping[int, str],
    roots: Sequence[int],
    results: Sequence[str],
) -> Sequence[Body]:
    python = syntax(is_missing="{} is MISSING", is_present="{} is not MISSING")
    python = syntax() if reading.is_plain else python
    is_terse = reading.is_plain or program.layout is Layout.SPEED
    return program.rules.steps(roots, python.tests(program, variables, is_terse), results)
