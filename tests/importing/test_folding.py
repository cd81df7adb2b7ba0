"""Folding, without any library: a folded model must answer as the steps and the trees do."""

from unittest.mock import Mock

import numpy as np
import pytest

from treecompile.importers.folding.rewriting import fold
from treecompile.importers.folding.tabulation import within
from treecompile.importers.folding.transforms import (
    DOUBLE,
    TO_FLOAT32,
    FillMissing,
    Monotone,
    Preprocessing,
    Transform,
    compute,
)
from treecompile.model import NONE, Column, Draft, Feature, Model, assemble
from treecompile.support.doubles import from_ordinals, ordinals, with_neighbours


def shuffled_nearby(values):
    """Monotone but for the last three bits, as a function with rounding errors can be."""
    return np.where(np.isfinite(values), from_ordinals(ordinals(values.copy()) ^ 5), values)


def bins(values):
    return np.where(np.isnan(values), np.nan, np.searchsorted([-1, 0.1, 7], values))


LOG = [*within(Transform(0), 0, np.inf, "log").operations, Monotone(np.log, DOUBLE)]
STEPS = {
    "float32": [TO_FLOAT32],
    "falling": [Monotone(np.multiply, DOUBLE, [-0.3]), TO_FLOAT32],
    "bins": [Monotone(bins, DOUBLE)],
    "inexact": [Monotone(shuffled_nearby, DOUBLE, is_inexact=True)],
    "log": LOG,
    "fill and log": [FillMissing((-999.0,), 3.0), *LOG],
    "shift and log": [Monotone(np.add, DOUBLE, [1.0]), *LOG],
}


def stumps(thresholds):
    """Each tree adds its own power of two on the right, so a score identifies every leaf."""
    return assemble(
        [
            Draft(
                left=np.array([1, NONE, NONE]),
                right=np.array([2, NONE, NONE]),
                feature=np.zeros(3, dtype=int),
                threshold=np.full(3, threshold),
                missing_left=np.full(3, index % 2 == 0),
                values=np.array([[0.0], [0.0], [2.0**index]]),
            )
            for index, threshold in enumerate(thresholds)
        ]
    )


@pytest.mark.parametrize("name", STEPS)
def test_the_folded_model_reaches_the_same_leaves(name):
    final = Model((Feature(Column("z")),), stumps([-2.5, -0.1, 0.0, 0.1, 1.0, 1.5, 2.0]), (0.0,))
    transform = Transform(0, tuple(STEPS[name]))
    preprocessing = Preprocessing(["x"], [transform], read={0})
    draft, features = fold(Draft.of(final.forest), final.features, preprocessing)
    folded = Model(features, assemble([draft]), (0.0,))

    edges = folded.forest.threshold[np.isfinite(folded.forest.threshold)]
    cells = np.concatenate([edges, [-1e300, -999, -5, -1, 0, 3, 1e300, np.nan]])
    for _ in range(8):
        cells = np.unique(with_neighbours(cells))
    with np.errstate(all="ignore"):
        wanted = final.scores(transform.apply(cells)[:, None])
    np.testing.assert_array_equal(folded.scores(cells[:, None]), wanted)
    assert len(np.unique(wanted)) >= 4
    assert folded.columns[0].float32 == (name == "float32")


def test_columns_that_share_a_function_are_bisected_together():
    factors = np.linspace(-3, 3, 40)
    multiply = Mock(wraps=np.multiply)
    names = list(map(str, range(len(factors))))
    transforms = compute(list(map(Transform, range(len(names)))), DOUBLE, multiply, factors)
    draft = Draft.of(stumps(np.full(len(names), 0.1)))
    draft.feature[draft.roots] = range(len(names))
    preprocessing = Preprocessing(names, transforms, read=set(range(len(names))))
    draft, _ = fold(draft, [Feature(Column(name)) for name in names], preprocessing)

    assert multiply.call_count < 2 * 64  # one bisection takes 64 steps
    cuts = draft.threshold[draft.roots]
    np.testing.assert_array_equal(cuts * factors <= 0.1, factors > 0)
    np.testing.assert_array_equal(np.nextafter(cuts, np.inf) * factors <= 0.1, factors < 0)
