"""CatBoost as people train it: with CTRs on combinations, and saved with no category names."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from treecompile.importers.catboost.combinations import Decoder
from treecompile.targets import TARGETS

cb = pytest.importorskip("catboost")

CATEGORICAL = ["city", "shop", "plan", "member", "code"]
# Below 200 iterations, CatBoost combines features only if it is asked to.
SETTINGS = {
    "iterations": 25, "max_ctr_complexity": 4, "cat_features": CATEGORICAL, "thread_count": 1,
    "logging_level": "Silent", "allow_writing_files": False,
}  # fmt: skip
CASES = {
    "binary": (lambda y: y > 0, {}),
    "classes": (lambda y: np.array(["low", "mid", "top"])[np.digitize(y, [-1, 1])], {}),
    "regression": (None, {"nan_mode": "Max"}),
    "buckets": (lambda y: np.digitize(y, [-1, 1]), {"combinations_ctr": ["Buckets"], "depth": 3}),
    "pruned": (None, {"ctr_leaf_count_limit": 30}),
}


def table(count=600, seed=0, extra=0):
    """With `extra`, some categories are unseen."""
    rng = np.random.default_rng(seed)

    def of(names):
        return rng.choice(np.array(names[: len(names) - 1 + extra], dtype=object), count)

    return pd.DataFrame(
        {
            "city": of(["Oslo", "Köln", "it's", "", "nan", "Atlantis"]),
            "spend": np.where(rng.random(count) < 0.2, np.nan, rng.normal(size=count).round(1)),
            "shop": of([f"shop {n}" for n in range(60)]),
            "plan": of(["basic", "plus", "gold"]),
            "member": rng.random(count) < 0.5,
            "code": of([20_001, -7, 33_101, 5, 8]).astype(int),
        }
    )


@cache
def fit(case):
    frame, (label, settings) = table(), CASES[case]
    signs = [frame.city > "N", frame.plan == "plus", frame.code > 9, ~(frame.spend < 0.3)]
    a, b, c, d = (each * 2 - 1 for each in signs)
    y = a * (1 + b + c + d) + c * frame.member + (frame.shop.str[-1] < "4") * a
    kind = cb.CatBoostClassifier if label else cb.CatBoostRegressor
    return kind(**SETTINGS | settings).fit(frame, label(y) if label else y)


def outputs(model, frame):
    has_classes = model.classes if isinstance(model, tc.Model) else len(model.classes_)
    return model.predict_proba(frame) if has_classes else model.predict(frame)


@pytest.mark.parametrize("case", CASES)
def test_predictions_are_catboosts_with_names_and_with_hashes(case):
    fitted, fresh = fit(case), table(3000, seed=1, extra=1)
    with pytest.warns(tc.AssumptionWarning, match="only by their hashes"):
        hashed = tc.convert(fitted)
    named = tc.convert(fitted, data=table())
    assert named.lookup_tables
    assert not named.source.notes
    for model in hashed, named, tc.convert(hashed, data=table()):
        np.testing.assert_allclose(outputs(model, fresh), outputs(fitted, fresh), atol=1e-12)
    assert not any("#" in name for name in tc.convert(hashed, data=table()).feature_names)


def test_the_models_have_every_kind_of_key():
    names = [x for case in CASES for x in tc.convert(fit(case), data=table()).feature_names]
    for part in "city, code", "spend > ", "spend <= ", "plan = ", "; class ", "frequency(":
        assert any(part in name for name in names), part


@pytest.mark.slow
@pytest.mark.parametrize(
    "optimize", ["speed", *(pytest.param(x, marks=pytest.mark.slow) for x in ("readable", "size"))]
)
@pytest.mark.parametrize("target", TARGETS)
def test_every_target_is_verified_against_catboost(target, optimize):
    fitted = fit("regression" if optimize == "speed" else "binary")
    options = {"optimize": optimize} | ({"precision": "double"} if target == "c" else {})
    model, fresh = tc.convert(fitted, data=table()), table(300, seed=1, extra=1)
    report = tc.verify(model, target, against=fitted, data=fresh, probes=500, **options)
    assert report.ok, report


@pytest.mark.filterwarnings("ignore::treecompile.AssumptionWarning")
def test_hashes_are_enough_for_all_but_building(cli):
    fitted, frame = fit("binary"), table().query("city != ''")
    fitted.save_model("model.json", format="json")
    frame.assign(label=fitted.predict(frame)).to_csv("table.csv", index=False)
    assert "target_rate(" in cli("show", "model.json").out
    scored = pd.read_csv(io.StringIO(cli("predict", "model.json", "table.csv").out))
    np.testing.assert_allclose(scored.iloc[:, 1:], fitted.predict_proba(frame))
    assert "1.0000" in cli("evaluate", "model.json", "table.csv", "--label", "label").out
    fast = tc.compile(tc.load("model.json"))
    np.testing.assert_allclose(fast.predict_proba(frame), fitted.predict_proba(frame))

    assert cli("import", "model.json", "-o", "saved.json").status == 0
    frame.query("city != 'Oslo'").to_csv("part.csv", index=False)
    for path in "model.json", "saved.json":
        refusal = cli("build", path, "--target", "python", "--names-from", "part.csv")
        assert "only hashes for 1 category of 'city'" in refusal.err
        for flag in "--names-from", "--data":
            exec(cli("build", path, "--target", "python", flag, "table.csv").out, module := {})
            found = [module["predict_proba"](row) for row in frame.to_dict("records")]
            np.testing.assert_allclose(found, fitted.predict_proba(frame))


@pytest.mark.slow
@pytest.mark.parametrize("steps", ["filled", "kept", "encoded"])
def test_at_the_end_of_a_pipeline(steps):
    from sklearn import compose, impute, pipeline, preprocessing

    def holes(frame):
        return frame.assign(
            city=frame.city.replace("nan", np.nan) if steps != "kept" else frame.city
        )

    filler = impute.SimpleImputer(strategy="most_frequent")
    encoder = preprocessing.OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=-1, dtype=int
    )
    texts, numbers = {
        "kept": (["passthrough"], ["passthrough"]),
        "filled": ([filler], [impute.SimpleImputer(), preprocessing.StandardScaler()]),
        "encoded": (
            [filler, encoder],
            [
                preprocessing.FunctionTransformer(
                    lambda x: np.log(2.05 - x), feature_names_out="one-to-one"
                )
            ],
        ),
    }[steps]
    columns = compose.make_column_transformer(
        (pipeline.make_pipeline(*texts), ["city", "shop", "plan"]),
        (pipeline.make_pipeline(*numbers), ["spend"]),
        remainder="passthrough",
        verbose_feature_names_out=False,
    ).set_output(transform="pandas")
    frame, fresh = holes(table()), holes(table(2000, seed=1, extra=1))
    with np.errstate(all="ignore"):
        fitted = pipeline.make_pipeline(columns, cb.CatBoostRegressor(**SETTINGS))
        fitted.fit(frame, fit("regression").predict(table()))
        model = tc.convert(fitted, data=frame)
        np.testing.assert_allclose(model.predict(fresh), fitted.predict(fresh), atol=1e-12)
        report = tc.verify(model, "python", against=fitted, data=fresh[:50], probes=400)
    assert report.ok, report
    assert any(name.startswith("target_rate(city, ") for name in model.feature_names)


def test_derived_features_follow_their_columns_names():
    model = tc.convert(fit("binary"), data=table())
    renamed = tc.convert(model, feature_names=[name.upper() for name in model.column_names])
    assert any("(CITY" in name for name in renamed.feature_names)
    assert not any("city" in name for name in renamed.feature_names)


def test_large_tables_are_decoded_without_an_accident():
    rng, factor = np.random.default_rng(0), np.uint64(0x4906BA494954CB65)
    hashes = rng.integers(-(2**31), 2**31, (3, 60_000))
    rows = np.column_stack([*hashes, rng.integers(2, size=(60_000, 2))])
    decoder = Decoder()
    for columns, n_bits in ((0,), 0), ((1,), 0), ((2,), 0), ((0, 2), 0), ((0, 1, 2), 2):
        wanted, keys = rows[:, [*columns, *range(3, 3 + n_bits)]], np.uint64(0)
        for values in wanted.T.astype(np.uint64):
            keys = factor * (keys + factor * values)
        found, which = decoder.decode(columns, n_bits, keys)
        np.testing.assert_array_equal(found[np.argsort(which)], wanted)
