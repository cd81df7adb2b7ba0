"""The driver script for generated Python, as targets/scripts.py describes it.

It runs without treecompile, on any Python from 3.8.
"""

from __future__ import annotations

import datetime
import decimal
import json
import runpy
import sys
from pathlib import Path
from typing import Any

_PARSERS: dict[str, Any] = {
    "decimal": decimal.Decimal,
    "integer": int,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
}


def typed(found: dict[str, Any]) -> Any:
    return _PARSERS[found["type"]](found["text"]) if "type" in found else found


def score(module: dict[str, Any], request: dict[str, Any]) -> list[dict[str, Any]]:
    features, classes = request["features"], request["classes"]
    needed = ["predict", "FEATURES"] + (["predict_proba", "CLASSES"] if classes else [])
    optional = {"reasons": "explain", "top": "top_reasons", "scores": "predict_score"}
    for name in needed + [function for key, function in optional.items() if request[key]]:
        if name not in module:
            sys.exit(f"the code does not define {name}")
    if list(module["FEATURES"]) != features:
        return []  # the rows would not fit, and the caller says why
    position = {label: at for at, label in enumerate(classes)}

    def answer(row: Any, is_explained: bool) -> dict[str, Any]:
        try:
            outputs = module["predict_proba" if classes else "predict"](row)
        except ValueError as error:
            return {"error": str(error)}
        found: dict[str, Any] = {"outputs": outputs if isinstance(outputs, list) else [outputs]}
        if classes:
            found["class"] = position.get(module["predict"](row), -1)
        if request["scores"]:
            scores = module["predict_score"](row)
            found["scores"] = scores if isinstance(scores, list) else [scores]
        if request["reasons"] and (is_explained or "RULES" in module):
            found["reasons"] = module["explain"](row)
        if request["top"] and is_explained:
            found["top"] = module["top_reasons"](row)
        return found

    # Rows take turns at each way of being passed: sequence or mapping, missing as NaN or None.
    rows: list[Any] = [list(cells) for cells in zip(*request["columns"])]  # noqa: B905
    rows[::3] = [[cell if cell == cell else None for cell in row] for row in rows[::3]]
    rows[::2] = [dict(zip(features[::-1], row[::-1])) for row in rows[::2]]  # noqa: B905
    return list(map(answer, rows, request["explained"]))


if __name__ == "__main__":
    code, request, reply = sys.argv[1:]
    module = runpy.run_path(code)
    answers = score(module, json.loads(Path(request).read_bytes(), object_hook=typed))
    constants = {"columns": "FEATURES", "classes": "CLASSES", "baseline": "BASELINE"}
    declared = {key: module.get(name, ()) for key, name in constants.items()}
    version = "Python " + sys.version.split()[0]
    Path(reply).write_text(
        json.dumps({"version": version, "declared": declared, "answers": answers})
    )
