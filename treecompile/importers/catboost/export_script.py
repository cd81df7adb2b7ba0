"""This script turns a .cbm file into JSON. It runs in a subprocess, which a damaged file may crash.

It imports nothing of treecompile. If it exits with REFUSED, its output file holds the reason.
"""

import math
import sys
from pathlib import Path
from typing import Any

REFUSED = 3


def export_obstacle(model: Any) -> str | None:
    """Return the reason why CatBoost would fail or crash in exporting this model, if any."""
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        return "the model has text or embedding features: train without them"
    if not (model._object._is_oblivious() or model._object._has_leaf_weights_in_model()):
        return (
            "CatBoost cannot export trees that have no leaf weights, as when they were loaded from "
            "ONNX: import the ONNX file or the original model"
        )
    if any(math.isinf(border) for each in model.get_borders().values() for border in each):
        return (
            "CatBoost cannot export an infinite border: replace the infinities in the training "
            "data with NaN or large numbers, and train again"
        )
    return None


if __name__ == "__main__":
    import catboost

    source, result = sys.argv[1:]
    loaded = catboost.CatBoost().load_model(source)
    if reason := export_obstacle(loaded):
        Path(result).write_text(reason)
        sys.exit(REFUSED)
    loaded.save_model(result, format="json")
