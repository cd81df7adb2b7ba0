import pytest

import treecompile as tc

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
