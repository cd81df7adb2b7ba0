"""The fast layout: tables, and the kernels that suit the model's shape.

Inputs are ranked once. Then the *scan* kernel scores a block of rows by bit slicing, the *lanes*
kernel scores one row with a tree in each SIMD lane, or a *walk* follows each row down the trees.
"""

from pathlib import Path

import numpy as np

from ....lowering.ranks import Ranking
from ...target import Generated
from ..interface import Interface
from ..literals import DOUBLE, CArray, unsigned_type
from .entries import RowEntries
from .lanes import Lanes
from .lookups import BlockLookups
from .plan import KernelChoice
from .scan import Scan
from .search import RankSearch
from .sets import SetBits
from .trees import TreeShapes

_MOST_SET_WORDS = 1 << 22


def generate_speed(api: Interface, header: Path | None, **context: object) -> Generated | None:
    """Return None if the model has no splits, or if its tables would be far too large."""
    forest = api.model.forest
    if not forest.splits.size:
        return None
    ranking = Ranking(api.model, api.program.single)
    trees = TreeShapes(ranking)
    lookups = BlockLookups.of(api.formulas, ranking)
    plan = _cheapest_plan(ranking, trees, lookups)
    one_stage = np.zeros(forest.n_trees, dtype=np.int64)
    bits = plan.scan.bits if plan.scan else SetBits(ranking, one_stage)
    if not plan.walk.fits or bits.n_words > _MOST_SET_WORDS:
        return None
    unranked = 0 if plan.scan else plan.entries.n_keys
    return api.render(
        "c/speed/source.c.j2",
        header,
        ranking=ranking,
        search=RankSearch(ranking, unranked) if unranked < len(ranking.inputs) else None,
        trees=trees,
        bits=bits,
        plan=plan,
        entries=plan.entries,
        walk=plan.walk,
        lanes=plan.lanes,
        scan=plan.scan,
        lookups=plan.scan and lookups,
        rank_type=unsigned_type(max(ranking.top, 256)),
        tables=_shared_tables(ranking, trees, bits, 64 if plan.scan and plan.scan.permutes else 0),
        **context,
    )


def _cheapest_plan(
    ranking: Ranking, trees: TreeShapes, lookups: BlockLookups | None
) -> KernelChoice:
    lanes, scan = Lanes(ranking, trees), Scan(ranking, trees, lookups.row_bytes if lookups else 0)
    can_scan = scan.fits and scan.bits.n_words <= _MOST_SET_WORDS
    has_blocks = not (lookups and can_scan)
    plans = [
        KernelChoice(
            RowEntries(ranking, are_keys, has_blocks and (trees.is_even or not are_keys)),
            trees,
            lanes,
            scan if can_scan else None,
        )
        for are_keys in ([False, True] if ranking.n_plain else [False])
    ]
    return min(plans, key=lambda each: each.cost)


def _shared_tables(
    ranking: Ranking, trees: TreeShapes, bits: SetBits, spare_leaves: int
) -> dict[str, CArray]:
    model = ranking.model
    tables = {
        "features": CArray.of_unsigned([each.feature for each in ranking.inputs]),
        "base": CArray.of_floats(model.base, DOUBLE),
        "leaves": CArray.of_floats(np.append(trees.leaf_values, [0] * spare_leaves), DOUBLE),
        "first_leaves": CArray.of_unsigned(trees.first_leaves),
    }
    if model.forest.offsets.any():
        tables["offsets"] = CArray.of_unsigned(model.forest.offsets)
    if bits.bundles:
        tables["sets"] = CArray.of_bits(bits.words)
    return tables
