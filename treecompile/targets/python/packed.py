"""The node table of lowering/nodes.py, packed into bytes. The size layout and reasons walk it."""

import struct

import numpy as np

from ...analysis.reason_options import Method
from ...analysis.shap import quadrature
from ...lowering.attribution import Attribution
from ...lowering.nodes import node_table
from ...lowering.program import Program
from ...model import NONE
from .literals import bytes_lines, literals, tuple_of
from .reading import Reading


def packed_tables(program: Program, reading: Reading) -> dict[str, object]:
    forest = program.model.forest
    table = node_table(forest, share_leaves=not (program.reasons or program.method))
    is_set, n_splits = table.set != NONE, len(table.feature)
    flags = 4 * np.searchsorted(reading.returned, table.feature) + 2 * is_set + table.missing_left
    node_code = _unsigned_code(n_splits + len(table.leaves))
    record = struct.Struct(f"<{_unsigned_code(4 * len(reading.returned))}2{node_code}d")
    columns = flags, table.left, table.right, np.where(is_set, table.set, table.threshold)
    roots = zip(table.number[forest.roots].tolist(), forest.offsets.tolist(), strict=True)
    return {
        "record": record,
        "n_splits": n_splits,
        "splits": bytes_lines(b"".join(map(record.pack, *(each.tolist() for each in columns)))),
        "sets": tuple_of([literals(each, 1, 4) for each in program.set_members]),
        "leaves": bytes_lines(table.leaves.astype("<f8").tobytes()),
        "roots": tuple_of(list(map(str, roots))),
    }


def contribution_tables(plan: Attribution, reading: Reading) -> dict[str, object]:
    tables: dict[str, object] = {
        "players": literals(plan.players.of_feature[reading.returned].tolist()),
        "columns": tuple_of(list(map(literals, plan.players.columns))),
        "node_scores": bytes_lines(plan.node_scores.astype("<f8").tobytes()),
    }
    if plan.method is Method.SHAP:
        forest, splits = plan.model.forest, plan.shap_splits
        record = struct.Struct(f"<2d{_unsigned_code(forest.n_nodes + 1)}H")
        columns = (
            splits.share,
            splits.kept,
            splits.earlier,
            forest.offsets[forest.tree_of[forest.splits]],
        )
        points = np.column_stack(quadrature(plan.shap.n_points)).tolist()
        tables["record"], tables["points"] = record, tuple_of(list(map(literals, points)))
        tables["splits"] = bytes_lines(b"".join(map(record.pack, *(x.tolist() for x in columns))))
    return tables


def _unsigned_code(count: int) -> str:
    return "B" if count <= 2**8 else "H" if count <= 2**16 else "I"
