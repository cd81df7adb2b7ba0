"""The library against the evaluator and against executed code, for every supported model."""

import pytest

import treecompile as tc
from tests.sklearn_import.cases import CASES, fitted_case
from tests.sklearn_import.support import assert_exact, converted
from tests.support.tools import program


@pytest.mark.matrix
@pytest.mark.parametrize("name", CASES)
def test_the_model_answers_as_the_library_does(name):
    assert_exact(*fitted_case(name))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["python", "sql", "c"])
@pytest.mark.parametrize("name", CASES)
def test_executed_code_answers_as_the_library_does(name, target):
    if target == "c":
        program("cc")
    fitted, data = fitted_case(name)
    report = tc.verify(converted(fitted, data), target, against=fitted, data=data, probes=1000)
    assert report.ok, str(report)
    assert report.reference.startswith("scikit-learn")
