"""The mask layout of lowering/masks.py, with a block's masks as one big integer each.

The generated module builds the masks when it is imported. A branch is a function of if statements.
"""

from itertools import count

import numpy as np

from ...lowering.masks import MaskLookup, Masks
from ...lowering.program import Program
from ...lowering.sets import CategorySets
from ...lowering.sums import chunks
from ...model import Forest
from ...support.arrays import Bools, Ints
from .literals import literal, literals, tuple_of
from .reading import Reading
from .rules import branch_arguments, branch_functions, leaf_literals

MOST_EXITS = 256  # the exit that a row reaches is decoded as one byte
TREES_A_TEST = 40
_CHUNK_TREES = 240  # CPython is slower to reach a function's variables and constants past the 256th


def mask_tables(program: Program, reading: Reading, masks: Masks) -> dict[str, object]:
    forest, numbers = program.model.forest, count(1)
    set_of_node = CategorySets(forest).of_node
    members = [literals(each, 1, 30) for each in program.set_members]

    def splits(lookup: MaskLookup) -> str:
        tests = map(literal, forest.threshold[lookup.nodes].tolist())
        if lookup.is_set:
            tests = map(members.__getitem__, set_of_node[lookup.nodes].tolist())
        places = np.column_stack([lookup.places, forest.missing_left[lookup.nodes]]).tolist()
        rows = [f"({test}, {str(place)[1:-1]})" for test, place in zip(tests, places, strict=True)]
        return tuple_of(rows, 0, 60)

    blocks = [
        (
            literals((len(masks.exits[tree]) for tree in trees), 0, 20),
            [(next(numbers), reading.variables[x.feature], x.is_set, splits(x)) for x in lookups],
        )
        for trees, lookups in masks.blocks
    ]
    return {"blocks": blocks} | _exits(program, reading, masks.exits)


def _exits(program: Program, reading: Reading, by_tree: list[Ints]) -> dict[str, object]:
    """Return the expression that gives each tree's leaf, and the branches that those call."""
    forest = program.model.forest
    leaves, arguments = leaf_literals(forest), branch_arguments(reading)
    terms, branch_tables = [], {}
    names: dict[int, str] = {}
    for tree, nodes in enumerate(by_tree, 1):
        is_call = _needs_call(forest, nodes)
        called = {place: f"_tree_{tree}_exit_{place}" for place in np.flatnonzero(is_call).tolist()}
        names.update(zip(nodes[is_call].tolist(), called.values(), strict=True))
        rows = enumerate(forest.leaves_before[nodes].tolist())
        values = tuple_of(["None" if place in called else leaves[row] for place, row in rows], 2)
        leaf, call = f"{values}[exit_{tree}]", f"_BRANCHES_{tree}[exit_{tree}]{arguments}"
        if is_call.all():
            terms.append(call)
            branch_tables[tree] = tuple_of(list(called.values()), 0, 20)
        elif called:
            terms.append(f"({leaf} or {call})")
            entries = tuple_of([f"{place}: {name}" for place, name in called.items()], 0, 20)
            branch_tables[tree] = f"{{{entries[1:-1]}}}"
        else:
            terms.append(leaf)
    return {
        "terms": terms,
        "chunks": [
            (chunk, tuple_of([f"exit_{tree + 1}" for tree in chunk.trees], 1, 20))
            for chunk in chunks(forest, _CHUNK_TREES)
        ],
        "branch_tables": branch_tables,
        "functions": branch_functions(program, reading, names, leaves),
    }


def _needs_call(forest: Forest, nodes: Ints) -> Bools:
    """Return which of a tree's exits are functions."""
    is_call = ~forest.is_leaf[nodes]
    if is_call.mean() > 0.75:  # so few exits are leaves that it does not pay to try those first
        return np.ones_like(is_call)
    if is_call.any() and forest.width == 1:
        # The code tries `leaf or call()`, and a leaf of zero would be false there.
        is_call |= forest.leaf_values[forest.leaves_before[nodes], 0] == 0
    return is_call
