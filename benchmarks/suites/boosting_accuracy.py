"""Held-out scores with no options, beside the defaults of LightGBM and CatBoost."""

from ..accuracy import peers
from ..accuracy.scores import scores, train


def run():
    contenders = {
        "boosted": lambda each: each.score(train(each, algorithm="boosted")),
        "LightGBM": peers.lightgbm_default,
        "LightGBM, tuned": peers.lightgbm_stopped,
        "CatBoost": peers.catboost_default,
        "our CART": lambda each: each.score(train(each)),
    }
    return scores("boosting-default", contenders, ["lightgbm", "catboost"])
