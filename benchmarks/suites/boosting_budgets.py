"""Held-out scores within a budget of leaves or of flash, beside LightGBM, FIGS and emlearn."""

import treecompile as tc

from ..accuracy import peers
from ..accuracy.scores import scores, train

FLASH = 4096


def run():
    within = (
        _within_leaves(32) | _within_leaves(128) | {"LightGBM, no limit": peers.lightgbm_default}
    )
    yield from scores("boosting-leaves", within, ["lightgbm", "imodels"])
    within = {
        "ours, 4 KB": _our_score_in_flash,
        "emlearn, 4 KB": lambda each: peers.emlearn_within(each, FLASH),
        "emlearn, 16 KB": lambda each: peers.emlearn_within(each, 4 * FLASH),
    }
    yield from scores("boosting-flash", within, ["emlearn"])


def _within_leaves(leaves):
    def our_score(each):
        model = train(each, total_leaves=leaves)
        if model.forest.n_leaves > leaves:
            raise SystemExit(f"our model of {each.name} has more than {leaves} leaves")
        return each.score(model)

    return {
        f"ours, {leaves}": our_score,
        f"LightGBM, {leaves}": lambda each: peers.lightgbm_within(each, leaves),
        f"FIGS, {leaves}": lambda each: peers.figs_within(each, leaves),
    }


def _our_score_in_flash(each):
    model = train(each, max_flash=FLASH)
    tc.build(model, "c", optimize="size", max_flash=FLASH)  # this refuses a model that is too large
    return each.score(model)
