"""Random formulas and steps in random order. Generated code must answer as the library does."""

import operator
from functools import partial

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.sklearn_import.cases import forest, lightgbm, xgboost
from tests.sklearn_import.loans import (
    DATES,
    NUMBERS,
    TEXTS,
    assert_exact,
    fit,
    loans,
    one_hot,
    trees,
)
from tests.sklearn_import.support import tolerance
from tests.support.tools import program

pytest.importorskip("category_encoders")
pytest.importorskip("feature_engine")
pytest.importorskip("duckdb")

import category_encoders as ce
import duckdb
from feature_engine import discretisation, encoding, outliers
from sklearn import preprocessing as pre
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("ignore")


class Dice:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def some(self, names):
        return self.rng.choice(names, self.rng.integers(1, 4), replace=True).tolist()

    def number(self):
        return self.pick(0, 1, 2, -3, 0.1, 40, 9000.5)

    def source(self):
        name, date, number = self.pick(*NUMBERS), self.pick(*DATES), self.number()
        return self.pick(
            *[lambda df: df[name]] * 4,
            lambda df: df.grade.map({"A": number, "B": 1.5, "C": 7}),
            lambda df: df[date].dt.month,
            lambda df: (df.applied - df.opened).dt.days,
        )

    def flag(self, depth):
        a, b, number = self.formula(depth), self.formula(depth), self.number()
        compare = self.pick(operator.lt, operator.le, operator.gt, operator.ge, operator.ne)
        return self.pick(
            lambda df: compare(a(df), number),
            lambda df: compare(a(df), b(df)),
            lambda df: a(df).isna() | df.home.isin(["OWN", "?"]),
            lambda df: ~a(df).between(number, 50),
        )

    def formula(self, depth):
        if not depth:
            return self.source()
        a, b, flag = self.formula(depth - 1), self.formula(depth // 3), self.flag(depth // 3)
        number = self.number()
        arithmetic = self.pick(operator.add, operator.sub, operator.mul, operator.truediv)
        return self.pick(
            *[lambda df: arithmetic(a(df), b(df))] * 3,
            lambda df: arithmetic(a(df), number),
            lambda df: arithmetic(number, a(df)),
            lambda df: a(df).fillna(number),
            lambda df: a(df).fillna(b(df)),
            lambda df: a(df).clip(lower=number),
            lambda df: np.minimum(a(df), b(df)),
            lambda df: a(df).replace(number, np.nan),
            lambda df: a(df).where(flag(df), b(df)),
            lambda df: a(df).mask(a(df) < number),
            lambda df: a(df).mask(flag(df), number),
            lambda df: a(df) * flag(df),
        )

    def feature(self, is_plain):
        """Only a plain feature may be combined with others later."""
        formula = self.formula(self.pick(0, 1, 1, 2 if is_plain else 3))
        bins = partial(pd.cut, bins=[-5, 0, 2, 45, 1e4], labels=False)
        curves = np.log1p, np.sqrt, lambda cells: -np.log(cells)
        last = self.pick(np.positive, np.abs, bins) if is_plain else self.pick(*curves)
        return lambda df: last(formula(df)).replace([np.inf, -np.inf], np.nan).astype(float)

    def numeric_steps(self, is_plain):
        def step():
            return self.pick(
                pre.StandardScaler(),
                pre.MinMaxScaler(clip=True),
                pre.Binarizer(threshold=self.number()),
                pre.QuantileTransformer(n_quantiles=20, output_distribution="normal"),
                pre.PowerTransformer(),
                pre.KBinsDiscretizer(4, encode=self.pick("ordinal", "onehot-dense")),
                pre.FunctionTransformer(lambda X: np.sqrt(np.abs(X) if is_plain else X.clip(0))),
                outliers.ArbitraryOutlierCapper({"x0": 45}),
                make_pipeline(
                    discretisation.EqualWidthDiscretiser(bins=5, return_object=True),
                    encoding.MeanEncoder(unseen="encode"),
                    pre.FunctionTransformer(np.asarray),
                ),
            )

        imputer = SimpleImputer(
            strategy="median", add_indicator=self.pick(True, False), keep_empty_features=True
        )
        pair = pre.FunctionTransformer(lambda X: np.c_[X, X[:, 0] * X[:, -1]])
        return self.pick(
            "passthrough",
            make_pipeline(imputer, step()),
            make_pipeline(imputer, step(), pre.StandardScaler()),
            make_pipeline(imputer, pre.RobustScaler(), pair if is_plain else None, step()),
        )

    def steps(self):
        features = {f"made {index}": self.feature(index > 1) for index in range(5)}
        encoder = self.pick(one_hot(), ce.TargetEncoder(), ce.CountEncoder(), ce.BinaryEncoder())
        names = [[name] for name in features] + [sorted(set(self.some(NUMBERS)))]
        parts = [(self.numeric_steps(index > 1), each) for index, each in enumerate(names)]
        return (
            pre.FunctionTransformer(lambda df: df.assign(**features)),
            make_column_transformer(*parts, (encoder, TEXTS)),
        )


def in_python(model, rows):
    code = {}
    exec(tc.build(model, "python"), code)
    return [code["predict"](row) for row in rows.to_dict("records")]


def in_c(model, rows):
    program("cc")
    return tc.compile(model).predict(rows)


def in_sql(model, rows):
    with duckdb.connect() as connection:
        connection.register("data", rows.assign(position=range(len(rows))))
        query = tc.build(model, "sql", dialect="duckdb", keep=["position"])
        return connection.sql(query).df().sort_values("position")["prediction"]


@pytest.mark.slow
def test_the_highest_of_twelve_monthly_columns():
    rng = np.random.default_rng(0)
    cells = np.where(rng.random((200, 12)) < 0.6, np.nan, rng.normal(size=(200, 12)))
    data = pd.DataFrame(cells).add_prefix("bill_")
    step = pre.FunctionTransformer(lambda df: df.max(axis=1).to_frame("highest"))
    fitted = make_pipeline(step, trees()).fit(data, data.max(axis=1).fillna(0))
    model = tc.convert(fitted)
    for run in in_python, in_c, in_sql:
        np.testing.assert_allclose(run(model, data), fitted.predict(data), 1e-9)


def fitted_at_random(dice, data):
    """It tries again if the library cannot fit the steps, or a formula passes our stated limit."""
    while True:
        try:
            last = dice.pick(trees, forest, xgboost, lightgbm)()
            fitted, _ = fit(*dice.steps(), data=data, last=last)
        except ValueError:
            continue
        try:
            tc.convert(fitted, data=data[:1])
            return fitted
        except tc.UnsupportedError as error:
            assert "over 1,000 terms" in str(error)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))]
)
def test_random_steps(seed):
    dice, data, is_narrow = Dice(seed), loans()[0], seed % 3 == 1
    data = data.astype(dict.fromkeys(NUMBERS if is_narrow else [], "float32"))
    options = {"data": data} if is_narrow or seed % 2 else {}
    model, rows, expected = assert_exact(fitted_at_random(dice, data), data, **options)
    for run in in_python, in_c, in_sql:
        np.testing.assert_allclose(run(model, rows), expected, tolerance(model), tolerance(model))
