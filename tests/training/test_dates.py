"""Training on dates, from frames, files and databases."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import treecompile as tc

EFFECTS = {
    "month(placed)": lambda dates: dates.month == 12,
    "weekday(placed)": lambda dates: dates.day_of_week >= 5,
    "hour(placed)": lambda dates: dates.hour < 6,
    "placed": lambda dates: dates >= "2005-03-17",
}


def orders(effect="weekday(placed)", count=600):
    rng = np.random.default_rng(0)
    first, second = (
        pd.Timestamp("1990-01-01") + pd.to_timedelta(rng.integers(30 * 8766, size=count), "h")
        for _ in range(2)
    )
    size = rng.random(count).round(2)
    y = 5 * EFFECTS[effect](second) + size + rng.normal(size=count)
    return pd.DataFrame({"born": first, "placed": second, "size": size, "y": y.round(2)})


def features_tested(model):
    return {model.feature_names[at] for at in model.forest.used_features} - {"size"}


@pytest.mark.parametrize("effect", EFFECTS)
def test_only_the_part_that_helps_is_used(effect):
    model = tc.train(orders(effect), "y", max_depth=5)
    assert (model.column_names, features_tested(model)) == (["placed", "size"], {effect})
    assert model.source.notes[0] == "left out column 'born': a date that did not help"
    assert ["a later period" in x for x in model.source.notes[1:]] == [True] * (effect == "placed")
    assert tc.evaluate(model, orders(effect, 900)).rmse < 1.2


def test_boosted_trees_use_the_parts_too():
    model, code = tc.train(orders(), "y", algorithm="boosted", trees=5, learning_rate=0.6), {}
    assert features_tested(model) == {"weekday(placed)"}
    exec(tc.build(model, "python"), code)
    friday, sunday = (code["predict"]([day, 0.5]) for day in ("2031-01-03", "2031-01-05"))
    assert sunday - friday == pytest.approx(5, abs=0.5)


def test_the_order_of_dates_is_cut_at_midnight(cli):
    frame = orders("placed")
    tc.train(frame.assign(placed=frame.placed.dt.date), "y", max_depth=1).save("model.json")
    rule = json.loads(cli("show", "model.json", "--rules", "--json").out)["rules"][0]["rule"]
    assert rule.startswith("placed < 2005-03-") and ":" not in rule


def test_the_parts_of_dates_do_not_learn_single_days():
    rng = np.random.default_rng(0)
    days = rng.integers(250, size=2000)
    frame = pd.DataFrame({"placed": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")})
    rain = rng.normal(size=250)[days]
    assert (
        features_tested(tc.train(frame.assign(size=rng.random(2000)), rain, max_depth=6)) == set()
    )


def test_the_order_of_dates_must_help_on_later_rows():
    rng = np.random.default_rng(0)
    days = rng.integers(1460, size=1500)
    in_storm = days % 365 > 330  # the last days before a cut say nothing about the next ones
    placed = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    frame = pd.DataFrame({"placed": placed, "size": rng.random(1500)})
    y = 5 * in_storm + rng.normal(size=1500)
    assert "placed" not in features_tested(tc.train(frame, y, max_depth=4))
    assert "placed" in features_tested(tc.train(frame, y, max_depth=4, features=["placed"]))


@pytest.mark.parametrize(
    ("form", "monday", "sunday"),
    [("%d/%m/%Y", "06/01/2025", "01/06/2025"), ("%m/%d/%Y", "01/06/2025", "06/01/2025")],
)
def test_one_days_file_is_read_in_the_order_of_training(cli, tmp_path, form, monday, sunday):
    orders()[["placed", "y"]].to_csv(tmp_path / "t.csv", index=False, date_format=form)
    cli("train", "t.csv", "--label", "y", "--max-depth", 1)

    def is_weekend(*dates):
        (tmp_path / "new.csv").write_text("\n".join(["placed", *dates]))
        found = cli("predict", "model.json", "new.csv")
        return [float(each) > 3 for each in found.out.split()[1:]], "as in training" in found.err

    assert is_weekend(monday, sunday) == ([False, True], True)
    # A file that shows its own order is read in that order.
    assert is_weekend("01/06/2025", "13/06/2025") == ([True, False], False)
    assert is_weekend("01/06/2025", "06/13/2025") == ([False, False], False)


def test_show_and_explain_say_what_a_part_of_a_date_is(cli, tmp_path):
    orders().to_csv(tmp_path / "t.csv", index=False)
    cli("train", "t.csv", "--label", "y", "--max-depth", 1)
    assert "derived, 0 is Monday" in cli("show", "model.json").out
    line = f"\n  weekday(placed) = {orders().placed[0].day_of_week}\n"
    assert line in cli("explain", "model.json", "t.csv", "--row", 1).out


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%b %d, %Y"])
def test_a_file_may_write_its_dates_in_the_usual_ways(cli, tmp_path, form):
    frame = orders().drop(columns="born")
    frame.loc[:9, "placed"] = pd.NaT
    frame.to_csv(tmp_path / "t.csv", index=False, date_format=form, na_rep="NA")
    said = cli("train", "t.csv", "--label", "y", "--max-depth", 1, "--test-size", 0.2).err
    assert "date      weekday(placed)\n" in said
    scores = json.loads(cli("evaluate", "model.json", "t.csv", "--json").out)
    assert scores["rmse"] == tc.evaluate(tc.load("model.json"), frame).rmse < 1.3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.strftime("%d/%m/%Y"),
        lambda x: x.tz_localize("Etc/GMT+5"),
        lambda x: x.to_period("D"),
    ],
)
def test_dates_that_generated_code_would_refuse_are_left_out(change):
    frame = orders(count=100).drop(columns="born")
    model = tc.train(frame.assign(placed=change(pd.DatetimeIndex(frame.placed))), "y", max_depth=1)
    assert model.source.notes == ("left out column 'placed': date",)
    with pytest.raises(tc.DataError, match="is numeric"):
        model.predict(frame.assign(size=change(pd.DatetimeIndex(frame.placed))))


def test_a_date_that_is_asked_for_stays_a_column():
    frame = orders().astype({"born": str})
    model = tc.train(frame, "y", features=["born", "size"], max_depth=3)
    assert [(each.name, each.type) for each in model.columns] == [
        ("born", "date"),
        ("size", "number"),
    ]
    assert features_tested(model) == set()


def test_an_estimator_credits_a_part_to_its_column():
    pytest.importorskip("sklearn")
    from treecompile.estimators import TreeRegressor

    fitted = TreeRegressor(max_depth=1).fit(orders().drop(columns="y"), orders().y)
    assert fitted.feature_importances_.tolist() == [0, 1, 0]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
@pytest.mark.parametrize("rows", [["--table", "orders"], ["--query", "SELECT * FROM orders"]])
def test_train_evaluate_and_verify_read_a_database(cli, tmp_path, engine, rows):
    frame = orders().assign(shop=["a", "b", None] * 200, late=lambda x: x.y > 5).drop(columns="y")
    if engine == "sqlite":
        with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
            frame.to_sql("orders", connection, index=False)
    else:
        with pytest.importorskip("duckdb").connect(tmp_path / "shop.db") as connection:
            connection.from_df(frame).create("orders")
    url = f"{engine}:///shop.db"
    assert cli("train", url, *rows, "--label", "late", "--max-depth", 3).status == 0
    model, expected = tc.load("model.json"), tc.train(frame, "late", max_depth=3)
    assert "weekday(placed)" in features_tested(model)
    np.testing.assert_array_equal(model.predict_proba(frame), expected.predict_proba(frame))
    scores = json.loads(cli("evaluate", "model.json", url, *rows, "--json").out)
    assert (scores["rows"], scores["auc"]) == (600, tc.evaluate(expected, frame).auc)
    checked = cli("verify", "model.json", "--data", url, *rows, "--target", "python")
    assert checked.status == 0 and "600 from the data" in checked.out
