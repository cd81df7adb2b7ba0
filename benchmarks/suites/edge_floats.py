"""The chips of the edge suite, on ties, four classes, float inputs and boosted trees."""

from collections.abc import Iterator

import treecompile as tc
from benchmarks.harness import Table
from benchmarks.suites.edge import (
    FORESTS,
    HEADER,
    NOTE,
    SLOW_ROWS,
    Code,
    Result,
    always_tied,
    compare,
    emlearn_code,
    fit,
    forest,
    m2cgen_code,
    ours,
    rounded,
    table_rows,
)


def forests() -> Iterator[Result]:
    for name, chips in zip(
        FORESTS, [["cortex-m4", "cortex-m0", "avr"], ["cortex-m4"]], strict=True
    ):
        fitted = forest(name)
        codes = [
            Code("emlearn, soft votes", emlearn_code(fitted, "float", 8), SLOW_ROWS),
            Code("emlearn, hard votes", emlearn_code(fitted, "float", 0)),
            *(ours(tc.convert(fitted), layout, None) for layout in ("latency", "size")),
        ]
        yield from compare(name, fitted, "float", chips, codes)


def boosted() -> Iterator[Result]:
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    for library, estimator in {
        "XGBoost": XGBClassifier(n_estimators=30, max_depth=4, base_score=0.5, n_jobs=1),
        "LightGBM": LGBMClassifier(n_estimators=50, num_leaves=31, n_jobs=1, verbose=-1),
    }.items():
        fitted = fit(estimator)
        codes = [Code("m2cgen", m2cgen_code(fitted, "int16_t"), SLOW_ROWS)]
        codes += [ours(tc.convert(fitted), layout, "int16") for layout in ("latency", "size")]
        yield from compare(library, fitted, "int16_t", ["avr", "cortex-m0"], codes)


def ties_and_classes() -> Iterator[Result]:
    name = next(iter(FORESTS))
    for title, fitted in {name: forest(name), "four classes": forest(name, (-15, 0, 30))}.items():
        model = tc.convert(fitted)
        codes = [Code("emlearn, default", emlearn_code(fitted, "int16_t", 0))]
        if title != name:
            codes += [ours(model, "latency", "int16"), rounded(model), ours(model, "size", "int16")]
        codes.append(always_tied(ours(model, "size", "int16")))
        yield from compare(title, fitted, "int16_t", ["avr", "cortex-m0"], codes)


def run() -> Iterator[Table]:
    yield Table("edge-classes", HEADER, table_rows(list(ties_and_classes())), NOTE)
    yield Table("edge-floats", HEADER, table_rows(list(forests())), NOTE)
    yield Table("edge-boosted", HEADER, table_rows(list(boosted())), NOTE)
