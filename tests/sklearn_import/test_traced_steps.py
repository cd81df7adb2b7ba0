"""Functions and classes that users write with pandas and NumPy, against the library's predict."""

import datetime
import itertools
import math
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from pandas import to_datetime

import treecompile as tc
from tests.sklearn_import.loans import (
    DATES,
    MONEY,
    NUMBERS,
    TEXTS,
    assert_exact,
    fit,
    loans,
    one_hot,
    trees,
)

pytest.importorskip("sklearn")

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.ensemble import VotingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    LabelEncoder,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_array

pytestmark = pytest.mark.filterwarnings("ignore")

GRADES = {"A": 1, "B": 2, "C": 3, "D": 4.5}
BINS = pd.IntervalIndex.from_breaks([-np.inf, 9000, 2e4, np.inf])
WEIGHTS = dict(zip(BINS, [0.3, -1, 0.7], strict=True))
CALLS = itertools.count(1)
AS_OF = pd.Timestamp("2025-01-01")


def as_step(formulas):
    return FunctionTransformer(lambda df: pd.DataFrame({x: f(df) for x, f in formulas.items()}))


def assigned_to_rows(df):
    df = df.copy()
    df.loc[df.age > 60, "amount"] = df.debt * 2
    df.loc[df.home == "OWN", "flag"] = 3
    df.loc[df.late > 1, "amount"] *= 1.5
    df.loc[df.amount.isna(), "amount"] = df.loc[df.amount.isna(), "grade"].map(GRADES)
    return df.amount + df.flag.fillna(1)


def running_total(df):
    df = df.copy()
    df["total"] = 0
    for name in MONEY:
        df["total"] += df[name]
    return df.total


