"""The steps of scikit-learn, category_encoders, feature-engine and imbalanced-learn."""

import numpy as np
import pytest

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
)

pytest.importorskip("sklearn")
pytest.importorskip("category_encoders")
pytest.importorskip("feature_engine")
pytest.importorskip("imblearn")

import category_encoders as ce
from feature_engine import (
    creation,
    discretisation,
    encoding,
    imputation,
    outliers,
    selection,
    transformation,
    wrappers,
)
from feature_engine import datetime as dated
from imblearn import ensemble, over_sampling, pipeline, under_sampling
from sklearn import preprocessing as pre
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.tree import DecisionTreeClassifier

pytestmark = pytest.mark.filterwarnings("ignore")
slow = pytest.mark.slow

FULL = loans(NUMBERS, has_missing=False)[0]
CODED = [*TEXTS, "late", "age"]


def bins(count=5, **options):
    return pre.KBinsDiscretizer(count, quantile_method="averaged_inverted_cdf", **options)


SKLEARN_STEPS = {
    "Binarizer": lambda: [make_union(pre.Binarizer(), pre.Binarizer(threshold=9000.1))],
    "ordinal bins": lambda: [bins(encode="ordinal")],
    "one-hot bins": lambda: [make_union(bins(encode="onehot-dense"), "passthrough")],
    "quantiles": lambda: [pre.QuantileTransformer(n_quantiles=40)],
    "normal": lambda: [pre.QuantileTransformer(n_quantiles=40, output_distribution="normal")],
    "Yeo-Johnson": lambda: [pre.StandardScaler(), pre.PowerTransformer()],
    "Box-Cox": lambda: [pre.MinMaxScaler((1, 2)), pre.PowerTransformer("box-cox")],
    "bins of powers": lambda: [pre.PowerTransformer(), bins(9, encode="onehot-dense")],
    "products": lambda: [SimpleImputer(), pre.PolynomialFeatures(3), pre.RobustScaler()],
}


@pytest.mark.matrix
@pytest.mark.parametrize("dtype", ["float64", pytest.param("float32", marks=slow)])
@pytest.mark.parametrize("name", SKLEARN_STEPS)
def test_steps_of_scikit_learn(name, dtype):
    fitted, data = fit(*SKLEARN_STEPS[name](), data=FULL[["debt", "age", "late"]].astype(dtype))
    model, *_ = assert_exact(fitted, data, data=data)
    assert len(model.features) == len(model.columns) or name == "products"


def test_rules_show_bins_as_ranges():
    data = loans(["age"])[0]
    steps = pre.KBinsDiscretizer(4, strategy="uniform"), DecisionTreeClassifier()
    shown = str(tc.show(tc.convert(make_pipeline(*steps).fit(data, data["age"].between(34, 48)))))
    assert "number, 4 bins" in shown
    assert "33.25 <= age < 48.5 → True" in shown
    assert "age in {< 33.25, >= 48.5}" in shown


def test_verify_keeps_doubles_for_bins_beside_trees_that_round():
    steps = make_union(bins(encode="onehot-dense"), "passthrough")
    fitted, _ = fit_classifier(steps, data=FULL[["age", "amount"]])
    report = tc.verify(tc.convert(fitted), "python", against=fitted)
    assert report.ok, str(report)


def fit_classifier(*steps, data):
    is_bad = loans()[1] > 0.3
    return make_pipeline(*steps, DecisionTreeClassifier(random_state=0)).fit(data, is_bad), data


@pytest.mark.parametrize(
    "encoder",
    [
        ce.WOEEncoder(),
        ce.TargetEncoder(cols=[*TEXTS, "late"], handle_missing="return_nan"),
        ce.OrdinalEncoder(handle_unknown="error"),
        ce.CountEncoder(min_group_size=15),
        ce.OneHotEncoder(use_cat_names=True, handle_unknown="indicator", drop_invariant=True),
        *(
            pytest.param(each, marks=slow)
            for each in [
                ce.BinaryEncoder(return_df=False),
                ce.CatBoostEncoder(),
                ce.CountEncoder(normalize=True, handle_unknown=-1),
                ce.HelmertEncoder(handle_unknown="return_nan"),
                ce.JamesSteinEncoder(),
                ce.LeaveOneOutEncoder(),
                ce.MEstimateEncoder(min_group_size=15),
                ce.OrdinalEncoder(
                    mapping=[{"col": x, "mapping": {"A": 1, "OWN": 2}} for x in TEXTS]
                ),
                ce.QuantileEncoder(),
                ce.RankHotEncoder(),
                ce.SummaryEncoder(),
            ]
        ),
    ],
    ids=lambda encoder: type(encoder).__name__,
)
def test_category_encoders(encoder):
    assert_exact(*fit_classifier(encoder, data=loans(CODED)[0]))


