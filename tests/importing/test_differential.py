"""Real libraries, fitted on random tables of every type through random steps.

The library's own `predict` on that very table is the right answer. Nothing here goes through
`verify`, and an import that is refused is a failure.
"""

import warnings

import numpy as np
import pandas as pd
import pytest

import treecompile as tc

for package in "sklearn", "xgboost", "lightgbm", "catboost", "polars":
    pytest.importorskip(package)

import catboost  # noqa: E402
import lightgbm  # noqa: E402
import polars  # noqa: E402
import xgboost  # noqa: E402
from scipy import sparse  # noqa: E402
from sklearn import base, compose, ensemble, impute, pipeline, tree  # noqa: E402
from sklearn import preprocessing as prep  # noqa: E402

ROWS = 150
FLOATS = ["f2", "f4", "f8", "Float32", "Float64", "Sparse[float32, 0]", "Sparse[float64, 0]"]
INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "Int8", "UInt16", "Int64"]
FLAGS = ["bool", "boolean"]
CATEGORIES = ["text", "text category", "ordered", "i1 category", "u2 category", "u4 category"]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_column(rng, kind):
    is_missing = (rng.random(ROWS) < 0.1) & (rng.random() < 0.5)
    if kind in FLAGS:
        cells = pd.Series(rng.random(ROWS) < 0.4, dtype=kind)
    elif kind in FLOATS:
        values = (rng.normal(pick(rng, [0, 40]), pick(rng, [0.3, 900]), ROWS)).round(
            pick(rng, [1, 9])
        )
        values = np.where(is_missing, np.nan, values * (rng.random(ROWS) < 0.8))
        return pd.Series(values).astype(kind)
    elif kind in INTEGERS or kind[:2].lower() in INTEGERS:
        limits = np.iinfo(kind.partition(" ")[0].lower())
        values = rng.integers(max(limits.min, -(2**40)), min(limits.max, 2**40), 40)
        if kind.endswith("category"):
            known = pd.Index(rng.permutation(np.unique(values[:6])).astype(limits.dtype))
            cells = pd.Series(pd.Categorical.from_codes(rng.integers(len(known), size=ROWS), known))
        else:
            cells = pd.Series(rng.choice(np.append(values, [0] * 9), ROWS)).astype(kind)
    else:
        words = rng.permutation(["a", "B", "None", "007", "o'clock"])
        dtype = "str" if kind == "text" else pd.CategoricalDtype(words, kind == "ordered")
        cells = pd.Series(rng.choice(words, ROWS)).astype(dtype)
    return cells if isinstance(cells.dtype, np.dtype) and kind != "text" else cells.mask(is_missing)


def number_steps(rng):
    imputers = [impute.SimpleImputer(), impute.SimpleImputer(strategy="median", add_indicator=True)]
    imputers += [impute.SimpleImputer(strategy="most_frequent")]
    scalers = [prep.StandardScaler(), prep.StandardScaler(with_mean=False), prep.MaxAbsScaler()]
    scalers += [prep.MinMaxScaler(clip=True), prep.RobustScaler(with_centering=False)]
    others = [prep.Binarizer(threshold=0.1), prep.QuantileTransformer(n_quantiles=20)]
    others += [prep.KBinsDiscretizer(4, encode="ordinal"), prep.FunctionTransformer(np.log1p)]
    steps = [pick(rng, imputers), pick(rng, scalers + others), pick(rng, scalers)]
    return [step for step in steps if rng.random() < 0.5] or ["passthrough"]


def category_step(rng):
    return pick(
        rng,
        [
            prep.OneHotEncoder(handle_unknown="ignore"),
            prep.OneHotEncoder(sparse_output=False, drop="first"),
            prep.OrdinalEncoder(),
            prep.TargetEncoder(target_type="continuous"),
        ],
    )


def last_step(rng, categories):
    task = pick(rng, ["Regressor", "Regressor", "Classifier"])

    def make(module, family, *arguments, **settings):
        return getattr(module, family + task)(*arguments, **settings)

    small = {"n_estimators": 6, "n_jobs": 1}
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    return pick(
        rng,
        [
            make(tree, "DecisionTree", random_state=0),
            make(ensemble, "ExtraTrees", **small, random_state=0),
            make(ensemble, "HistGradientBoosting", max_iter=6, min_samples_leaf=2),
            make(xgboost, "XGB", **small, enable_categorical=True),
            make(xgboost, "XGB", **small, enable_categorical=True, missing=pick(rng, [0, np.nan])),
            make(lightgbm, "LGBM", **small, min_child_samples=2, min_data_per_group=2, verbose=-1),
            make(catboost, "CatBoost", 6, depth=4, cat_features=categories or None, **quiet),
        ],
    )


