import pandas as pd
import pytest

import treecompile as tc
from tests.support.golden import ROOT

CALLS = {
    "build": ["sql"],
    "compile": [],
    "diff": ["new.json"],
    "evaluate": ["table.csv"],
    "explain": ["table.csv"],
    "plot": [],
    "predict": ["table.csv"],
    "report": [],
    "show": [],
    "verify": ["sql"],
}


@pytest.mark.parametrize("name", CALLS)
def test_a_path_in_place_of_a_model_is_told_how_to_get_one(name):
    with pytest.raises(tc.OptionError, match=r"not str: get one from tc\.load"):
        getattr(tc, name)("model.json", *CALLS[name])


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda model, table: tc.load(model), "not Model: tc.convert takes"),
        (lambda model, table: tc.convert("model.txt"), "tc.load reads a file"),
        (lambda model, table: tc.read_table(table), "path of a file, not DataFrame"),
        (lambda model, table: model.save(None), "path of a file, not NoneType"),
        (lambda model, table: tc.plot(model, table), "a table is data="),
        (lambda model, table: tc.report(model, table), "a table is data="),
        (lambda model, table: tc.verify(model, table), "csharp, not a DataFrame$"),
        (lambda model, table: tc.diff(model, model, data=3), "give a frame"),
        (lambda model, table: tc.compile(model).predict("table.csv"), "with tc.read_table"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, remedy):
    model = tc.load(ROOT / "examples/penguins/model.json")
    with pytest.raises(tc.TreecompileError, match=remedy):
        call(model, pd.DataFrame({"island": ["Dream"]}))
