"""Files past a limit, and one well within them, in a process with capped time and memory."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.importing.checks import SAMPLES
from tests.support.golden import ROOT
from tests.support.models import shape
from treecompile.model.json_writer import to_json
from treecompile.support import limits

pytest.importorskip("resource", reason="not installable: this system has no resource limits")

PROGRAM = """
import resource, sys
seconds, megabytes, *paths = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_CPU, (int(seconds),) * 2)
resource.setrlimit(resource.RLIMIT_DATA, (int(megabytes) << 20,) * 2)
import treecompile
for path in paths:
    try:
        print(treecompile.load(path).forest.n_nodes)
    except treecompile.TreecompileError as error:
        print(error)
"""


def load_capped(paths, seconds, megabytes):
    command = [sys.executable, "-c", PROGRAM, str(seconds), str(megabytes), *paths]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def edited(name, old, new):
    content = (SAMPLES / name).read_bytes()
    assert old in content
    return content.replace(old, new, 1)


def ours(**changes):
    return json.dumps(json.loads(to_json(shape("one_leaf"))) | changes).encode()


def complete_tree(depth):
    """A tree of model.json in which every leaf has this depth."""
    feature = [-1]
    for _ in range(depth):
        feature = [0, *feature, *feature]
    return tree_of(feature)


def tree_of(feature):
    splits = len(feature) // 2
    tests = {"test": [0.5] * splits, "missing_left": [0] * splits}
    return {"offset": 0, "feature": feature, **tests, "leaves": [1.5] * (splits + 1)}


def past_the_limits():
    xgboost, lightgbm = "xgboost-3.2-dart.json", "lightgbm-4.7-binary.txt"
    many = b"0," * limits.MAX_NODES
    number = {"columns": [{"name": "x", "type": "number"}], "features": [{"column": 0}]}
    yield "nodes", ours().replace(b'"feature": [', b'"feature": [' + many)
    yield "nodes", edited(xgboost, b'"left_children":[', b'"left_children":[' + many)
    yield "nodes", edited(lightgbm, b"num_leaves=4", b"num_leaves=4000000000")
    catboost = json.loads((SAMPLES / "catboost-1.2-symmetric.json").read_bytes())
    catboost["oblivious_trees"][0]["splits"] *= 15
    yield "nodes", json.dumps(catboost).encode()
    yield "levels", ours(**number, trees=[tree_of([0, -1] * (limits.MAX_DEPTH + 1) + [-1])])
    yield "classes", ours(base=[0] * (limits.MAX_SCORES + 1))
    yield "classes", edited(xgboost, b'"num_class":"0"', b'"num_class":"4000000000"')
    yield "classes", edited(lightgbm, b"per_iteration=1", b"per_iteration=4000000000")
    yield "features", edited(lightgbm, b"max_feature_idx=2", b"max_feature_idx=4000000000")
    vector = b'"size_leaf_vector":"2"', b'"size_leaf_vector":"4000000000"'
    yield "outputs", edited("xgboost-3.2-vector.json", *vector)
    names = json.dumps(list(range(limits.MAX_CATEGORIES + 1))).encode()
    yield (
        "categories",
        ours(**number | {"features": [{"column": 0, "categories": "NAMES"}]}).replace(
            b'"NAMES"', names
        ),
    )
    yield "categories", edited(lightgbm, b'["Lima", "Oslo", "Pune", "Rome", "Suva"]', names)


@pytest.mark.slow
def test_a_model_past_a_limit_is_refused_quickly(tmp_path):
    paths, limited = [tmp_path / "sparse"], ["bytes"]
    with paths[0].open("wb") as sparse:
        sparse.truncate(limits.MAX_FILE_BYTES + 1)
    for what, content in past_the_limits():
        paths.append(tmp_path / str(len(paths)))
        paths[-1].write_bytes(content)
        limited.append(what)
    messages = load_capped(paths, seconds=20, megabytes=600)
    for what, message in zip(limited, messages, strict=True):
        assert what in message.partition(": ")[2] and "limit" in message.partition(": ")[2]
    for path in paths:
        path.unlink()


def test_a_long_array_in_ubjson_is_checked_against_the_file(tmp_path):
    for number, opening in enumerate([b"[$d#L", b"[#L", b"SL"]):
        (tmp_path / str(number)).write_bytes(b"{i\x01a" + opening + (2**60).to_bytes(8))
    messages = load_capped(list(tmp_path.iterdir()), seconds=20, megabytes=600)
    assert ["cut short" in message for message in messages] == [True] * 3


@pytest.mark.slow
def test_five_million_nodes_load(tmp_path):
    depth, count = 13, 306
    nodes = count * (2 ** (depth + 1) - 1)
    trees = b",".join([json.dumps(complete_tree(depth)).encode()] * count)
    content = ours(
        columns=[{"name": "x", "type": "number"}], features=[{"column": 0}], trees=["TREES"]
    )
    (tmp_path / "ours").write_bytes(content.replace(b'"TREES"', trees))

    splits = 2**depth - 1
    children = np.arange(1, 2 * splits + 1)
    children = np.where(children < splits, children, ~(children - splits))
    lines = {
        "num_leaves": [splits + 1],
        "split_feature": [0] * splits,
        "threshold": [0.5] * splits,
        "decision_type": [2] * splits,
        "left_child": children[::2],
        "right_child": children[1::2],
        "leaf_value": [1.5] * (splits + 1),
    }
    tree = "\nTree=0\n" + "\n".join(f"{k}={' '.join(map(str, v))}" for k, v in lines.items())
    head = (SAMPLES / "lightgbm-4.7-binary.txt").read_text().partition("tree_sizes")[0]
    (tmp_path / "lightgbm").write_text(f"{head}{tree * count}\nend of trees\n")

    assert nodes > 5_000_000
    assert load_capped(list(tmp_path.iterdir()), seconds=60, megabytes=2500) == [str(nodes)] * 2


def test_the_docs_state_every_limit():
    page = (ROOT / "docs" / "model-format.md").read_text().partition("## Limits")[2]
    stated = [int(number.replace(",", "")) for number in re.findall(r"\| ([\d,]+) \|", page)]
    assert stated == [value for name, value in vars(limits).items() if name.startswith("MAX_")]
