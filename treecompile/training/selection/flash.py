"""Fitting a boosted model into a budget of flash, as `build` counts it for the size layout."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace

from ...model import Draft, Model, assemble
from ...model.unused import without_unused_categories
from ...support.errors import OptionError
from ...support.options import named
from ..algorithms.base import RankedDataset
from ..algorithms.fitting import fit, to_model
from ..options import Options

_FIRST_TREES = 16
_USUAL_RATE = 0.25


def flash_of(model: Model) -> int:
    """Return the least `max_flash` at which `build` accepts the model."""
    from ...targets.c.packed.flash import packed_flash

    return packed_flash(without_unused_categories(model))


def sizes_within_flash(data: RankedDataset, options: Options, sizes: Sequence[int]) -> list[int]:
    """Return the numbers of leaves with which at least one tree fits in `max_flash`."""
    assert options.max_flash
    # The class of each leaf may need a byte more, once the learning rate and threshold are chosen.
    needed = [
        flash_of(_boost(data, replace(options, max_leaf_nodes=size, trees=1))) + size
        for size in sizes
    ]
    if min(needed) > options.max_flash:
        raise _too_little_flash(min(needed), options.max_flash)
    return [size for size, each in zip(sizes, needed, strict=True) if each <= options.max_flash]


def trees_within_flash(data: RankedDataset, options: Options) -> int:
    """Return about how many of the options' trees fit in `max_flash`, and 1 at the least."""
    assert options.max_flash
    count = min(_FIRST_TREES, options.n_trees)
    while True:
        model = _boost(data, replace(options, trees=count))
        if (used := flash_of(model)) > options.max_flash:
            return max(_count_fitting(model, options.max_flash), 1)
        if count == options.n_trees:
            return count
        count = min(2 * count * options.max_flash // used, options.n_trees)


def cut_to_flash(model: Model, max_flash: int) -> Model:
    """Drop the model's last trees until it fits."""
    if flash_of(model) <= max_flash:
        return model
    if count := _count_fitting(model, max_flash):
        return _first_trees(model, count)
    raise _too_little_flash(flash_of(_first_trees(model, 1)), max_flash)


def _boost(data: RankedDataset, options: Options) -> Model:
    """Train a model to measure. The learning rate and the threshold hardly change its size."""
    options = replace(options, learning_rate=options.learning_rate or _USUAL_RATE)
    model = to_model(data.dataset, fit(data, data.select(), options, lambda _: None), options)
    return model.with_threshold(0.25 if isinstance(options.threshold, str) else options.threshold)


def _too_little_flash(needed: int, max_flash: int) -> OptionError:
    message = f"one small tree and its code take {needed:,} bytes"
    return OptionError(f"{message}, but {named('max_flash')} is {max_flash:,}", "max_flash")


def _count_fitting(model: Model, max_flash: int) -> int:
    counts = range(1, model.forest.n_trees + 1)
    return bisect(counts, max_flash, key=lambda count: flash_of(_first_trees(model, count)))


def _first_trees(model: Model, count: int) -> Model:
    draft = replace(Draft.of(model.forest), roots=model.forest.roots[:count], offsets=0)
    return replace(model, forest=assemble([draft]))
