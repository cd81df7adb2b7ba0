import hashlib
import html
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.support.models import shape
from tests.support.tools import program
from treecompile.explanation.reporting import listings
from treecompile.targets.python import printer


@pytest.mark.slow
def test_the_page_has_every_part_and_is_the_same_each_time(penguins):
    program("cc")
    assert penguins("report", "model.json", "--data", "penguins.csv").status == 0
    page, model = Path("report.html").read_text(encoding="utf-8"), tc.load("model.json")
    assert page == tc.report(model, data="penguins.csv")
    assert re.findall(r'<section id="(\w+)"', page) == [
        "summary", "tree", "rules", "metrics", "features", "verification", "code",
    ]  # fmt: skip
    assert f"<dd>{tc.evaluate(model, 'penguins.csv').accuracy:.1%}</dd>" in page
    assert page.count("344 from the data") == 3
    assert re.findall(r"<figure.*\n *<title>(.*)<", page) == [
        "ROC curve", "Precision and recall", "Calibration", "Lift", "Confusion matrix",
        "Importance", "Cost-complexity pruning",
    ]  # fmt: skip
    assert page.count("<details") == page.count("</details>")
    assert all(f'id="{x[1:]}"' in page for x in re.findall(r'(?:src|href)="(.*?)"', page))
    for target, language in ("python", "Python"), ("sql", "SQL"), ("c", "C"):
        source = tc.build(model, target)
        assert f"✓ {language} verified" in page
        assert source in html.unescape(page)
        assert hashlib.sha256(source.encode()).hexdigest() in page


def test_wrong_code_is_reported_and_exits_1(penguins, monkeypatch):
    print_program = printer.print_program

    def mislabelled(program, *others):
        model = replace(program.model, classes=program.model.classes[::-1])
        return print_program(replace(program, model=model), *others)

    monkeypatch.setattr(printer, "print_program", mislabelled)
    result = penguins("report", "model.json", "--target", "python", "-o", "-")
    assert result.status == 1
    assert "✗ Python differs" in result.out
    assert "✓" not in result.out


def test_what_is_absent_is_said_and_the_rest_is_there(weather, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    rows = {"outlook": ["sunny"], "humidity": [1]}
    page = tc.report(replace(weather, targets=()), data=rows)
    for expected in "no metrics", "C not verified", "✓ SQL verified", "outlook?":
        assert expected in page


@pytest.mark.parametrize("name", ["one_leaf", "1000_deep", "quantiles", "forest"])
def test_any_shape_of_model_is_reported(name):
    page = tc.report(shape(name), target="python")
    assert "✓ Python verified" in page
    assert page.count("<details") == page.count("</details>")


def test_the_command_on_the_page_builds_the_code_on_the_page(penguins):
    options = ["--as", "view", "--keep", "island", "--keep", "year", "--reasons", "--table"]
    page = html.unescape(penguins("report", "model.json", "-o", "-", *options, "my birds").out)
    (command,) = re.findall(r">treecompile (build .*?)</code>", page)
    built = penguins(*shlex.split(command.replace("MODEL", "model.json"))).out
    assert "CREATE VIEW" in built
    assert hashlib.sha256(built.encode()).hexdigest() in page


def test_plot_and_report_name_a_library_models_columns_after_the_data(cli):
    lightgbm = pytest.importorskip("lightgbm")
    rows = np.array([[x, x % 3] for x in range(60)])
    labelled = lightgbm.Dataset(rows, rows[:, 0] >= 30)
    lightgbm.train({"objective": "binary", "verbose": -1}, labelled, 2).save_model("model.txt")
    lines = [f"{age},{int(age >= 30)},{rooms}\n" for age, rooms in rows]
    Path("t.csv").write_text("".join(["house age,Sold,rooms\n", *lines]))
    given = "model.txt", "--data", "t.csv", "--label", "sold"
    assert cli("plot", *given, "-o", "tree.dot").status == 0
    assert "house age" in Path("tree.dot").read_text(encoding="utf-8")
    page = cli("report", *given, "--target", "python", "-o", "-").out
    for expected in "house age", "t.csv", "<dd>100.0%</dd>", "✓ Python verified":
        assert expected in page


@pytest.mark.parametrize("as_table", [dict, pd.DataFrame])
def test_a_long_table_is_scored_whole_but_verified_in_part(weather, monkeypatch, as_table):
    monkeypatch.setattr(listings, "_MOST_ROWS", 30)
    row = {"outlook": "sunny", "humidity": 1, "truth": weather.classes[0]}
    rows = as_table({name: [cell] * 77 for name, cell in row.items()})
    page = tc.report(weather, data=rows, label="truth", target="python")
    assert "30 from the data" in page
    assert "<dd>77</dd>" in page


def test_a_table_without_the_label_is_verified_but_not_scored(penguins):
    pd.read_csv("penguins.csv").drop(columns="species").to_csv("new.csv", index=False)
    given = "report", "model.json", "--data", "new.csv", "--target", "sql", "-o", "-"
    result = penguins(*given)
    assert (result.status, "no metrics" in result.err) == (0, True)
    assert "344 from the data" in result.out
    assert result.out == tc.report(tc.load("model.json"), data="new.csv", target="sql")
    assert "no column 'species'" in penguins(*given, "--label", "species").err


def test_a_table_given_in_place_of_the_path_is_not_overwritten(penguins):
    content = Path("penguins.csv").read_bytes()
    with pytest.raises(tc.OptionError, match="would overwrite penguins"):
        tc.report(tc.load("model.json"), "penguins.csv")
    assert Path("penguins.csv").read_bytes() == content
