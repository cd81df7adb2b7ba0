"""What the probes must try. A *case* is one value at one split."""

from dataclasses import dataclass

import numpy as np

from ...model import Forest
from ...support.arrays import Bools, Ints
from .guesses import can_be_missing
from .space import MISSING, Space, as_mask, set_bits

_CATEGORY_CASES = 2_000_000
_SEARCH_STEPS = 1000


@dataclass(frozen=True, eq=False)
class Cases:
    """The cases to try, as arrays with one entry for each.

    A wrong turn at a split shows only if it ends in a leaf with another value. So a case also has
    two nodes that share no leaf value: `near` on its value's side of the split, and `far` on the
    other. Its row must meet the conditions of both.
    """

    split: Ints
    position: Ints
    near: Ints
    far: Ints
    needs_check: Bools
    """Whether some rows that hold the value at the split would hide a wrong turn."""
    leaf_ids: Ints
    """An id for each node. Two leaves of a tree have the same id if they have the same value."""


def list_cases(space: Space, splits: Ints, rng: np.random.Generator) -> Cases:
    """List the cases of these splits, deepest first, because their rows also pass the others."""
    forest = space.forest
    split, position = map(np.concatenate, zip(*_values_to_try(space, splits, rng), strict=True))
    order = np.argsort((rng.random(forest.n_nodes) - forest.depths)[split], kind="stable")
    split, position = split[order], position[order]
    child = space.children(split, space.slots(split, position))
    lowest, highest = _leaf_id_ranges(forest, rng)
    near, far = _find_differing_nodes(space, child, position, lowest, highest)
    needs_check = (near != child) | (forest.parent[far] != split)
    return Cases(split, position, near, far, needs_check, lowest)


def _values_to_try(space: Space, splits: Ints, rng: np.random.Generator) -> list[tuple[Ints, Ints]]:
    forest, regions = space.forest, space.regions
    left, right = splits + 1, forest.right[splits]
    is_masked = space.has_sets[forest.feature[splits]]
    with_missing = splits[regions.allows_missing[left] | regions.allows_missing[right]]
    with_missing = with_missing[can_be_missing(space, with_missing, rng)]
    found = [(with_missing, np.full(len(with_missing), MISSING))]
    for child, edge in (left, space.high[left] - 1), (right, space.low[right]):
        is_wanted = regions.allows_present[child] & ~is_masked
        found.append((splits[is_wanted], edge[is_wanted]))

    categories = {
        index: as_mask(np.isin(regions.candidates_of(index), space.features[index].category_values))
        for index in np.flatnonzero(space.has_sets).tolist()
    }
    children = np.append(left[is_masked], right[is_masked]).tolist()
    masks = {child: mask for child in children if (mask := regions.masks[child])}
    # The lowest and the highest member hold the unseen category, and the sides of any threshold.
    ends = {child: mask & -mask | 1 << mask.bit_length() - 1 for child, mask in masks.items()}
    others = {x: masks[x] & categories[space.tested.item(x)] & ~ends[x] for x in masks}
    share = _CATEGORY_CASES / max(sum(map(int.bit_count, others.values())), 1)
    for node, mask in others.items():
        if share < 1:
            mask &= as_mask(rng.random(mask.bit_length()) < share)
        members = space.low[node] + set_bits(mask | ends[node])
        found.append((np.full(len(members), forest.parent[node]), members))
    return found


def _leaf_id_ranges(forest: Forest, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Return the lowest and highest id below each node. An id is the first leaf with a value."""
    leaves = np.flatnonzero(forest.is_leaf)
    digests = (forest.leaf_values * (rng.random(forest.width) / forest.width)).sum(axis=1)
    ranks = np.unique(digests, return_inverse=True)[1]
    keys = forest.tree_of[leaves] * len(leaves) + ranks
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    lowest, highest = np.zeros((2, forest.n_nodes), dtype=np.int64)
    lowest[leaves] = highest[leaves] = firsts[groups]
    for splits in reversed(forest.levels):
        lowest[splits] = np.minimum(lowest[splits + 1], lowest[forest.right[splits]])
        highest[splits] = np.maximum(highest[splits + 1], highest[forest.right[splits]])
    return lowest, highest


def _find_differing_nodes(
    space: Space, child: Ints, position: Ints, lowest: Ints, highest: Ints
) -> tuple[Ints, Ints]:
    """Find `near` and `far` for each case, or the split's children if no wrong turn can show.

    This is a depth-first search of all cases at once. In preorder it needs no stack: the next node
    is one step further, or lies just past the subtree.
    """
    forest, regions = space.forest, space.regions
    split = forest.parent[child]
    sibling = np.where(child == split + 1, forest.right[split], split + 1)
    past, is_uniform = forest.ends, lowest == highest

    def can_enter(nodes: Ints, cases: Ints) -> Bools:
        above = forest.parent[nodes]
        is_taken = space.children(above, space.slots(above, position[cases])) == nodes
        is_allowed = regions.allows_present[nodes] | regions.allows_missing[nodes]
        is_pinned = space.tested[nodes] == space.tested[child[cases]]
        return np.asarray((above == split[cases]) | np.where(is_pinned, is_taken, is_allowed))

    found = child.copy(), sibling.copy()
    cases, near, far = np.arange(len(child)), child, sibling
    for _ in range(_SEARCH_STEPS):
        if not cases.size:
            break
        near_is_open = can_enter(near, cases)
        far_is_open = can_enter(far, cases) & _are_compatible(space, far, near, child[cases])
        far_is_open &= ~(is_uniform[near] & is_uniform[far] & (lowest[near] == lowest[far]))
        differ = (highest[near] < lowest[far]) | (highest[far] < lowest[near])
        is_found = near_is_open & far_is_open & differ
        found[0][cases[is_found]], found[1][cases[is_found]] = near[is_found], far[is_found]

        far = np.where(far_is_open, far + is_uniform[near], past[far])
        is_spent = ~near_is_open | (far == past[sibling[cases]])
        near = np.where(is_spent, past[near], near + ~is_uniform[near])
        far = np.where(is_spent, sibling[cases], far)
        going = ~is_found & (near < past[child[cases]])
        cases, near, far = cases[going], near[going], far[going]
    return found


def _are_compatible(space: Space, far: Ints, near: Ints, child: Ints) -> Bools:
    """Return whether a value that enters `far` can also follow the path from `child` to `near`."""
    is_compatible, allows_missing = np.ones(len(far), dtype=bool), space.regions.allows_missing
    at = np.flatnonzero((near != child) & (space.tested[far] != space.tested[child]))
    nodes = near[at]
    while at.size:
        # The deepest test of a feature has the narrowest region, so it alone decides.
        is_same = space.tested[nodes] == space.tested[far[at]]
        a, b = nodes[is_same], far[at[is_same]]
        overlap = np.maximum(space.low[a], space.low[b]) < np.minimum(space.high[a], space.high[b])
        masked = np.flatnonzero(space.has_sets[space.tested[a]])
        overlap[masked] = (space.masks[a[masked]] & space.masks[b[masked]]) != 0
        is_compatible[at[is_same]] = overlap | (allows_missing[a] & allows_missing[b])
        nodes = space.forest.parent[nodes]
        going = ~is_same & (nodes != child[at])
        at, nodes = at[going], nodes[going]
    return is_compatible