NUMBER_FORMULAS = {
    "one column": {
        "log1p": lambda df: np.log1p(df.debt),
        "falling log": lambda df: 3 - np.log(df.income.fillna(2e4) / 7),
        "root": lambda df: np.sqrt(df.amount - 4000).fillna(55),
        "clipped": lambda df: df.income.clip(2e4, 9e4),
        "capped": lambda df: np.where(df.age >= 60, 60, df.age),
        "floored": lambda df: df.late.mask(df.late < 1, 1),
        "rounded": lambda df: (df.debt / 1000).round(1),
    },
    "powers": {
        "square": lambda df: (df.age - 40) ** 2,
        "cube": lambda df: (df.debt - 9000) ** 3,
        "root": lambda df: df.income**0.3,
        "reciprocal": lambda df: 1 / df.debt,
        "decade": lambda df: df.age // 10,
        "whole": lambda df: (df.amount / 777).astype(int),
    },
    "ratios": {
        "burden": lambda df: df.debt / (df.income + 1),
        "by zero": lambda df: df.late / df.debt,
        "logged": lambda df: np.log1p(df.amount / df.age),
        "percent": lambda df: 100 * df.amount.div(df.income),
        "distance": lambda df: (df.amount - df.debt).abs(),
    },
    "careful ratios": {
        "no zero": lambda df: df.income / df.debt.replace(0, np.nan),
        "no infinity": lambda df: (
            (df.amount / df.debt).replace([np.inf, -np.inf], np.nan).fillna(2)
        ),
        "infinity is 1": lambda df: (df.age / df.late).replace([np.inf, -np.inf], 1),
        "where": lambda df: np.where(df.debt > 0, df.age / df.debt, -1),
        "floor": lambda df: df.income / np.maximum(df.late, 1),
        "to number": lambda df: np.nan_to_num(df.late / df.debt, posinf=0),
    },
    "flags": {
        "above": lambda df: (df.income >= 30000).astype(int),
        "between": lambda df: df.age.between(30, 50),
        "missing": lambda df: df.debt.isna() * 2,
        "both": lambda df: ((df.late > 0) & ~df.insured | (df.debt > df.amount)).astype("int8"),
        "count": lambda df: (df[MONEY] > 12000).sum(axis=1),
        "equal": lambda df: (df.late != 2).astype(float),
    },
    "rows": {
        "sum": lambda df: df[NUMBERS].sum(axis=1),
        "mean": lambda df: df[MONEY].mean(axis=1),
        "max": lambda df: df[MONEY].max(axis=1),
        "min": lambda df: df[MONEY].to_numpy().min(axis=1),
        "apply": lambda df: df.apply(lambda row: row["debt"] / row.age, axis=1),
        "total": running_total,
        "loc": assigned_to_rows,
    },
    "categories": {
        "map": lambda df: df.grade.map(GRADES),
        "map in a product": lambda df: df.grade.fillna("B").map(GRADES).fillna(9) * df.amount,
        "isin": lambda df: df.home.isin(["RENT", "?"]),
        "by category": lambda df: np.where(df.home != "OWN", df.debt, df.amount),
        "numbers": lambda df: df.late.map({0: 5, 2: -1}).fillna(df.age),
        "sentinel": lambda df: df.late.replace({1: np.nan, 2: 0.5}),
    },
    "bins": {
        "cut": lambda df: pd.cut(df.age, [20, 30, 45, 70], labels=False),
        "labels": lambda df: pd.cut(df.income, [0, 2e4, 5e4, np.inf], labels=[5, 1, 3]).astype(
            float
        ),
        "codes": lambda df: pd.cut(df.debt, [-np.inf, 0, 8000, np.inf], right=False).cat.codes,
        "weights": lambda df: pd.cut(df.amount, BINS).map(WEIGHTS).astype(float).fillna(0),
        "digitize": lambda df: np.digitize(df.amount, [5000, 20000]) * df.late,
        "select": lambda df: np.select([df.age < 25, df.age < 60], [2, 0], default=1),
        "masked": lambda df: df.amount.mask(df.amount > 25000).where(df.late < 3, 0),
    },
    "dates": {
        "month": lambda df: df.applied.dt.month,
        "weekend": lambda df: to_datetime(df.opened).dt.day_of_week >= 5,
        "days": lambda df: (df.applied - df.opened).dt.days,
        "years": lambda df: (AS_OF - pd.to_datetime(df.opened)).dt.days // 365,
        "weeks": lambda df: (df.applied - df.opened) / np.timedelta64(7, "D"),
        "months": lambda df: df.applied.dt.year * 12 + df.applied.dt.month - df.opened.dt.quarter,
    },
    "functions of a date part": {
        "sine": lambda df: np.sin(2 * np.pi * df.opened.dt.month / 12),
        "remainder": lambda df: df.applied.dt.hour % 6,
        "winter": lambda df: df.opened.dt.month.apply(lambda x: 1 if x in (12, 1, 2) else 0),
        "cosine in a product": lambda df: np.cos(df.applied.dt.day_of_week) * df.amount,
        "week": lambda df: df.applied.dt.isocalendar().week.astype(int),
    },
    "dates that may be missing": {
        "recent": lambda df: df.opened.fillna(AS_OF) + pd.Timedelta(days=90) > "2015-06-01",
        "hour": lambda df: df.applied.dt.hour + df.opened.isna(),
    },
}


@pytest.mark.matrix
@pytest.mark.parametrize("name", NUMBER_FORMULAS)
def test_formulas(name):
    fitted, data = fit(as_step(NUMBER_FORMULAS[name]))
    assert len(tc.convert(fitted[-1]).used_columns) == len(NUMBER_FORMULAS[name])
    assert_exact(fitted, data, data=data)


def test_formulas_that_give_text():
    formulas = {
        "band": lambda df: pd.cut(df.age, [0, 25, 50, 75], labels=["young", "mid", "old"]),
        "interval": lambda df: pd.cut(df.income, [0, 2e4, 5e4, 1e6]).astype(str),
        "grouped": lambda df: df.grade.where(df.grade.isin(["A", "B"]), "other"),
        "cleaned": lambda df: df.home.replace({"?": np.nan, "MORTGAGE": "OWN"}).fillna("none"),
        "risk": lambda df: np.select([df.late > 1, df.debt > df.amount], ["late", "deep"], "ok"),
        "size": lambda df: np.where(df.amount / df.age > 300, "big", "small"),
        "day": lambda df: df.applied.dt.day_name().str[:2],
    }
    fitted, data = fit(as_step(formulas), one_hot())
    assert_exact(fitted, data, data=data)


