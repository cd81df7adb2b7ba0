"""`Model.predict` and `evaluate` switch to compiled code when that pays, with the same bits."""

import pickle
import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest

import treecompile as tc
from tests.c.programs import probes
from tests.c.strains import strain
from tests.c.test_compiled import frame_of
from tests.support.models import PLAIN, random_model, shape, with_formulas
from treecompile.runtime import compiled, scorer

ROWS = np.random.default_rng(0).normal(size=(100, 4))


@pytest.fixture
def model(tmp_path, monkeypatch):
    """Its cache is empty. Loading it takes as long as 3 calls, and compiling as long as 6."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for name, calls in ("_CALL", 1), ("_LOADING", 3), ("_COMPILING", 6):
        monkeypatch.setattr(scorer, name, (calls * 10**9, 0))
    return random_model(1, trees=3, n_features=4, names=PLAIN, numeric=True)


def calls_of_numpy(model, monkeypatch, rows=ROWS):
    reference, calls = tc.Model.scores, []
    expected = model.scores(rows.astype(float)).tobytes()
    with monkeypatch.context() as patch:
        patch.setattr(tc.Model, "scores", lambda *given: calls.append(1) or reference(*given))
        for _ in range(8):
            assert model.predict_score(rows).tobytes() == expected
    return len(calls)


@pytest.mark.slow
def test_calls_add_up_and_a_cached_model_pays_sooner(model, monkeypatch):
    assert calls_of_numpy(model, monkeypatch) == 5
    other = replace(model, base=tuple(each + 1 for each in model.base))
    assert calls_of_numpy(other, monkeypatch) == 5
    monkeypatch.delattr(compiled, "build")
    assert calls_of_numpy(pickle.loads(pickle.dumps(model)), monkeypatch, ROWS.astype("f4")) == 2
    dropped = weakref.ref(other)
    del other
    assert dropped() is None


@pytest.mark.parametrize(
    ("name", "value"), [("CC", "none"), ("CC", "false"), ("XDG_CACHE_HOME", __file__)]
)
def test_numpy_goes_on_without_a_compiler_or_a_cache(model, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert calls_of_numpy(model, monkeypatch) == 8
    monkeypatch.delattr(compiled, "compile_scores")  # it is not tried again
    model.predict(ROWS)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", [with_formulas(), strain("few_sets"), shape("tied_votes")], ids=repr
)
def test_every_answer_keeps_its_bits(model, monkeypatch):
    frame, scores = frame_of(model), model.scores(probes(model))
    labels = model.predict(frame)
    scorer.fast_scores(model, probes(model), rows_to_come=1e12)
    monkeypatch.delattr(tc.Model, "scores")
    for count in 0, 1, len(frame):
        assert model.predict_score(frame[:count]).tobytes() == scores[:count].tobytes()
        assert model.predict(frame[:count]).tolist() == labels[:count].tolist()
    if model.classes:
        assert model.predict_proba(frame).tobytes() == model.outputs(scores).tobytes()
        assert tc.evaluate(model, frame, labels).accuracy == 1


@pytest.mark.slow
def test_verify_never_takes_compiled_code_as_its_reference(model, monkeypatch):
    monkeypatch.delattr(scorer.Switch, "compiled")
    assert tc.verify(model, "c", data=ROWS).ok


@pytest.mark.slow
def test_a_thread_that_outlives_the_main_one_can_predict(model, tmp_path):
    script = """if True:
        import threading, numpy, treecompile
        fast, rows = treecompile.compile(treecompile.load("model.json")), numpy.zeros((20_000, 4))
        def later():
            threading.main_thread().join()
            print(fast.predict(rows, threads=2).tolist() == before)
        before = fast.predict(rows).tolist()
        threading.Thread(target=later).start()
    """
    model.save(tmp_path / "model.json")
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"True\n"