def may_crash_on_polars(estimator, frame):
    is_plain = set(map(str, frame.dtypes)) <= {"float32", "float64", "int32", "int64"}
    first = repr(estimator[0] if isinstance(estimator, pipeline.Pipeline) else estimator)
    return not is_plain and first.startswith(("LGBM", "CatBoost", "'passthrough'"))


def random_case(rng):
    """An estimator, the table to give it, and a target that depends on every column."""
    every = FLOATS + INTEGERS + FLAGS + CATEGORIES * 2
    # Types interact, as when int16 beside float32 makes float32, so some tables have few of them.
    palette = pick(rng, [every, every, [pick(rng, FLOATS)], [pick(rng, every) for _ in "ab"]])
    palette = pick(rng, [palette, palette, ["f2", "u1", "bool"], ["f4", "i2", "text"]])
    kinds = {f"c {index}": pick(rng, palette) for index in range(4)}
    frame = pd.DataFrame({name: random_column(rng, kind) for name, kind in kinds.items()})
    target = sum(
        rng.normal(size=ROWS + 1)[pd.factorize(x.astype(str))[0]] for _, x in frame.items()
    )
    words = [name for name, kind in kinds.items() if kind in CATEGORIES]
    numbers = [name for name in kinds if name not in words]

    container = pick(rng, ["frame", "frame", "polars"] + ["array", "csr", "csc"] * (not words))
    if rng.random() < 0.3:
        estimator = last_step(rng, words)
    elif container in ("frame", "polars") and (words or rng.random() < 0.5):
        parts = [(category_step(rng), words)]
        parts += [
            (pipeline.make_pipeline(*number_steps(rng)), x) for x in (numbers[:1], numbers[1:])
        ]
        steps = compose.make_column_transformer(*parts, sparse_threshold=pick(rng, [0, 0.3, 1]))
        after = number_steps(rng) if rng.random() < 0.3 else []
        estimator = pipeline.make_pipeline(steps, *after, last_step(rng, []))
    else:
        estimator = pipeline.make_pipeline(*number_steps(rng), last_step(rng, []))
    if container == "polars" and may_crash_on_polars(estimator, frame):
        container = "frame"
    if base.is_classifier(estimator):
        target = pd.qcut(target, pick(rng, [2, 3]), labels=False)
    makers = {
        "frame": lambda: frame,
        "polars": lambda: polars.from_pandas(frame),
        "array": frame.to_numpy,
        "csr": lambda: sparse.csr_matrix(frame.to_numpy()),
        "csc": lambda: sparse.csc_array(frame.to_numpy()),
    }
    return estimator, makers[container](), target


def fitted_case(seed):
    """The first case of this seed that the library itself accepts, with its answers."""
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings(action="ignore"):
        for _ in range(20):
            try:
                estimator, data, target = random_case(rng)
                return estimator.fit(data, target), data, estimator.predict(data)
            except Exception:  # each library refuses some types, with errors of its own
                continue
    raise AssertionError("the libraries refused 20 cases in a row")


def assert_agrees(seed):
    fitted, data, answers = fitted_case(seed)
    model = tc.convert(fitted, data=data)
    assert not any("not checked" in note for note in model.source.notes)
    rows = data.toarray() if sparse.issparse(data) else data
    np.testing.assert_allclose(model.predict(rows), np.ravel(answers), rtol=1e-5, atol=1e-5)
    if model.classes:
        with warnings.catch_warnings(action="ignore"):
            wanted = fitted.predict_proba(data)
        np.testing.assert_allclose(model.predict_proba(rows), wanted, atol=1e-6)
    return model, fitted, data


@pytest.mark.matrix
@pytest.mark.parametrize("seed", range(40))
def test_the_model_answers_as_the_library_does(seed):
    assert_agrees(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40, 100))
def test_executed_code_does_too_and_on_every_threshold(seed):
    model, fitted, data = assert_agrees(seed)
    report = tc.verify(model, "python", against=fitted, data=data)
    assert report.ok, str(report)
