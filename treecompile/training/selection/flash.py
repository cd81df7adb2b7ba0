"""Fitting a boosted model into a budget of flash, as `build` counts it for the size layout."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ...model import Draft, Model, assemble
from ...model.unused import without_unused_categories
from ...support.errors import OptionError
from ...support.options import named
from ..algorithms.base import RankedDataset
from ..algorithms.boosting import grow_boosted
from ..algorithms.fitting import to_model
from ..options import Options

_FIRST_TREES = 16
_USUAL_RATE = 0.25


def flash_of(model: Model) -> int:
    """Return the least `max_flash` at which `build` accepts the model."""
    from ...targets.c.packed.flash import packed_flash

    return packed_flash(without_unused_categories(model))


class FlashLimit:
    """Estimates how many trees of one size fit in `max_flash`, by training a trial model.

    That model grows only as far as the questions need, because early stopping often comes first.
    """

    def __init__(self, data: RankedDataset, options: Options) -> None:
        # The learning rate and the threshold hardly change the size of a model.
        self._options = replace(options, learning_rate=options.learning_rate or _USUAL_RATE)
        self._dataset = data.dataset
        self._further_trees = grow_boosted(data, data.select(), self._options, lambda _: None)
        self._drafts: list[Draft] = []
        self._n_fitting, self._is_full = 1, False

    def allows(self, n_trees: int) -> bool:
        budget = self._options.max_flash
        assert budget
        while n_trees > self._n_fitting and not self._is_full:
            count = max(2 * self._n_fitting, _FIRST_TREES)
            used = flash_of(model := self.model_of(count))
            self._is_full = used > budget
            # Further trees share the code and many thresholds, so a proportion underestimates.
            self._n_fitting = (
                _count_fitting(model, budget) if self._is_full else count * budget // used
            )
        return n_trees <= self._n_fitting

    def model_of(self, n_trees: int) -> Model:
        self._drafts += islice(self._further_trees, n_trees - len(self._drafts))
        threshold = self._options.threshold
        model = to_model(self._dataset, self._drafts, self._options)
        return model.with_threshold(0.25 if isinstance(threshold, str) else threshold)


def sizes_within_flash(data: RankedDataset, options: Options, sizes: Sequence[int]) -> list[int]:
    """Return the numbers of leaves with which at least one tree fits in `max_flash`."""
    assert options.max_flash
    limits = (FlashLimit(data, replace(options, max_leaf_nodes=size, trees=1)) for size in sizes)
    # The class of each leaf may need a byte more, once the learning rate and threshold are chosen.
    needed = [flash_of(each.model_of(1)) + size for each, size in zip(limits, sizes, strict=True)]
    if min(needed) > options.max_flash:
        raise _too_little_flash(min(needed), options.max_flash)
    return [size for size, each in zip(sizes, needed, strict=True) if each <= options.max_flash]


def cut_to_flash(model: Model, max_flash: int) -> Model:
    """Drop the model's last trees until it fits."""
    if flash_of(model) <= max_flash:
        return model
    if count := _count_fitting(model, max_flash):
        return _first_trees(model, count)
    raise _too_little_flash(flash_of(_first_trees(model, 1)), max_flash)


def _too_little_flash(needed: int, max_flash: int) -> OptionError:
    message = f"one small tree and its code take {needed:,} bytes"
    return OptionError(f"{message}, but {named('max_flash')} is {max_flash:,}", "max_flash")


def _count_fitting(model: Model, max_flash: int) -> int:
    counts = range(1, model.forest.n_trees + 1)
    return bisect(counts, max_flash, key=lambda count: flash_of(_first_trees(model, count)))


def _first_trees(model: Model, count: int) -> Model:
    draft = replace(Draft.of(model.forest), roots=model.forest.roots[:count], offsets=0)
    return replace(model, forest=assemble([draft]))
