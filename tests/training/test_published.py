"""Results that others have published, or that other trainers give, on public tables."""

import json
import re

import numpy as np
import pytest

import treecompile as tc
from tests.support import public

PETALS = ["petal_length", "petal_width"]


@pytest.fixture(scope="module")
def tables(corpus):
    return corpus / "tables"


def root(model):
    return model.feature_names[model.forest.feature[0]], model.forest.threshold[0]


def right(model, table):
    return np.trace(tc.evaluate(model, table).confusion)


def test_heart_confusion(tables):
    model = tc.train(
        tables / "heart_train.csv",
        label="hd",
        categorical=["cp", "restecg", "slope", "thal"],
        categorical_splits="one-hot",
        max_depth=3,
        min_samples_leaf=6,
    )
    assert tc.evaluate(model, tables / "heart_test.csv").confusion == [[34, 8], [5, 28]]


@pytest.mark.parametrize(("features", "expected"), [(None, 37), (PETALS, 36)])
def test_iris_unpruned(features, expected):
    split = pytest.importorskip("sklearn.model_selection").train_test_split
    training, test = split(public.iris(), test_size=0.25, random_state=0)
    model = tc.train(training, label="species", features=features, ccp_alpha=0)
    assert right(model, test) == expected


def test_iris_petals_by_entropy():
    iris = public.iris()
    model = tc.train(iris, label="species", features=PETALS, criterion="entropy", max_depth=4)
    assert (model.forest.n_leaves, right(model, iris)) == (7, 148)
    assert root(model) == ("petal_length", 2.45)


def test_wdbc_depth_4():
    model = tc.train(public.wdbc(), label="diagnosis", max_depth=4)
    assert root(model) == ("worst_radius", 16.795)
    assert (model.forest.n_leaves, right(model, public.wdbc())) == (12, 559)


def test_boston_from_lstat():
    model = tc.train(public.boston(), label="MEDV", features="LSTAT", max_depth=3)
    assert root(model) == ("LSTAT", 9.725)
    assert tc.evaluate(model, public.boston()).rmse ** 2 == pytest.approx(25.378, abs=5e-4)


def test_interview_by_id3(tables):
    model = tc.train(tables / "interview.csv", label="call_for_interview", algorithm="id3")
    stats = model.forest.stats
    assert root(model)[0] == "cgpa_at_least_5"
    assert (round(stats.impurity[0], 3), round(stats.gain[0] / stats.rows[0], 3)) == (0.971, 0.476)
    assert model.forest.depths.max() == 2


def test_weather_by_id3(tables):
    model = tc.train(tables / "weather_nominal.csv", label="play", algorithm="id3")
    assert (root(model)[0], model.forest.n_leaves) == ("outlook", 5)


def printed_leaves(text):
    """Each leaf of a tree as J48 prints it: its tests, class and weight."""
    path, leaves = [], {}
    line = r"^((?:\|   )*)(\S+) (<=|>|=) ([^:\n]+)(?:: (\S+) \(([\d.]+))?"
    for indent, column, operator, value, label, weight in re.findall(line, text, re.MULTILINE):
        path[len(indent) // 4 :] = [(column, operator, value if operator == "=" else float(value))]
        if label:
            leaves[tuple(path)] = (label, pytest.approx(float(weight), abs=0.006))
    return leaves


def our_leaves(model):
    forest, leaves, pending = model.forest, {}, [(0, (), ())]
    while pending:
        node, path, taken = pending.pop()
        feature = model.features[forest.feature[node]]
        if forest.is_leaf[node]:
            label = model.classes[forest.leaf_values[forest.leaves_before[node]].argmax()]
            leaves[path] = (label, forest.stats.rows[node])
        elif not feature.categories:
            for child, operator in (node + 1, "<="), (forest.right[node], ">"):
                pending.append(
                    (child, (*path, (feature.name, operator, forest.threshold[node])), ())
                )
        else:
            (code,) = forest.category_sets[forest.category_set[node]]
            taken = (*taken, feature.categories[code])
            pending.append((node + 1, (*path, (feature.name, "=", taken[-1])), ()))
            rest = [each for each in feature.categories if each not in taken]
            if len(rest) == 1:
                path, taken = (*path, (feature.name, "=", rest[0])), ()
            pending.append((forest.right[node], path, taken))
    return leaves


@pytest.mark.parametrize("name", ["weather_nominal", "weather_numeric", "iris", "labor", "vote"])
def test_c45_grows_the_tree_of_j48(tables, name):
    frame = tc.read_table(tables / f"{name}.csv")
    model = tc.train(frame, label=frame.columns[-1], algorithm="c45")
    expected = printed_leaves((tables / "j48" / f"{name}.txt").read_text())
    assert len(expected) > 2
    assert our_leaves(model) == expected


def test_c45_on_wdbc():
    model = tc.train(public.wdbc(), label="diagnosis", algorithm="c45")
    assert root(model) == ("worst_area", 880.8)
    assert (model.forest.n_leaves, right(model, public.wdbc())) == (13, 564)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "peer", "margin"), [("c45", "j48", 0.01), ("cart", "sklearn_pruned", 0.005)]
)
def test_mean_accuracy_in_ten_folds(tables, algorithm, peer, margin):
    ours, theirs = [], []
    for name, facts in json.loads((tables / "reference.json").read_text())["sets"].items():
        if facts["task"] == "classification" and not name.startswith(("weather", "interview")):
            frame, hits = tc.read_table(tables / name), 0
            for fold in range(10):
                is_held = np.arange(len(frame)) % 10 == fold
                model = tc.train(
                    frame[~is_held],
                    label=facts["target"],
                    algorithm=algorithm,
                    categorical=facts["categorical"],
                )
                hits += right(model, frame[is_held])
            ours.append(hits / len(frame))
            theirs.append(facts[peer]["cv_accuracy"])
    assert len(ours) == 11
    assert np.mean(ours) >= np.mean(theirs) - margin
