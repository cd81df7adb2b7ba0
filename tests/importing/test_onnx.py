import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.importing.checks import TARGETS, assert_verifies, table, target

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

from tests.importing.graphs import (  # noqa: E402 - needs onnx
    DOUBLE,
    FLOAT,
    INT64,
    chained_equalities,
    encoders,
    forest_of_votes,
    graph,
    ml_net_classifier,
    ml_node,
    new_ensemble,
    old_ensemble,
)

node = onnx.helper.make_node


def scaler(source="x", scale=(0.3, -7.0, 1.0)):
    return ml_node("Scaler", [source], ["rows"], offset=[0.1, -2.0, 0.0], scale=scale)


ZIP = ml_node("ZipMap", ["scores"], ["map"], classlabels_strings=["a", "b", "c"])
NARROW = node("Cast", ["x"], ["single"], to=FLOAT)
STEPS = [
    node("Mul", ["x", "a"], ["y"]),
    node("Sub", ["y", "b"], ["z"]),
    node("Div", ["z", "a"], ["rows"]),
]
ENDING = [
    node("Div", ["scores", "a"], ["mean"]),
    node("Exp", ["mean"], ["rate"]),
    node("Mul", ["rate", "a"], ["y"]),
]
COLUMNS = ["age", "unit price", "size"]
THREE = {"classes": ["a", "b", "c"], "targets": (0, 1, 2)}

CASES = {
    "regressor": lambda s: graph(old_ensemble(s, base_values=[0.7])),
    "average": lambda s: graph(old_ensemble(s, base_values=[0.7], aggregate_function="AVERAGE")),
    "lone_logistic": lambda s: graph(old_ensemble(s, post_transform="LOGISTIC")),
    "two_targets": lambda s: graph(old_ensemble(s, (0, 1), post_transform="LOGISTIC")),
    "target_a_tree": lambda s: graph(old_ensemble(s, None, base_values=[1.0, 2.0, 3.0])),
    "double_input": lambda s: graph(old_ensemble(s), element=DOUBLE),
    "double_thresholds": lambda s: graph(old_ensemble(s, double=True), element=DOUBLE),
    "scaler": lambda s: graph(old_ensemble(s), [scaler()]),
    "double_scaler": lambda s: graph(old_ensemble(s), [scaler()], element=DOUBLE),
    "cast_scaler": lambda s: graph(old_ensemble(s), [NARROW, scaler("single")], element=DOUBLE),
    "integers": lambda s: graph(old_ensemble(s), [NARROW, scaler("single")], element=INT64),
    "columns": lambda s: graph(
        old_ensemble(s), [node("Concat", COLUMNS, ["x"], axis=1), scaler()], inputs=COLUMNS
    ),
    "shares": lambda s: graph(old_ensemble(s, **THREE, signed=False), after=[ZIP]),
    "softmax": lambda s: graph(old_ensemble(s, None, [5, 3, 9], post_transform="SOFTMAX")),
    "one_versus_all": lambda s: graph(old_ensemble(s, **THREE, post_transform="LOGISTIC")),
    "binary_shares": lambda s: graph(old_ensemble(s, classes=[7, 3], signed=False)),
    "binary_margins": lambda s: graph(old_ensemble(s, classes=["a", "b"], base_values=[0.2])),
    "binary_logistic": lambda s: graph(
        old_ensemble(s, classes=[0, 1], base_values=[0.2], post_transform="LOGISTIC")
    ),
    "binary_logistic_of_shares": lambda s: graph(
        old_ensemble(s, classes=[0, 1], signed=False, post_transform="LOGISTIC")
    ),
    "binary_second_class": lambda s: graph(old_ensemble(s, (1,), [4, 2], post_transform="SOFTMAX")),
    "binary_mirrored": lambda s: graph(
        old_ensemble(s, (0, 1), ["a", "b"], mirrored=True, post_transform="LOGISTIC")
    ),
    "arithmetic": lambda s: graph(old_ensemble(s), STEPS, a=[0.3, -7, 2], b=0.1),
    "mean_and_exp": lambda s: graph(old_ensemble(s, base_values=[0.7]), after=ENDING, a=4),
    "chained_equalities": lambda _: graph(chained_equalities()),
    "new": lambda s: graph(new_ensemble(s)),
    "new_scaled": lambda s: graph(new_ensemble(s), [scaler()]),
    "new_lone_logistic": lambda s: graph(new_ensemble(s, post_transform=1)),
    "new_logistic": lambda s: graph(new_ensemble(s, 3, post_transform=1)),
    "new_softmax": lambda s: graph(new_ensemble(s, 3, post_transform=2, aggregate_function=0)),
    "new_double": lambda s: graph(new_ensemble(s, 2, np.float64), element=DOUBLE),
}


@pytest.mark.matrix
@pytest.mark.parametrize("language", TARGETS)
@pytest.mark.parametrize("case", CASES)
def test_graphs_match_onnxruntime(case, language, tmp_path):
    onnx.save(CASES[case](list(CASES).index(case)), path := tmp_path / "model.onnx")
    rows = np.random.default_rng(0).integers(-12, 45, (300, 3))
    assert_verifies(tc.load(path), path, language, np.vstack([rows, rows / 4]))


@pytest.mark.slow
def test_tuned_c_matches():
    proto = CASES["new_scaled"](0)
    assert_verifies(tc.convert(proto), proto, "c", optimize="speed")


def test_a_model_in_memory_and_named_inputs():
    proto = CASES["columns"](0)
    model = tc.convert(proto)
    assert model.feature_names == COLUMNS
    assert model.tests_float32
    assert not tc.convert(CASES["double_scaler"](0)).tests_float32
    assert_verifies(model, proto, "python")
    assert not tc.verify(model, "python", against=CASES["columns"](1)).ok


