"""Code as deployed may be anything, and verify must outlive it."""

from pathlib import Path

import numpy as np
import pytest

import treecompile as tc
from tests.c.programs import generated, probes
from tests.support.models import make_feature, shape, stump
from treecompile.targets import parse_options
from treecompile.targets.c import runner as c
from treecompile.targets.job import Job

MODEL = shape("classification_tree")
SOURCE = tc.build(MODEL, "c")


def run(code, **fields):
    return c.run(Job(MODEL, parse_options("c"), code, probes(MODEL, 200), **fields))


def sabotaged(statement):
    return SOURCE.replace("    model_head(scores, out);", f"{statement} model_head(scores, out);")


def test_each_entry_point_answers_with_the_header_beside_the_code(tmp_path):
    code = generated(MODEL)
    (tmp_path / "model.h").write_text(code.companions[Path("model.h")], encoding="utf-8")
    one, batch, classify = run(code.source, code_path=tmp_path / "model.c")
    scores = MODEL.scores(probes(MODEL, 200))
    assert [one.name, batch.name] == ["model_predict", "model_predict_batch"]
    np.testing.assert_array_equal([one.outputs, batch.outputs], [scores, scores])
    np.testing.assert_array_equal(classify.class_indices, MODEL.class_indices(scores))


@pytest.mark.matrix
@pytest.mark.parametrize(
    "code, message",
    [
        ("", "does not compile"),
        (sabotaged("*(volatile int *)0 = 1;"), "crashed"),
        (sabotaged("exit(0);"), "exited with status 0"),
        (SOURCE.replace("MODEL_N_OUTPUTS 3", "MODEL_N_OUTPUTS 4"), "MODEL_N_OUTPUTS is 4"),
        (SOURCE.replace("typedef double", "typedef float"), "precision='single'"),
        (SOURCE.replace("model_predict_batch", "other"), "does not define model_predict_batch"),
    ],
    ids=["empty", "crash", "exit", "shape", "precision", "absent"],
)
def test_broken_code_is_an_execution_error(code, message):
    with pytest.raises(tc.ExecutionError, match=message):
        run(code)


@pytest.mark.slow
def test_a_hang_is_ended(monkeypatch):
    monkeypatch.setattr(c, "_PATIENCE_SECONDS", 1)
    with pytest.raises(tc.ExecutionError, match="did not finish"):
        run(sabotaged("for (volatile int i = 1; i;);"))


def test_text_goes_through_model_encode():
    [one, *_] = run(SOURCE.replace("if (text == NULL)", "if (1)"))
    assert not np.array_equal(one.outputs, MODEL.scores(probes(MODEL, 200)))


def test_numbers_given_as_text_go_through_model_encode_and_refusals_are_reported():
    model = stump([make_feature("x")], 5.0)
    texts = {"x": np.array(["7", "27,3", "3", None], dtype=object)}
    job = Job(model, parse_options("c"), tc.build(model, "c"), np.zeros((4, 1)), texts=texts)
    [one, _] = c.run(job)
    assert one.outputs[[0, 2], 0].tolist() == [2, 1]
    assert list(one.errors) == [1] and "'27,3'" in one.errors[1]


def test_a_file_without_model_parse_verifies(tmp_path):
    """Files that an older release generated are still deployed."""
    (tmp_path / "model.c").write_text(SOURCE.replace("model_parse", "other"), encoding="utf-8")
    assert tc.verify(MODEL, "c", code=tmp_path / "model.c").ok