def test_a_category_encoder_on_an_array():
    steps = make_pipeline(SimpleImputer(strategy="most_frequent"), ce.WOEEncoder())
    by_column = make_column_transformer((steps, TEXTS), remainder="passthrough")
    assert_exact(*fit_classifier(by_column, data=loans(CODED)[0]))


FEATURE_ENGINE_STEPS = {
    "a scorecard": lambda: [
        imputation.AddMissingIndicator(),
        imputation.MeanMedianImputer(),
        imputation.CategoricalImputer(),
        outliers.Winsorizer("iqr", "both", 1, add_indicators=True, variables=MONEY),
        discretisation.EqualFrequencyDiscretiser(["income", "age"], q=5, return_object=True),
        encoding.RareLabelEncoder(0.05, 2, variables=TEXTS),
        encoding.WoEEncoder(),
    ],
    "transformations": lambda: [
        imputation.EndTailImputer(variables=["income"]),
        imputation.ArbitraryNumberImputer(-1),
        imputation.CategoricalImputer("frequent", variables="home"),
        creation.RelativeFeatures(["debt"], ["late"], ["div", "sub"], fill_value=0),
        creation.MathFeatures(MONEY, ["sum", "max"]),
        transformation.LogTransformer(["income"]),
        transformation.YeoJohnsonTransformer(["debt"]),
        transformation.BoxCoxTransformer(["amount"]),
        outliers.ArbitraryOutlierCapper({"age": 60}),
        encoding.CountFrequencyEncoder(missing_values="ignore", variables="grade"),
        encoding.OneHotEncoder(top_categories=2),
    ],
    "other bins and encoders": lambda: [
        selection.DropFeatures(["debt", "income"]),
        imputation.CategoricalImputer(),
        discretisation.DecisionTreeDiscretiser("amount", regression=False, scoring="roc_auc"),
        discretisation.EqualWidthDiscretiser(["age"], return_boundaries=True),
        discretisation.ArbitraryDiscretiser({"late": [0, 1, 3, 20]}),
        wrappers.SklearnTransformerWrapper(pre.StandardScaler(), ["late"]),
        encoding.MeanEncoder(["age", "home"], unseen="encode"),
        encoding.OrdinalEncoder(),
    ],
}


@pytest.mark.parametrize(
    "name",
    [pytest.param(x, marks=slow if x != "a scorecard" else ()) for x in FEATURE_ENGINE_STEPS],
)
def test_feature_engine(name):
    assert_exact(*fit_classifier(*FEATURE_ENGINE_STEPS[name](), data=loans([*NUMBERS, *TEXTS])[0]))


def test_dates_in_feature_engine():
    steps = [
        dated.DatetimeSubtraction("applied", "opened", missing_values="ignore"),
        dated.DatetimeFeatures("applied", ["month", "semester", "weekend", "month_end", "hour"]),
        selection.DropFeatures(["opened"]),
    ]
    model, *_ = assert_exact(*fit_classifier(*steps, data=loans(DATES)[0]))
    assert {"applied_sub_opened", "applied_month"} < set(model.feature_names)


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (ce.HashingEncoder(max_process=1), "hashes any text"),
        (imputation.RandomSampleImputer(), "looks across rows"),
        (encoding.StringSimilarityEncoder(), "unique looks across rows"),
    ],
)
def test_steps_that_are_no_lookup_are_refused(step, reason):
    fitted, _ = fit_classifier(step, one_hot(), data=loans(TEXTS)[0])
    with pytest.raises(tc.UnsupportedError, match=rf"\({type(step).__name__}\) .*{reason}"):
        tc.convert(fitted)


@pytest.mark.parametrize(
    "last",
    [
        ensemble.BalancedRandomForestClassifier(3, random_state=0),
        pytest.param(
            ensemble.BalancedBaggingClassifier(n_estimators=3, random_state=0), marks=slow
        ),
        ensemble.RUSBoostClassifier(n_estimators=4, learning_rate=0.1, random_state=0),
        pytest.param(ensemble.EasyEnsembleClassifier(2, random_state=0), marks=slow),
    ],
    ids=lambda last: type(last).__name__,
)
def test_imbalanced_learn(last):
    samplers = under_sampling.RandomUnderSampler(sampling_strategy=0.5), over_sampling.SMOTE()
    fitted = pipeline.make_pipeline(samplers[0], SimpleImputer(), samplers[1], last)
    data, target = loans(NUMBERS)
    assert_exact(fitted.fit(data, target + np.log(data["age"] / 40) > 1), data)
