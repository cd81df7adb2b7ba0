"""Importing scikit-learn models of a million nodes, beside Treelite."""

import pickle
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

import treecompile as tc
from benchmarks import datasets
from benchmarks.harness import Table, duration, race

TRAINING_ROWS = 50_000
CHECKED_ROWS = 5_000


def forest() -> ExtraTreesRegressor:
    return ExtraTreesRegressor(11, max_features=3, random_state=0)


def models() -> Iterator[tuple[str, object, pd.DataFrame]]:
    """Each fitted model, and rows that it was not fitted on."""
    coded, target = datasets.table("flights")
    named, _ = datasets.table("flights", categories=True)
    texts = list(named.select_dtypes("category"))
    named = named.astype(dict.fromkeys(texts, object))
    scaled = make_pipeline(SimpleImputer(), StandardScaler())
    one_hot = OneHotEncoder(sparse_output=False, handle_unknown="ignore")
    encoded = TargetEncoder(target_type="continuous"), [*texts, "flight"]
    for name, steps, table in [
        ("forest", None, coded),
        (
            "imputer, scaler, one-hot, forest",
            make_column_transformer((one_hot, texts), remainder=scaled),
            named,
        ),
        (
            "target encoder, forest",
            make_column_transformer(encoded, remainder="passthrough"),
            named,
        ),
    ]:
        model = forest() if steps is None else make_pipeline(steps, forest())
        yield name, model.fit(table[:TRAINING_ROWS], target[:TRAINING_ROWS]), table[-CHECKED_ROWS:]


def treelite_cell(fitted, rows: pd.DataFrame) -> str:
    if not find_spec("treelite"):
        return "not installed"
    if hasattr(fitted, "steps"):
        return "no pipelines"
    import treelite

    model = treelite.sklearn.import_model(fitted)
    answers = treelite.gtil.predict(model, rows.to_numpy(np.float32), nthread=1)
    np.testing.assert_allclose(answers.ravel(), fitted.predict(rows), rtol=1e-4, atol=1e-4)
    return duration(race({"peer": lambda: treelite.sklearn.import_model(fitted)})["peer"])


def our_cells(fitted, rows: pd.DataFrame, folder: Path) -> list[str]:
    skops.io.dump(fitted, folder / "model.skops")
    (folder / "model.pickle").write_bytes(pickle.dumps(fitted))
    ways = {
        "object": lambda: tc.convert(fitted),
        "skops": lambda: tc.load(folder / "model.skops"),
        "pickle": lambda: tc.load(folder / "model.pickle", trust_pickle=True),
    }
    for way in ways.values():
        model = way()
        np.testing.assert_allclose(model.predict(rows), fitted.predict(rows), rtol=1e-9, atol=1e-9)
    return [f"{model.forest.n_nodes:,}", *map(duration, race(ways, rounds=2).values())]


def run() -> Iterator[Table]:
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for name, fitted, rows in models():
            lines.append(
                [name, *our_cells(fitted, rows, Path(folder)), treelite_cell(fitted, rows)]
            )
    packages = ["scikit-learn", *filter(find_spec, ["treelite"])]
    yield Table(
        "sklearn-import",
        ["Model", "Nodes", "`tc.convert`", "From .skops", "From pickle", "Treelite"],
        lines,
        ", ".join(f"{package} {version(package)}" for package in packages) + ".",
    )