@pytest.mark.slow
def test_a_derived_feature_has_the_users_name_and_one_column_folds_away():
    def add(df):
        return df.assign(
            burden=df.debt / (df.income + 1),
            log_age=np.log1p(df.age),
            amount=lambda df: df.amount / df.age,
            spread=np.sqrt(df.income * df.late),
        ).drop(columns="age")

    fitted, data = fit(
        SimpleImputer().set_output(transform="pandas"),
        FunctionTransformer(add),
        StandardScaler(),
        data=loans(NUMBERS)[0],
    )
    model, *_ = assert_exact(fitted, data)
    assert {"burden", "amount (derived)"} < set(model.feature_names)
    assert not {"log_age", "spread"} & set(model.feature_names)
    assert "burden = fill(debt, " in tc.show(model)


def test_dummies_whose_columns_are_fixed():
    def dummies(df):
        bands = pd.get_dummies(pd.cut(df.age, [0, 30, 50, 99]), "age", drop_first=True)
        wanted = ["grade_A", "grade_D", "debt", "home_?", "home_OWN", "gone"]
        return pd.concat([pd.get_dummies(df).reindex(columns=wanted, fill_value=0), bands], axis=1)

    fitted, data = fit(FunctionTransformer(dummies), data=loans(["age", "debt", *TEXTS])[0])
    assert_exact(fitted, data, data=data)


def test_explain_shows_a_derived_value_and_not_its_bin():
    bins = KBinsDiscretizer(encode="onehot-dense")
    fitted, data = fit(as_step({"burden": lambda df: df.amount / df.age}), bins)
    row = data[:1].assign(amount=10100, age=40)
    assert "burden = amount / age = 252.5" in str(tc.explain(tc.convert(fitted), row))


def with_arrays(X):
    X = np.array(X, dtype=float)
    X[:, 0] = np.log(X[:, 0])
    X[X[:, 4] > 2, 3] = 0
    extra = np.zeros((len(X), 2))
    extra[:, 0] = np.divide(X[:, 2], X[:, 1], out=np.zeros_like(X[:, 2]), where=X[:, 1] != 0)
    extra[:, 1] += X[:, 3] * X[:, 4]
    return np.c_[X, extra, np.hstack([X[:, [1]] - X[:, 2:3], np.vstack([X[:, 2] / X[:, 3]]).T])]


def test_arrays():
    assert_exact(*fit(FunctionTransformer(with_arrays), data=loans(NUMBERS)[0]))


class Prepared(TransformerMixin, BaseEstimator):
    """It keeps what it needs of the other rows when it is fitted, and holds other steps."""

    def fit(self, X, y=None):
        self.medians_, self.caps_ = X[MONEY].median(), X[MONEY].quantile(0.9)
        self.scaler_ = StandardScaler().fit(X[["age", "late"]])
        self.encoders_ = {"home": LabelEncoder().fit(X["home"])}
        self.shares_ = X["grade"].value_counts(normalize=True)
        return self

    def transform(self, X):
        if not isinstance(X, pd.DataFrame) or (X["age"] < 0).any():
            raise ValueError("bad input")
        X = X.drop(columns=DATES).fillna(self.medians_)
        X[MONEY] = X[MONEY].clip(upper=self.caps_, axis=1) - self.medians_ / 2
        X[["age", "late"]] = self.scaler_.transform(X[["age", "late"]])
        X["home"] = self.encoders_["home"].transform(X["home"])
        X["grade"] = X.pop("grade").map(self.shares_)
        return pd.concat([X.select_dtypes("number"), self._ratios(X)], axis=1)

    def _ratios(self, X):
        return X[["debt", "amount"]].div(X["income"], axis=0).add_suffix("_share")


def test_a_class_of_the_users():
    fitted, data = fit(Prepared())
    model, *_ = assert_exact(fitted, data, data=data)
    assert model.feature_names[-2:] == ["debt_share", "amount_share"]
    assert np is __import__("numpy")
    assert "len" not in globals()
    with pytest.raises(tc.UnsupportedError, match=r"\(Prepared\) does not record its columns"):
        tc.convert(fitted)


