import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins" / "penguins.csv"


def test_train_says_what_it_decided_and_evaluate_scores_it(cli):
    status, out, err = cli("train", PENGUINS, "--label", "species", "--test-size", "0.25")
    assert (status, out) == (0, "")
    said = {line[:10].strip(): line[10:] for line in err.splitlines()}
    assert said["task"] == "classification of species into 3 classes: Adelie, Chinstrap, Gentoo"
    assert (said["rows"], said["category"]) == ("258", "island, sex")
    assert said["score"].endswith("in 10-fold cross-validation")
    assert said["held out"].endswith("on 86 rows")
    scores = json.loads(cli("evaluate", "model.json", PENGUINS, "--json").out)
    assert (scores["rows"], scores["classes"]) == (344, ["Adelie", "Chinstrap", "Gentoo"])
    assert list(map(sum, scores["confusion"])) == [152, 68, 124]
    assert (
        f"accuracy           {scores['accuracy']:.4f}"
        in cli("evaluate", "model.json", PENGUINS).out
    )


def test_regression_counts_rows_without_a_label(cli):
    result = cli("train", PENGUINS, "--label", "body_mass_g", "--max-depth", "2", "-o", "m.json")
    assert "342, leaving out 2 without a label" in result.err
    result = cli("evaluate", "m.json", PENGUINS, "--json")
    assert "2 rows without a label" in result.err
    assert 0.8 < json.loads(result.out)["r2"] < 0.9


def test_options_reach_the_trainer(cli):
    options = "--label species --features body_mass_g --categorical body_mass_g --ccp-alpha 1 -o -"
    weights = "--class-weight Adelie=0 --class-weight Gentoo=17 --class-weight Chinstrap=31"
    model = json.loads(cli("train", PENGUINS, *options.split(), *weights.split()).out)
    assert model["trees"][0]["leaves"] == [0, 0.5, 0.5]
    model = json.loads(cli("train", PENGUINS, *options.replace("alpha 1", "alpha 0").split()).out)
    assert model["features"][0]["categories"][:2] == [2700, 2850]


def test_names_cannot_steer_the_terminal(cli):
    Path("t.csv").write_text("x\x1b[2J,y\n" + "1,a\x1b[2J\n5,b\n" * 4)
    printed = cli("train", "t.csv", "--label", "y").err + cli("evaluate", "model.json", "t.csv").out
    assert "\x1b" not in printed
    assert printed.count("\\x1b[2J") > 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv --label species", "absent.csv"),
        ("t.csv --label specie", "did you mean 'species'"),
        ("t.csv --label species --ccp-alpha auto", "'cv' or a number"),
        ("t.csv --label species --class-weight Adelie", "CLASS=WEIGHT"),
        ("t.csv --label species --max-depth -1", "--max-depth must be a whole number, 0 or more"),
        ("t.csv --label species --trees 5", "--trees is for --algorithm forest or --algorithm"),
        ("t.csv --label species --metric f1", "--metric has no effect without --tune"),
        ("t.csv --label species --algorithm id3", "--categorical"),
        ("t.csv --label species -o t.csv", "would overwrite an input"),
    ],
)
def test_a_refusal_leaves_the_old_model(cli, arguments, message):
    shutil.copy(PENGUINS, "t.csv")
    Path("model.json").write_text("old")
    status, _, err = cli("train", "-o", "model.json", *arguments.split())
    assert (status, Path("model.json").read_text()) == (2, "old")
    assert message in err


def test_evaluate_names_the_columns_of_a_model_that_was_fitted_on_an_array(cli):
    lightgbm = pytest.importorskip("lightgbm")
    frame = pd.read_csv(PENGUINS).dropna()[["bill_length_mm", "body_mass_g", "bill_depth_mm"]]
    frame.to_csv("t.csv", index=False)
    X, y = frame.drop(columns="body_mass_g").to_numpy(), frame.body_mass_g
    booster = lightgbm.train({"verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, y), 3)
    booster.save_model("m.txt")
    assert "--label" in cli("evaluate", "m.txt", "t.csv").err
    scores = json.loads(cli("evaluate", "m.txt", "t.csv", "--label", "body_mass_g", "--json").out)
    assert scores["mae"] == pytest.approx(abs(booster.predict(X) - y).mean())
