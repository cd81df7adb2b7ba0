"""The API names keywords where the command names flags, and takes any kind of frame."""

import json

import pandas as pd
import pytest

import treecompile as tc
from tests.support.models import chain, shape

ROWS = {"outlook": ["sunny", "rainy"], "humidity": [None, 90.0], "play": ["no", "yes"]}


@pytest.mark.parametrize(
    ("call", "options", "key", "message"),
    [
        (tc.show, {"tree": 2}, "tree", "there is no tree 2"),
        (tc.show, {"tree": "1"}, "tree", "^tree must be a whole number"),
        (tc.show, {"max_dept": 1}, "max_dept", "did you mean 'max_depth'"),
        (tc.explain, {"data": ROWS}, "row", "choose one with row$"),
        (tc.explain, {"data": ROWS, "row": 3}, "row", "there is no row 3"),
        (tc.plot, {"kind": "step"}, "kind", "did you mean 'steps'"),
        (tc.plot, {"kind": "confusion"}, "data", "needs data$"),
        (tc.plot, {"kind": "tree", "row": 1}, "row", "^row is for kind='waterfall'"),
        (
            tc.plot,
            {"kind": "effect", "data": ROWS, "feature": "wind"},
            "feature",
            "reads no column",
        ),
        (tc.report, {"max_depth": -1}, "max_depth", "^max_depth must be"),
        (tc.report, {"label": "play"}, "label", "^label names a column of data,"),
        (tc.report, {"target": ["sql", "pyton"]}, "target", "did you mean 'python'"),
    ],
)
def test_an_error_names_the_keyword_and_carries_it(weather, call, options, key, message):
    with pytest.raises(tc.OptionError, match=message) as caught:
        call(weather, **options)
    assert caught.value.option == key


def test_hints_name_keywords_in_the_api_and_flags_in_the_command(cli):
    assert "max_depth or full=True shows more" in tc.show(chain(30))
    assert "tree=2 shows another" in tc.show(shape("forest"))
    chain(30).save("chain.json")
    shape("forest").save("forest.json")
    assert "--max-depth or --full shows more" in cli("show", "chain.json").out
    assert "--tree 2 shows another" in cli("show", "forest.json").out


def test_an_explanation_prints_as_json_on_request(weather):
    printed = str(tc.explain(weather, ROWS, 2, json=True))
    assert json.loads(printed) == tc.explain(weather, ROWS, 2).as_document()


def test_a_report_from_the_api_gives_its_result_and_a_command_with_flags(weather):
    page = tc.report(weather, data=ROWS, data_name="<March>", form="view", reasons=True)
    assert "treecompile build MODEL --target sql --reasons --as view" in page
    assert "Metrics on &lt;March&gt;" in page
    assert page.ok
    assert page.notes == []


@pytest.mark.parametrize(("library", "make"), [("polars", "DataFrame"), ("pyarrow", "table")])
def test_polars_and_arrow_give_what_pandas_gives(weather, library, make):
    table, frame = getattr(pytest.importorskip(library), make)(ROWS), pd.DataFrame(ROWS)
    assert str(tc.explain(weather, table, row=2)) == str(tc.explain(weather, frame, row=2))
    assert str(tc.explain(weather, table[:1])) == str(tc.explain(weather, frame, row=1))
    ours, theirs = (tc.report(weather, data=each, target="python") for each in (table, frame))
    assert ours == theirs
    assert "2 from the data" in ours

    ours, theirs = (tc.plot(weather, kind="confusion", data=each) for each in (table, frame))
    assert ours.render() == theirs.render()


def test_a_number_in_place_of_the_row_is_refused(weather):
    with pytest.raises(tc.DataError, match="expected rows of"):
        tc.explain(weather, 3)


def test_of_many_members_scores_those_of_the_predicted_class_are_shown():
    pytest.importorskip("sklearn")
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.datasets import load_iris
    from sklearn.ensemble import GradientBoostingClassifier

    rows, labels = load_iris(return_X_y=True)
    source = CalibratedClassifierCV(GradientBoostingClassifier(n_estimators=3), cv=3)
    model = tc.convert(source.fit(rows, labels))
    text = repr(tc.explain(model, rows[-1]))
    header = next(line for line in text.splitlines() if line.startswith("Contributions"))
    assert header.split()[3:] == [name for name in model.score_names if name.endswith("_2")]
    assert "These are some of 9 scores" in text
