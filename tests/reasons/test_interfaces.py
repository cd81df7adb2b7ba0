"""Every way to ask for reasons, against LightGBM's own SHAP values of the user's table."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.support.models import random_model, shape
from treecompile.analysis.ranking import ReasonRanking
from treecompile.model import Stats
from treecompile.runtime import reasons as runtime_reasons
from treecompile.runtime import scorer

COLUMNS = ["income", "debt", "age", "region"]
TOP = [f"reason_{place}{end}" for place in (1, 2, 3) for end in ("", "_value")]


class Loans:
    def __init__(self):
        lightgbm, rng = pytest.importorskip("lightgbm"), np.random.default_rng(0)
        self.frame = frame = pd.DataFrame(rng.normal(size=(600, 3)).round(2), columns=COLUMNS[:3])
        frame["region"] = pd.Categorical(rng.choice(["north", "east", "south", "west"], 600))
        risk = frame.debt - frame.income * (frame.age > 0) + (frame.region == "east")
        frame.loc[rng.random(600) < 0.15, "income"] = np.nan
        small = {"max_depth": 3, "min_data_per_group": 5, "verbose": -1, "n_jobs": 1}
        fitted = lightgbm.LGBMClassifier(n_estimators=12, learning_rate=0.4, **small)
        fitted.fit(frame, np.where(risk > 0.5, "declined", "approved"))
        self.model, self.labels = tc.convert(fitted), fitted.predict(frame)
        theirs = fitted.predict(frame, pred_contrib=True)
        self.shap, self.baseline = theirs[:, :-1], theirs[0, -1]

    def top(self, row):
        """List the columns that push toward the row's label, the hardest first."""
        sign = 1 if self.labels[row] == "declined" else -1
        pairs = [x for x in zip(COLUMNS, self.shap[row], strict=True) if sign * x[1] > 0]
        return [(x, pytest.approx(value)) for x, value in sorted(pairs, key=lambda x: -abs(x[1]))][
            :3
        ]

    def check_contributions(self, table):
        parts = table[[f"contribution_{name}" for name in COLUMNS]]
        np.testing.assert_allclose(parts, self.shap, atol=1e-12)
        np.testing.assert_allclose(table["baseline"], self.baseline)

    def check_top(self, table):
        assert table["reason_3"].isna().any() and table["reason_3"].notna().any()
        for row, cells in enumerate(table[TOP].itertuples(index=False)):
            pairs = list(zip(cells[::2], cells[1::2], strict=True))
            wanted = self.top(row)
            assert pairs[: len(wanted)] == wanted
            assert pd.isna(list(cells[2 * len(wanted) :])).all()


@pytest.fixture(scope="module")
def loans():
    return Loans()


@pytest.fixture(scope="module")
def fast(loans):
    return tc.compile(loans.model, "readable")


def test_explain(loans, cli):
    loans.model.save("model.json")
    loans.frame.to_csv("loans.csv", index=False)
    found = json.loads(
        cli("explain", "model.json", "loans.csv", "--row", 5, "--top", 3, "--json").out
    )
    np.testing.assert_allclose([found["contributions"][x][0] for x in COLUMNS], loans.shap[4])
    assert [(x["column"], x["value"]) for x in found["reasons"]] == loans.top(4)
    assert f"1. {loans.top(4)[0][0]}" in str(tc.explain(loans.model, loans.frame, 5, top=1))
    along_path = tc.explain(loans.model, loans.frame, 5, method="path")
    assert along_path.contributions != found["contributions"]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_predict(loans, cli, name):
    parquet = pytest.importorskip("pyarrow.parquet")
    loans.model.save("model.json")
    loans.frame.to_csv("loans.csv", index=False)
    assert not cli("predict", "model.json", "loans.csv", "--reasons", "--top", 3, "-o", name).status
    if name == "out.csv":
        table = pd.read_csv(name, keep_default_na=False, na_values=[""])
    else:
        table = pd.read_parquet(name)
        assert parquet.read_table(name)["reason_3_value"].null_count
    loans.check_contributions(table)
    loans.check_top(table)


def test_predict_switches_to_compiled_code_for_many_rows(loans, fast, monkeypatch):
    monkeypatch.setattr(runtime_reasons, "_SHAP_STEPS_A_NODE", 10**6)
    monkeypatch.delattr(runtime_reasons, "contributions")
    loans.check_contributions(
        pd.concat(tc.predict(replace(loans.model), loans.frame, reasons=True))
    )


