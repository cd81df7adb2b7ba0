"""The fast layout: tables, and the kernels that suit the model's shape.

Inputs are ranked once. Then a block of rows is *scanned* with a row in each bit of a vector, one
row is scored with a tree in each *lane* of a vector, and whatever is left *walks* down the trees.
"""

import math

import numpy as np

from ...options import Generated
from ..interface import Interface
from ..spelling import DOUBLE, Array, unsigned_type
from .lanes import Lanes
from .ranks import Ranking
from .scan import Scan
from .sets import SetBits
from .trees import Trees
from .walk import Walk

_MOST_SET_WORDS = 1 << 22
_USUAL_WIDTH = 32


def generate_speed(api: Interface, header_name: str | None, **context: object) -> Generated | None:
    """None for a model that has no tests, or whose tables would dwarf its rules."""
    forest = api.model.forest
    if not forest.splits.size:
        return None
    ranking = Ranking(api.model, api.value)
    trees = Trees(ranking)
    walk, lanes, scan = Walk(ranking, trees), Lanes(ranking, trees), Scan(ranking, trees)

    has_lanes = lanes.fits and lanes.cycles < walk.cycles
    scan_rows = math.ceil(scan.block_cycles / (lanes.cycles if has_lanes else walk.cycles))
    has_scan = scan.fits and scan_rows <= 8 * min(scan.width, _USUAL_WIDTH)
    has_scan = has_scan and scan.bits.n_words <= _MOST_SET_WORDS
    bits = scan.bits if has_scan else SetBits(ranking, np.zeros(forest.n_trees, dtype=np.int64))
    if not walk.fits or bits.n_words > _MOST_SET_WORDS:
        return None
    return api.render(
        "c/speed/source.c.j2",
        header_name,
        ranking=ranking,
        trees=trees,
        bits=bits,
        walk=walk,
        lanes=lanes if has_lanes else None,
        scan=scan if has_scan else None,
        scan_rows=scan_rows,
        rank_type=unsigned_type(max(ranking.top, 256)),
        tables=_shared_tables(ranking, trees, bits),
        **context,
    )


def _shared_tables(ranking: Ranking, trees: Trees, bits: SetBits) -> dict[str, Array]:
    model, inputs = ranking.model, ranking.inputs
    steps = np.array([each.steps for each in inputs])
    keys = np.concatenate([each.search_tree() for each in inputs])
    words = (keys.itemsize // 4) << steps
    fields = [
        [each.feature for each in inputs],
        np.cumsum(words) - words,
        steps,
        [each.missing_rank for each in inputs],
        ranking.second_cells,
    ]
    tables = {
        "inputs": Array.of_records(*fields),
        "edges": Array.of_bits(keys.astype(f"<u{keys.itemsize}").view("<u4")),
        "base": Array.of_reals(model.base, DOUBLE),
        "leaves": Array.of_reals(trees.leaf_values, DOUBLE),
        "first_leaves": Array.of_unsigned(trees.first_leaves),
    }
    gaps = [model.features[each.feature].missing_spans for each in inputs]
    if any(gaps):
        tables["gaps"] = Array.of_bits(ranking.enclosing([span for each in gaps for span in each]))
        tables["first_gaps"] = Array.of_unsigned(2 * np.cumsum([0, *map(len, gaps)]))
    if model.forest.offsets.any():
        tables["offsets"] = Array.of_unsigned(model.forest.offsets)
    if bits.bundles:
        tables["sets"] = Array.of_bits(bits.words)
    return tables