def run(proto, feed):
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(proto.SerializeToString(), settings).run(None, feed)


@pytest.mark.matrix
@pytest.mark.parametrize("seed", range(13))
def test_imputers_encoders_and_selections(seed):
    rng, proto = np.random.default_rng(seed), encoders(seed)
    x = rng.choice([np.nan, -1, 0, 0.1, 1, 2.5, 40], (300, 3)).astype("f4")
    x[:, 1] = rng.choice([-2.9, -0.5, 0.1, 7, 7.9], 300)  # onnxruntime raises on any other code
    city = rng.choice(np.array(["Lima", "Oslo", "?", "", "Rome"], dtype=object), (300, 1))
    zone = rng.choice([3, -1, 7, 0], (300, 1))
    frame = pd.DataFrame(x).add_prefix("x_").assign(city=city[:, 0], zone=zone[:, 0])
    (wanted,) = run(proto, {"x": x, "city": city, "zone": zone})
    model = tc.convert(proto, data=frame)
    np.testing.assert_allclose(model.predict(frame), wanted[:, 0], atol=1e-5)
    assert_verifies(model, proto, "python")


@pytest.mark.parametrize("has_probability", [True, False])
def test_an_ml_net_classifier_keeps_its_label_and_drops_what_passes_through(has_probability):
    proto = ml_net_classifier(3, has_probability)
    rng = np.random.default_rng(0)
    age = rng.integers(-4, 9, (200, 1)).astype("f4")
    plan = rng.choice(np.array(["a", "b", "c"], dtype=object), (200, 1))
    _, labels, _, *probability = run(proto, {"Label": age > 0, "age": age, "plan": plan})
    model, rows = tc.convert(proto), {"age": age[:, 0], "plan": plan[:, 0]}
    assert model.column_names == ["age", "plan"] and 0 < labels.mean() < 1
    assert model.predict(rows).tolist() == labels[:, 0].tolist()
    wanted = probability[0] if has_probability else labels
    np.testing.assert_allclose(model.predict_proba(rows)[:, 1:], wanted, atol=1e-6)
    assert_verifies(model, proto, "python")


@pytest.mark.parametrize("count", [2, 6, 10, 14, 20, 50, 100])
def test_evenly_split_votes_get_the_label_of_onnxruntime(count):
    proto = graph(forest_of_votes(count))
    rows = np.repeat(np.arange(count + 1, dtype="f4"), 3).reshape(-1, 3) - 0.5
    labels, probabilities = run(proto, {"x": rows})
    model = tc.convert(proto)
    assert model.predict(rows).tolist() == labels.tolist()
    assert model.predict_proba(rows)[count // 2].tolist() == [0.5, 0.5]
    np.testing.assert_allclose(model.predict_proba(rows), probabilities, atol=1e-5)


def test_a_tie_of_thirds_gets_the_label_of_onnxruntime():
    votes = forest_of_votes(10)
    (weights,) = (each for each in votes.attribute if each.name == "class_weights")
    weights.floats[1], weights.floats[3] = 1 / 30, 2 / 30
    rows = np.repeat(np.arange(11, dtype="f4"), 3).reshape(-1, 3) - 0.5
    labels, _ = run(graph(votes), {"x": rows})
    assert tc.convert(graph(votes)).predict(rows).tolist() == labels.tolist() == [0] * 7 + [1] * 4


@pytest.mark.parametrize("kind", ["value", "binary", "words"])
def test_what_catboost_exports(kind, tmp_path):
    cb = pytest.importorskip("catboost")
    wrapper = cb.CatBoostRegressor if kind == "value" else cb.CatBoostClassifier
    fitted = wrapper(iterations=4, depth=3, verbose=0, thread_count=1, allow_writing_files=False)
    fitted.fit(table(), target(kind)).save_model(path := tmp_path / "model.onnx", format="onnx")
    assert_verifies(tc.load(path), path, "python", table().to_numpy())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: graph(old_ensemble(0), [node("Abs", ["x"], ["rows"])]), "operator 'Abs'"),
        (lambda: graph(old_ensemble(0), after=[node("Log", ["scores"], ["y"])]), "operator 'Log'"),
        (lambda: graph(old_ensemble(0, **THREE), after=ENDING, a=4), "operator 'Div'"),
        (
            lambda: graph(old_ensemble(0), after=[node("Cast", ["scores"], ["y"], to=INT64)]),
            "operator 'Cast'",
        ),
        (lambda: graph(old_ensemble(0), [node("Cast", ["x"], ["rows"], to=INT64)]), "a Cast"),
        (lambda: graph(old_ensemble(0), [scaler(scale=[1.0, 0.0, 1.0])]), "scale of zero"),
        (lambda: graph(old_ensemble(0, aggregate_function="MAX")), "aggregate 'MAX'"),
        (lambda: graph(old_ensemble(0, post_transform="PROBIT")), "transform 'PROBIT'"),
        (lambda: graph(old_ensemble(0, (0, 1), [0, 1])), "scores its two classes apart"),
        (lambda: graph(old_ensemble(0, (0, 1), [0, 1, 2])), "leaves some classes unscored"),
        (lambda: graph(node("Relu", ["rows"], ["scores"])), "0 tree ensembles"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(make, message):
    with pytest.raises(tc.UnsupportedError, match=message):
        tc.convert(make())


def test_a_newer_version_is_refused():
    proto = CASES["new"](0)
    proto.opset_import[0].version = 6
    with pytest.raises(tc.ModelError, match=r"version 6 of ai.onnx.ml.*upgrade"):
        tc.convert(proto)
