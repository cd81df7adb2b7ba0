import pytest

from treecompile import ModelError
from treecompile.model.json_formulas import read_formula, read_lookup_table


def sum_of(count):
    """Return a balanced sum, which has one addition fewer than it has columns."""
    return ["add", sum_of(count // 2), sum_of(count - count // 2)] if count > 1 else ["column", 0]


def test_a_formula_has_at_most_1000_terms():
    assert read_formula(["add", sum_of(500), 1], []).operation == "add"
    with pytest.raises(ModelError, match="1,001 terms in a formula; the limit is 1,000"):
        read_formula(sum_of(501), [])


def test_a_formula_has_at_most_200_levels():
    formula = ["column", 0]
    for _ in range(200):
        formula = ["add", formula, 1]
    assert read_formula(formula, []).operation == "add"
    with pytest.raises(ModelError, match="201 levels in a formula; the limit is 200"):
        read_formula(["add", formula, 1], [])


def test_a_lookup_table_has_at_most_a_million_rows():
    cells = [[0] * 1_000_001]
    with pytest.raises(ModelError, match="1,000,001 rows in a lookup table"):
        read_lookup_table({"keys": cells, "values": cells, "default": [0]})