def test_predict_needs_no_compiler(loans, monkeypatch):
    monkeypatch.setattr(scorer, "_COMPILING", (0, 0))
    monkeypatch.setenv("CC", "no-such-compiler")
    table = pd.concat(tc.predict(replace(loans.model), loans.frame, top=3, outputs="prediction"))
    assert list(table) == ["prediction", *TOP]
    loans.check_top(table)
    (empty,) = tc.predict(loans.model, loans.frame[:0], reasons=True, top=3)
    assert empty.shape == (0, 3 + 5 + 6)


def test_predict_gives_a_single_trees_rule():
    frame = pd.DataFrame({"x": [1, 2, 3, 4] * 10, "y": list("aabb") * 10})
    (table,) = tc.predict(tc.train(frame, label="y"), frame[1:3], reasons=True, top=1)
    assert table["rule_id"].tolist() == [1, 2]
    assert [rule.removesuffix(" (or missing)") for rule in table["rule"]] == ["x <= 2.5", "x > 2.5"]
    assert table[["reason_1", "reason_1_value"]].to_numpy().tolist() == [["x", 0.5]] * 2


@pytest.mark.parametrize("count", [0, 1, 2, 9, 65, 600])
def test_compiled_explain(loans, fast, count):
    np.testing.assert_allclose(fast.explain(loans.frame[:count]), loans.shap[:count], atol=1e-12)
    assert fast.baseline == pytest.approx(loans.baseline)


def test_compiled_top_reasons_keep_the_frames_index(loans, fast):
    table = fast.explain(loans.frame.set_axis(loans.frame.index + 7), threads=1, top=3)
    assert table.index[0] == 7
    loans.check_top(table)


def test_register(loans, fast):
    connection = pytest.importorskip("duckdb").connect()
    connection.register("loans", loans.frame)
    fast.register(connection, "parts", "reasons")
    fast.register(connection, "why", "reasons", top=3)
    fast.register(connection, "runner_up", "reason_2")
    fast.register(connection, "of_debt", "contribution_debt")
    select = "SELECT unnest(parts({0})), unnest(why({0})), runner_up({0}) AS a, of_debt({0}) AS b"
    table = connection.sql(select.format(", ".join(COLUMNS)) + " FROM loans").df()
    loans.check_contributions(table)
    loans.check_top(table)
    assert table["a"].equals(table["reason_2"]) and table["b"].equals(table["contribution_debt"])


def test_generated_python(loans):
    exec(tc.build(loans.model, "python", reasons=True, top=3), module := {})
    assert module["BASELINE"] == pytest.approx(loans.baseline)
    for row, cells in enumerate(loans.frame[:100].to_dict("records")):
        assert module["explain"](cells) == pytest.approx(
            dict(zip(COLUMNS, loans.shap[row], strict=True))
        )
        assert module["top_reasons"](cells) == loans.top(row)


def test_generated_sql(loans):
    sql = tc.build(loans.model, "sql", dialect="sqlite", table="loans", reasons=True, top=3)
    with closing(sqlite3.connect(":memory:")) as connection:
        loans.frame.to_sql("loans", connection, index=False)
        table = pd.read_sql(sql, connection)
    loans.check_contributions(table)
    loans.check_top(table)


@pytest.mark.parametrize("target", ["python", "sql"])
@pytest.mark.parametrize(
    ("classes", "scores", "trees", "method"),
    [((), 1, 4, "shap"), ((False, True), 1, 4, "path"), (("a", "A"), 2, 1, "shap")],
)
def test_top_reasons_of_other_kinds_of_model(target, classes, scores, trees, method):
    model = replace(random_model(5, trees, 6, scores, vector=True, n_features=3), classes=classes)
    report = tc.verify(model, target, probes=100, reasons=trees == 1, top=4, method=method)
    assert report.ok, str(report)


def reasons_everywhere(model, frame):
    """Yield each row's reasons from NumPy, C, SQL and Python."""
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("data", connection, index=False)
        in_sql = pd.read_sql(tc.build(model, "sql", top=3), connection)
    in_c = tc.compile(model, "readable").explain(frame, top=3)
    for table in pd.concat(tc.predict(model, frame, top=3)), in_c, in_sql:
        yield [row.dropna().tolist() for _, row in table[TOP[::2]].iterrows()]
    exec(tc.build(model, "python", top=3), module := {})
    yield [[name for name, _ in module["top_reasons"](row)] for row in frame.to_dict("records")]


