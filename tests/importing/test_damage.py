"""Seeded damage to a file of each format: it loads as a sound model, or gets a short refusal."""

import json
import random
import re
from functools import cache

import numpy as np
import pytest

from tests.importing.checks import SAMPLES, damage_an_entry, load_or_refusal
from tests.support.models import shape
from treecompile.model.json_writer import to_json

JSON = [
    "treecompile",
    "xgboost-1.4-stopped.json",
    "xgboost-3.4-dart.json",
    "xgboost-3.4-vector.json",
    "catboost-1.2-symmetric.json",
    "catboost-1.2-nested.json",
]
LIGHTGBM, UBJSON = "lightgbm-4.7-binary.txt", "xgboost-3.2-stopped.ubj"
ONNX = ["onnx-old", "onnx-new", "onnx-encoders"]
EVERY = [*JSON, LIGHTGBM, UBJSON, "xgboost-1.2-pruned.bin", *ONNX]

STRANGE = [
    None, True, -1, 0, 1, 2, 2**31, 2**63, -(2**63), 10**400, 0.5, 1e308, float("nan"),
    float("inf"), "", "x", "-1", "9" * 30, "\0", "\ud800", "x" * 5000, [], {}, [[]], [None], ["x"],
    [[1, 2], [3]], {"a": 1},
]  # fmt: skip
STRANGE_WORDS = ["", "x", "-1", "0", "1", "7", "0.5", "nan", "inf", "9" * 30, "2147483648", "1 1"]
TRIALS = 50


@cache
def sample(name):
    if name == "treecompile":
        return to_json(shape("hinge")).encode()
    if name in ONNX:
        pytest.importorskip("onnx")
        from tests.importing.graphs import encoders, graph, ml_node, new_ensemble, old_ensemble

        if name == ONNX[2]:
            return encoders(0).SerializeToString()
        scaler = ml_node("Scaler", ["x"], ["rows"], offset=[0.5], scale=[2.0])
        ensemble = old_ensemble(0, (0, 1, 2), [3, 4, 5]) if name == ONNX[0] else new_ensemble(0)
        return graph(ensemble, [scaler]).SerializeToString()
    return (SAMPLES / name).read_bytes()


@pytest.fixture
def attempt(tmp_path):
    def load(content):
        (path := tmp_path / "model").write_bytes(content)
        return load_or_refusal(path)

    return load


@pytest.mark.parametrize("name", EVERY)
def test_a_file_cut_short_is_refused(name, attempt):
    content = sample(name).rstrip(b"\n")
    whole = to_json(attempt(content))
    lengths = [*random.Random(0).sample(range(len(content)), 25), *range(len(content))[-60::4]]
    for length in lengths:
        result = attempt(content[:length])
        # ONNX's last field, the version of the standard operators, changes nothing.
        assert isinstance(result, str) or (name in ONNX and to_json(result) == whole), length


@pytest.mark.matrix
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", EVERY)
def test_changed_bytes(name, attempt):
    rng, refused = random.Random(1), 0
    for _ in range(TRIALS):
        content = bytearray(sample(name))
        place = rng.randrange(len(content))
        content[place : place + rng.choice([0, 1, 1, 1, 9])] = rng.randbytes(rng.choice([0, 1, 1]))
        refused += isinstance(attempt(bytes(content)), str)
    assert refused > TRIALS / (50 if name.endswith(".bin") else 10)  # most of it is unused space


@pytest.mark.matrix
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", JSON)
def test_mistyped_or_absent_entries(name, attempt):
    rng, refused = random.Random(2), 0
    for _ in range(2 * TRIALS):
        document = json.loads(sample(name))
        damage_an_entry(rng, document, STRANGE)
        refused += isinstance(attempt(json.dumps(document).encode()), str)
    assert refused > TRIALS / 2


@pytest.mark.filterwarnings("error")
def test_mistyped_words_in_lightgbm_text(attempt):
    rng, text, refused = random.Random(3), sample(LIGHTGBM).decode(), 0
    words = list(re.finditer(r"(?<=[= :])[^\s=:]+", text.partition("end of trees")[0]))
    for word in rng.choices(words, k=2 * TRIALS):
        changed = text[: word.start()] + rng.choice(STRANGE_WORDS) + text[word.end() :]
        refused += isinstance(attempt(changed.encode()), str)
    assert refused > TRIALS / 2


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ONNX)
def test_changed_onnx_attributes(name, attempt):
    content, rng, refused = sample(name), random.Random(4), 0
    onnx = pytest.importorskip("onnx")
    for _ in range(TRIALS):
        proto = onnx.load_from_string(content)
        attributes = rng.choice([node for node in proto.graph.node if node.attribute]).attribute
        chosen = rng.choice(attributes)
        if chosen.ints and rng.random() < 0.7:
            chosen.ints[rng.randrange(len(chosen.ints))] = rng.choice([-1, 0, 99, 2**32, 2**62])
        elif rng.random() < 0.3:
            attributes.remove(chosen)
        else:
            value = rng.choice([-1, 2**40, 0.5, "x", [1], [np.nan], ["x"]])
            chosen.CopyFrom(onnx.helper.make_attribute(chosen.name, value))
        refused += isinstance(attempt(proto.SerializeToString()), str)
    assert refused > TRIALS / 3


@pytest.mark.parametrize(
    ("name", "pattern", "replacement"),
    [
        ("xgboost-3.4-dart.json", rb'("left_children":\[)1', rb"\g<1>0"),
        ("xgboost-3.4-dart.json", rb'("right_children":\[)2', rb"\g<1>1"),
        (LIGHTGBM, rb"(left_child=)-?\d+", rb"\g<1>0"),
        (UBJSON, rb"(left_children\[\$l#L.{8}\0\0\0)\x01", b"\\1\x00"),
        ("onnx-old", rb"(nodes_truenodeids@)\x01", b"\\1\x00"),
        ("onnx-new", rb"(nodes_truenodeids@)\x01", b"\\1\x00"),
    ],
)
def test_a_cycle_or_a_shared_child_is_refused(name, pattern, replacement, attempt):
    assert "not a tree" in attempt(
        re.sub(pattern, replacement, sample(name), count=1, flags=re.DOTALL)
    )


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("treecompile", b'"version": 2', b'"version": 3'),
        ("xgboost-3.4-dart.json", b'"version":[3', b'"version":[4'),
        (LIGHTGBM, b"version=v4", b"version=v5"),
        ("catboost-1.2-nested.json", b"FloatFeature", b"NovelFeature"),
        ("catboost-1.2-nested.json", b"Logloss", b"Novel"),
        ("onnx-new", b"ai.onnx.ml\x10\x05", b"ai.onnx.ml\x10\x06"),
    ],
)
def test_a_newer_file_is_refused_with_the_remedy(name, old, new, attempt):
    assert "upgrade treecompile" in attempt(sample(name).replace(old, new))


@pytest.mark.parametrize(
    "content",
    [
        lambda: b"[" * 200_000,
        lambda: b'{"learner":' * 100_000,
        lambda: b"{i\x01a" * 100_000,
        lambda: b"{i\x01a" + b"[" * 100_000,
        lambda: sample(LIGHTGBM).replace(b"categorical:[", b"categorical:" + b"[" * 200_000),
    ],
)
def test_deep_nesting_is_refused(content, attempt):
    assert "nested too deeply" in attempt(content())