class Checked(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        frame = pd.DataFrame(check_array(X), columns=["a", "b"])
        return (frame["a"] / frame["b"]).to_numpy().reshape(-1, 1)


@pytest.mark.slow
def test_steps_inside_a_column_transformer():
    steps = make_column_transformer(
        (make_pipeline(SimpleImputer(), Checked(), StandardScaler()), ["debt", "income"]),
        (FunctionTransformer(lambda cells: cells.dt.month.to_frame()), "applied"),
        (make_pipeline(SimpleImputer(), FunctionTransformer(np.log1p)), MONEY),
        (one_hot(), TEXTS),
    )
    model, *_ = assert_exact(*fit(steps))
    # Negative numbers and missing cells part ways at the logarithm, yet no subtree is copied.
    assert "income before log1p" in model.feature_names


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_narrow_types(dtype):
    def add(df):
        wide = df.astype("float64")
        return df.assign(
            a=np.log(df.amount) / 3, b=df.amount / df.age / 1.1, c=wide.age * wide.amount
        )

    data = loans(NUMBERS, has_missing=False)[0].astype(dtype)
    fitted, _ = fit(FunctionTransformer(add), data=data)
    assert_exact(fitted, data, data=data)


def test_dates_as_text_and_text_as_numbers():
    def clean(df):
        df = df.replace({"home": {"RENT": 0, "OWN": 1, "MORTGAGE": 2, "?": np.nan}})
        return df.assign(opened=pd.to_datetime(df.opened, format="%Y-%m-%d").dt.year).astype(float)

    data = loans(["home", "opened", "age"])[0]
    data["opened"] = data["opened"].dt.strftime("%Y-%m-%d")
    fitted, _ = fit(FunctionTransformer(clean), data=data)
    assert_exact(fitted, data, data=data)


@pytest.mark.slow
@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
def test_categories_that_a_step_makes_for_the_last_step(library):
    def add(df):
        band = pd.cut(
            df.age, [-np.inf, 30, 50, np.inf], right=False, labels=["young", "mid", "old"]
        )
        made = {"band": band.astype(object).fillna("old"), "grade": df.grade.fillna("none")}
        return df.assign(**made, burden=df.debt / df.age).astype(dict.fromkeys(made, "category"))

    options = {"n_estimators": 8, "max_depth": 4}
    module = pytest.importorskip(library)
    last = {
        "lightgbm": lambda: module.LGBMRegressor(
            **options, min_data_per_group=5, n_jobs=1, verbose=-1
        ),
        "xgboost": lambda: module.XGBRegressor(**options, enable_categorical=True),
        "catboost": lambda: module.CatBoostRegressor(
            **options, cat_features=["band", "grade"], verbose=0, allow_writing_files=False
        ),
    }[library]()
    fitted, data = fit(FunctionTransformer(add), data=loans(["age", "debt", "grade"])[0], last=last)
    assert_exact(fitted, data, data=data)


def test_a_step_that_changes_the_input_of_other_steps_is_refused():
    def halve(df):
        df["debt"] /= 2
        return df

    union = make_union(FunctionTransformer(halve), StandardScaler())
    with pytest.raises(tc.UnsupportedError, match="changes its input"):
        tc.convert(fit(union, data=loans(MONEY)[0])[0])


def asks_for_the_type(df):
    is_frame = type(df) is pd.DataFrame and df.__class__ == pd.DataFrame
    return df * 2 if is_frame and isinstance(type(df.columns), type) else df


def writes_through_a_view(df):
    array = df.to_numpy(copy=True)
    np.asarray(array, float)[:, 0] *= 2
    array.astype(float, copy=False)[:, 1] *= 2
    return array


@pytest.mark.parametrize("function", [asks_for_the_type, writes_through_a_view])
def test_a_symbolic_table_acts_as_the_real_one_with_no_data_to_check_it(function):
    assert_exact(*fit(FunctionTransformer(function), data=loans(MONEY)[0]))
    assert "type" not in globals()


@pytest.mark.parametrize(
    ("formula", "dtype", "cell", "is_high"),
    [
        (lambda df: df.x.apply(lambda x: round(x, 1)), "float64", 0.15, False),
        (lambda df: df.x.apply(round, args=(1,)), "float64", 0.15, False),
        (lambda df: round(df.x, 1), "float64", 0.15, True),
        (lambda df: df.x.map(lambda x: (x + 1e9 - 1e9).__round__(1)), "float32", 0.2, True),
    ],
)
def test_a_function_of_cells_computes_as_python_does(formula, dtype, cell, is_high):
    data = pd.DataFrame({"x": [0.1, 0.2] * 20}, dtype=dtype)
    fitted = make_pipeline(as_step({"y": formula}), trees()).fit(data, [0, 1] * 20)
    row = pd.DataFrame({"x": [cell]}, dtype=dtype)
    assert (fitted.predict(row) > 0.5) == is_high
    assert tc.convert(fitted, data=data).predict(row) == pytest.approx(fitted.predict(row))


def test_floor_division_keeps_the_largest_double():
    fitted, _ = fit(as_step({"x": lambda df: df.debt // 1000}), data=loans(["debt"])[0])
    rows = pd.DataFrame({"debt": [-np.inf, -sys.float_info.max, sys.float_info.max, np.inf]})
    assert tc.convert(fitted).predict(rows) == pytest.approx(fitted.predict(rows))


def test_a_product_of_integers_is_never_negative_zero():
    data = pd.DataFrame({"a": [1, 1] * 20, "b": [0, 1] * 20})
    step = as_step({"y": lambda df: (df.a / (df.b * -1)).clip(-5, 5)})
    fitted = make_pipeline(step, trees()).fit(data, [1, 0] * 20)
    assert tc.convert(fitted, data=data).predict(data) == pytest.approx(fitted.predict(data))


def test_other_threads_get_the_real_pandas_while_a_step_is_read():
    made = []

    def step(df):
        thread = threading.Thread(target=lambda: made.extend([pd.DataFrame(), pd.DataFrame]))
        thread.start()
        thread.join()
        return df

    tc.convert(fit(FunctionTransformer(step), data=loans(MONEY)[0])[0])
    assert type(made[-2]) is made[-1] is pd.DataFrame


def swallowing(formula):
    def swallows(df):
        try:
            return formula(df)
        except BaseException:
            return df.debt

    return swallows


def fills_if_needed(df):
    return df.debt.fillna(0) if df.income.isna().any() else df.debt


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        (lambda df: df.debt.fillna(df.debt.median()), "median looks across rows"),
        (lambda df: df.debt / np.nanmax(df.debt.values), "max looks across rows"),
        (lambda df: df.groupby("home").debt.transform("mean"), "groupby looks across rows"),
        (lambda df: pd.qcut(df.age, 3, labels=False), "qcut looks across rows"),
        (lambda df: pd.cut(df.age, 3, labels=False), "number of bins looks across rows"),
        (lambda df: df.home.astype("category").cat.codes, "codes looks across rows"),
        (lambda df: df.age / len(df), "number of rows looks across rows"),
        (lambda df: df.age.values[::-1], "picking rows looks across rows"),
        (lambda df: df.age - df.age.iloc[0], "picking rows looks across rows"),
        (lambda df: pd.get_dummies(df.home).iloc[:, 0], "get_dummies looks across rows"),
        (lambda df: df.debt.fillna(df.amount[df.late > 0]), "picking rows looks across rows"),
        (fills_if_needed, r"sum\(\) of the other rows"),
        (swallowing(lambda df: df.debt - df.debt.mean()), "mean looks across rows"),
        (swallowing(lambda df: np.log(df.age) * df.debt), "further with the result of log"),
        (swallowing(lambda df: df.age.fillna(0, limit=1)), "unexpected keyword argument 'limit'"),
        (lambda df: df.age.apply(lambda x: isinstance(x, int) * x), "branches on a value"),
        (lambda df: df.age.apply(lambda x: (x > 30) + (x > 50)), "on booleans inside apply"),
        (lambda df: df.home.isin(["OWN", None]), "gives None to isin"),
        (lambda df: df.apply(lambda row: round(row.debt, 1), axis=1), "round on a cell of a row"),
        (lambda df: df.age.apply(lambda x: 1 if x > 30 else 0), "branches on a value in Python"),
        (lambda df: df.debt.map(lambda x: 0 if x is None else x), "branches on a value"),
        (lambda df: [max(x, 30) for x in df.age], "loops over the rows"),
        (lambda df: df.age.apply(math.log), "makes a Python number"),
        (lambda df: np.log(df.age) - np.log(df.amount), "further with the result of log"),
        (lambda df: np.sin(df.age), "calls sin, which is neither monotone"),
        (lambda df: df.home.str.lower() == "own", r"calls \.str\.lower"),
        (lambda df: df.age.astype("int8"), "casts to int8, where large numbers wrap"),
        (lambda df: (df.age > 30).astype("int8") * (df.late > 0).astype("int8"), "in int8"),
        (lambda df: datetime.date.today().year - df.opened.dt.year, "reads the clock"),
    ],
)
def test_what_cannot_be_exact_is_refused_with_the_step_and_the_reason(formula, reason):
    inner = Pipeline([("derive", as_step({"x": formula}))])
    data, target = loans(rows=40)
    steps = [("prepare", ColumnTransformer([("all", inner, list(data))])), ("trees", trees())]
    with pytest.raises(tc.UnsupportedError, match=reason) as refusal:
        tc.convert(Pipeline(steps).fit(data, target), data=data)
    assert "step 'prepare__all__derive' (FunctionTransformer)" in str(refusal.value)


def doubled_if_float(cell):
    return cell * 2 if isinstance(cell, float) else cell


@pytest.mark.parametrize(
    "formula",
    [
        lambda df: df.amount.apply(lambda x: doubled_if_float(x)),
        lambda df: df.amount + 1000 * next(CALLS),
    ],
)
@pytest.mark.parametrize("wrapped", [False, True])
def test_probe_rows_find_a_step_that_tracing_misreads(formula, wrapped):
    data, target = loans(MONEY)
    step = ColumnTransformer([("money", as_step({"x": formula}), MONEY)])
    fitted = Pipeline([("prepare", step), ("trees", trees())])
    fitted = VotingRegressor([("plain", trees()), ("piped", fitted)]) if wrapped else fitted
    with pytest.raises(tc.UnsupportedError, match=r"'prepare__money'.* probe rows.*\n.*amount="):
        tc.convert(fitted.fit(data, target))


def test_probe_rows_do_not_overflow_a_steps_integers():
    fitted, data = fit(as_step({"x": lambda df: (df.amount * df.age).astype(int)}))
    assert tc.convert(fitted).predict(data) == pytest.approx(fitted.predict(data))


def test_a_pipeline_that_refuses_the_probe_rows_needs_data():
    def checks(df):
        if not df.amount.isin(range(0, 30000, 500)).all():
            raise ValueError("an amount is a multiple of 500")
        return df

    fitted, data = fit(FunctionTransformer(checks), data=loans(["amount"])[0])
    with pytest.raises(
        tc.UnsupportedError, match=r"checked.*multiple of 500.* training table as data"
    ):
        tc.convert(fitted)
    assert tc.convert(fitted, data=data).source.notes == ()


@pytest.mark.parametrize("gives_data", [False, True])
def test_a_step_may_change_its_input_in_place(gives_data):
    def halve(array):
        array[:, 0] /= 2
        return array

    data, target = loans(MONEY)
    data, last = data.to_numpy(), DecisionTreeClassifier(max_depth=5, random_state=0)
    fitted = make_pipeline(FunctionTransformer(halve), last).fit(data.copy(), target > 0)
    given = data.copy()
    model = tc.convert(fitted, data=given if gives_data else None)
    np.testing.assert_array_equal(given, data)
    np.testing.assert_array_equal(model.predict_proba(data), fitted.predict_proba(data.copy()))
