"""Fitting a boosted model into a budget of flash, as `build` counts it for the size layout."""

from bisect import bisect
from dataclasses import replace

from ...model import Draft, Model, assemble
from ...model.unused import without_unused_categories
from ...support.errors import OptionError
from ...support.options import named
from ..algorithms.base import RankedDataset
from ..algorithms.fitting import fit, to_model
from ..options import Options

_FIRST_TREES = 16


def flash_of(model: Model) -> int:
    from ...targets.c.packed.flash import packed_flash

    return packed_flash(without_unused_categories(model))


def trees_within_flash(data: RankedDataset, options: Options, most: int) -> int:
    """Return about how many trees of the options' size fit in `max_flash`, and 1 at the least."""
    assert options.max_flash
    most, count = options.trees or most, _FIRST_TREES
    threshold = 0.5 if isinstance(options.threshold, str) else options.threshold
    while True:
        tried = replace(options, trees=min(count, most))
        model = to_model(data.dataset, fit(data, data.select(), tried, lambda _: None), tried)
        model = model.with_threshold(threshold)
        if count >= most or model.forest.n_trees < count or flash_of(model) > options.max_flash:
            return max(_count_fitting(model, options.max_flash), 1)
        count *= 4


def cut_to_flash(model: Model, max_flash: int) -> Model:
    """Drop the model's last trees until it fits."""
    if flash_of(model) <= max_flash:
        return model
    if count := _count_fitting(model, max_flash):
        return _first_trees(model, count)
    raise OptionError(
        f"one small tree and its code take {flash_of(_first_trees(model, 1)):,} bytes, but "
        f"{named('max_flash')} is {max_flash:,}: allow more flash",
        "max_flash",
    )


def _count_fitting(model: Model, max_flash: int) -> int:
    counts = range(1, model.forest.n_trees + 1)
    return bisect(counts, max_flash, key=lambda count: flash_of(_first_trees(model, count)))


def _first_trees(model: Model, count: int) -> Model:
    draft = replace(Draft.of(model.forest), roots=model.forest.roots[:count], offsets=0)
    return replace(model, forest=assemble([draft]))
