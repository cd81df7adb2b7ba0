"""Every target in the registry, in every layout, reads each cell of text as the table says."""

import pytest

from tests.conformance.cells import CASES
from tests.conformance.readers import misread_by
from treecompile.targets import TARGETS


@pytest.mark.matrix
@pytest.mark.parametrize("optimize", ["readable", "speed", "size"])
@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("target", TARGETS)
def test_cells_of_text(target, name, optimize):
    options = {"types": {"x": "TEXT"}} if target == "sql" else {}
    options |= {"precision": "double"} if (target, name) == ("c", "date") else {}
    assert misread_by(CASES[name], target, optimize=optimize, **options) == {}
