"""The readers that run in Python: the API, `predict`, and the generated module in each layout."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.conformance.cells import CASES, MARCH, MORNING, REFUSED, wrong_readings
from treecompile.model import Draft, Model, assemble


def misread(case, predict, errors):
    cells, values = zip(*case.texts.items(), *case.objects, strict=True)
    predictions = []
    for cell in cells:
        try:
            predictions.append(predict(cell))
        except errors:
            predictions.append(None)
    return wrong_readings(case.model, cells, values, predictions)


def column_of(*cells):
    return np.fromiter(cells, dtype=object, count=len(cells))


HOLDERS = {
    "rows": lambda cell: [[cell]],
    "mapping": lambda cell: {"x": [cell]},
    "array": lambda cell: column_of(cell)[:, None],
    "frame": lambda cell: pd.DataFrame({"x": pd.Series(column_of(cell), dtype=object)}),
    "long frame": lambda cell: pd.DataFrame(
        {"x": pd.Series(column_of(*[cell] * 2000), dtype=object)}
    ),
}


@pytest.mark.matrix
@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("compiled", [False, True], ids=["model", "compiled"])
def test_the_api(name, compiled):
    case = CASES[name]
    model = tc.compile(case.model) if compiled else case.model
    for holder, hold in HOLDERS.items():
        found = misread(case, lambda cell, hold=hold: model.predict(hold(cell))[0], tc.DataError)
        assert found == {}, holder


@pytest.mark.parametrize("name", CASES)
def test_the_api_on_a_column_of_mixed_cells(name):
    case = CASES[name]
    pairs = [pair for pair in (*case.texts.items(), *case.objects) if pair[1] is not REFUSED]
    cells, values = zip(*pairs, strict=True)
    predictions = case.model.predict({"x": column_of(*cells)})
    assert wrong_readings(case.model, cells, values, predictions) == {}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(
    ("optimize", "trees"), [("readable", 1), ("readable", 2), ("speed", 64), ("size", 1)]
)
def test_generated_python(name, optimize, trees):
    case = CASES[name]
    forest = assemble([Draft.of(case.model.forest)] * trees)
    model = Model(case.model.features, forest, (0.0,), divisor=trees)
    exec(tc.build(model, "python", optimize=optimize), module := {})
    errors = ValueError, TypeError, OverflowError
    assert misread(case, lambda cell: module["predict"]([cell]), errors) == {}


# What the table reader undoes, because it is a file's formatting: docs/tables.md lists it.
FORMATTED = (
    {"27,3": 27.3, "$5": 5, "7%": 0.07, "(12)": -12, "−7": -7, "7-": -7}
    | dict.fromkeys(["\t7", "7\t", "7\n", "\n7", "\r7", "\v7", "\xa07", "\u20037"], 7)
    | dict.fromkeys([".", "-", "NA", "null", "\t", "\t?"], np.nan)
)
FORMATTED_DATES = (
    dict.fromkeys(["2024/03/01", "20240301", "2024-3-1", "1 Mar 2024", "01MAR2024"], MARCH)
    | dict.fromkeys(["2024-03-01\n", "\t2024-03-01", "Friday, March 1st, 2024"], MARCH)
    | dict.fromkeys(["29.02.2024", "2/29/2024 12:00 AM"], MARCH - 86400e6)
    | dict.fromkeys(["2024-03-01 9:30", "2024-03-01t09:30", "2024-03-01 09:30 UTC"], MORNING)
    | {"2024-03-01 09:30 PM": MORNING + 43200e6, "2024-03-01 09:30:00.0123456789": MORNING + 12345}
    | {"nan": np.nan, "NaT": np.nan, "1/3/24": REFUSED, "1 Mai 2024": REFUSED, "45352": REFUSED}
)


@pytest.mark.matrix
@pytest.mark.parametrize("name", CASES)
def test_the_predict_command(name, cli):
    case = CASES[name]
    case.model.save("model.json")

    def predict(cell):
        # Beside a second row, spaces around the cell are its own and not the file's layout.
        rows = [["id", "x"], ["a", cell], ["b", "2024-01-01" if name == "date" else "0"]]
        with Path("table.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
        result = cli("predict", "model.json", "table.csv", "--skip-rows", "0")
        assert result.status in (0, 2)
        return None if result.status else pd.read_csv(io.StringIO(result.out)).prediction[0]

    texts = {cell: value for cell, value in case.texts.items() if cell is not None}
    texts[""] = np.nan  # CSV has no other way to write NULL
    if case.model.features[0].is_number:
        texts |= {cell: value for cell, value in FORMATTED.items() if cell in texts}
    if name == "date":
        texts |= FORMATTED_DATES
    if name == "text":  # in a file, pandas' words for missing are missing
        texts["nan"] = np.nan
    assert wrong_readings(case.model, texts, texts.values(), map(predict, texts)) == {}