def test_the_last_bit_decides_no_tie():
    ensemble = pytest.importorskip("sklearn.ensemble")
    frame = pd.DataFrame(product([0.0, 1.0], repeat=3), columns=list("abc"))
    is_one = frame == 1
    majority = frame.sum(axis=1) >= 2
    fitted = ensemble.GradientBoostingClassifier(n_estimators=5, random_state=0)
    # The columns that vote with the majority matter equally.
    wanted = [frame.columns[row == majority[at]].tolist() for at, row in is_one.iterrows()]
    for found in reasons_everywhere(tc.convert(fitted.fit(frame, majority)), frame):
        assert found == wanted


def test_reasons_follow_a_calibration_that_reverses_the_score():
    calibration = pytest.importorskip("sklearn.calibration")
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.frozen import FrozenEstimator

    frame = pd.DataFrame([*product([0.0, 1.0], repeat=2)] * 10, columns=["strong", "weak"])
    rank = 2 * frame.strong + frame.weak
    labels = rank + np.arange(40) // 4 % 3 > 2
    inner = GradientBoostingClassifier(n_estimators=4, max_depth=1, learning_rate=1)
    frozen = FrozenEstimator(inner.fit(frame, labels))
    fitted = calibration.CalibratedClassifierCV(frozen).fit(frame, ~labels)
    assert fitted.predict(frame[:4]).tolist() == [True, True, False, False]
    for found in reasons_everywhere(tc.convert(fitted), frame[:4]):
        assert found == [["strong", "weak"], ["strong"], ["strong"], ["strong", "weak"]]


def test_verify_keeps_the_shap_values_of_a_probe_that_it_fits_to_a_columns_type():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 3)) * 2, columns=list("abc"))
    model = tc.train(frame, frame.prod(axis=1), algorithm="boosted", trees=3, max_depth=3)
    types = dict.fromkeys("abc", "INTEGER")
    report = tc.verify(model, "sql", dialect="sqlite", types=types, reasons=True)
    assert report.ok and report.probe_rows > 20, str(report)


def test_explain_says_why_the_reasons_for_the_first_class_are_negative(loans):
    row = loans.labels.tolist().index("approved") + 1
    text = str(tc.explain(loans.model, loans.frame, row, top=1))
    assert "Scores count toward declined, so reasons for approved are negative." in text


def test_lightgbms_last_bit_is_only_in_the_rules(loans):
    assert "0000000" in tc.show(loans.model, rules=True)
    for text in tc.show(loans.model, tree=1), tc.show(loans.model):
        assert "0000000" not in text and "9999999" not in text


def test_a_regression_ranks_by_size_and_ties_go_to_the_first_column():
    parts = np.array([[1.0, -3.0, 0.0, 3.0]])[:, :, None]
    columns, values = ReasonRanking(shape("poisson"), 5).rank(parts, None)
    assert columns.tolist() == [[1, 3, 0, -1, -1]]
    np.testing.assert_array_equal(values, [[-3, 3, 1, np.nan, np.nan]])


def test_members_count_by_their_weights_and_divisors():
    parts = np.array([[[4.5, 0, 0], [0, -9, 0], [0, 0, 9]]] * 2, dtype=float)
    columns, values = ReasonRanking(shape("calibrated_folds"), 2).rank(parts, np.array([1, 0]))
    assert columns.tolist() == [[2, 0], [1, -1]]
    np.testing.assert_allclose(values, [[2, 1], [-2.5, np.nan]])


@pytest.mark.parametrize(
    ("name", "target", "options", "message"),
    [
        ("deep_forest", "sql", {"reasons": True}, "form='extension'.*method='path'"),
        ("hinge", "python", {"method": "path"}, "add reasons=True or top"),
        ("hinge", "python", {"top": 0}, "from 1 to 100"),
        ("quantiles", "c", {"top": 1}, "this model makes 3"),
        ("hinge", "c", {"top": 1, "optimize": "size"}, "no room"),
        ("hinge", "sql", {"top": 1, "form": "expression"}, "has no top"),
        ("regression_tree", "javascript", {"top": 1}, "only a single tree's rule"),
    ],
)
def test_what_cannot_be_built_is_refused_with_the_remedy(name, target, options, message):
    with pytest.raises(tc.TreecompileError, match=message):
        tc.build(shape(name), target, **options)


def test_a_model_without_covers_is_refused_before_any_row_is_read(loans):
    bare = replace(loans.model, forest=replace(loans.model.forest, stats=Stats()))
    with pytest.raises(tc.UnsupportedError, match="rows or cover"):
        next(tc.predict(bare, "absent.csv", top=1))
