"""Reading each model format, at 100,000 nodes and at a million."""

import json
import re
import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import treecompile as tc

from ..datasets import table
from ..harness import Table, duration

SIZES = (100_000, 1_000_000)
TREES = 10

# Run in a new process each time, for the peak memory. The first, small file warms up the imports.
MEASURE = """
import re, sys, time, {module}
read = lambda path: {read}
read(sys.argv[1])
start = time.process_time()
read(sys.argv[2])
seconds = time.process_time() - start
print(seconds, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
OURS = ("treecompile", "treecompile.load(path)")


def xgboost_files(rows, target, suffix):
    import xgboost

    booster = xgboost.train({"max_depth": 12}, xgboost.DMatrix(rows, target), TREES)

    def write(path, copies):
        document = json.loads(booster.save_raw("json"))
        model = document["learner"]["gradient_booster"]["model"]
        bodies = [json.dumps(tree, separators=(",", ":")) for tree in model["trees"]] * copies
        model |= {"trees": "TREES", "tree_info": [0] * len(bodies)}
        model["iteration_indptr"] = list(range(len(bodies) + 1))
        model["gbtree_model_param"]["num_trees"] = str(len(bodies))
        trees = ",".join(re.sub(r'"id":\d+', f'"id":{i}', b, count=1) for i, b in enumerate(bodies))
        path.write_text(json.dumps(document).replace('"TREES"', f"[{trees}]"))
        if suffix == "ubj":
            path.write_bytes(xgboost.Booster(model_file=bytearray(path.read_bytes())).save_raw())

    return write, booster.inplace_predict(rows)


def lightgbm_files(rows, target):
    import lightgbm

    settings = {"num_leaves": 1000, "min_data_in_leaf": 2, "verbose": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(rows, target), TREES)

    def write(path, copies):
        parts = re.split(r"(?=Tree=0\n|end of trees)", booster.model_to_string())
        head, trees, tail = parts
        head = re.sub(r"(?<=tree_sizes=).*", lambda sizes: " ".join([sizes[0]] * copies), head)
        path.write_text(head + trees * copies + tail)

    return write, booster.predict(rows)


def catboost_files(rows, target):
    import catboost

    settings = {"depth": 10, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    fitted = catboost.CatBoostRegressor(iterations=TREES, **settings).fit(rows, target)

    def write(path, copies):
        fitted.save_model(str(path), format="json")
        document = json.loads(path.read_bytes())
        document["oblivious_trees"] *= copies
        path.write_text(json.dumps(document))

    return write, fitted.predict(rows)


def onnx_files(rows, target):
    """The XGBoost model's trees, as a TreeEnsembleRegressor."""
    import onnx
    import xgboost

    booster = xgboost.train(
        {"max_depth": 12, "base_score": 0}, xgboost.DMatrix(rows, target), TREES
    )
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]

    def column(key):
        return np.concatenate([tree[key] for tree in trees])

    def write(path, copies):
        sizes = [len(tree["left_children"]) for tree in trees]
        ids, is_leaf = np.concatenate([np.arange(n) for n in sizes]), column("left_children") < 0
        tree_ids = np.repeat(np.arange(TREES * copies), sizes * copies)
        columns = {
            "nodes_nodeids": ids,
            "nodes_featureids": column("split_indices"),
            "nodes_values": column("split_conditions"),
            "nodes_modes": np.where(is_leaf, b"LEAF", b"BRANCH_LT"),
            "nodes_truenodeids": column("left_children").clip(min=0),
            "nodes_falsenodeids": column("right_children").clip(min=0),
            "nodes_missing_value_tracks_true": column("default_left"),
            "target_nodeids": ids[is_leaf],
            "target_ids": 0 * ids[is_leaf],
            "target_weights": column("split_conditions")[is_leaf],
        }
        node = onnx.helper.make_node(
            "TreeEnsembleRegressor", ["x"], ["y"], domain="ai.onnx.ml", n_targets=1,
            **{key: values.tolist() for key, values in columns.items()},
        )  # fmt: skip
        for each in node.attribute:
            for values in each.ints, each.floats, each.strings:
                values.extend(list(values) * (copies - 1))
        for key, values in ("nodes", tree_ids), ("target", tree_ids[np.tile(is_leaf, copies)]):
            node.attribute.add(name=f"{key}_treeids", type="INTS", ints=values.tolist())
        ends = (
            [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, width])]
            for name, width in (("x", rows.shape[1]), ("y", 1))
        )
        opsets = [onnx.helper.make_opsetid("ai.onnx.ml", 3), onnx.helper.make_opsetid("", 17)]
        graph = onnx.helper.make_graph([node], "trees", *ends)
        path.write_bytes(
            onnx.helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        )

    return write, booster.inplace_predict(rows)


def our_files(rows, target):
    write_lightgbm, predicted = lightgbm_files(rows, target)

    def write(path, copies):
        write_lightgbm(path, 1)
        tc.load(path).save(path)
        head, trees = path.read_text().split('"trees": [')
        trees = trees.rpartition("]")[0]
        path.write_text(f'{head}"trees": [{",".join([trees] * copies)}]}}')

    return write, predicted


XGBOOST = ("xgboost", "xgboost.Booster(model_file=bytearray(open(path, 'rb').read()))")
FORMATS = {
    "XGBoost JSON": (partial(xgboost_files, suffix="json"), ["xgboost"], XGBOOST),
    "XGBoost UBJSON": (partial(xgboost_files, suffix="ubj"), ["xgboost"], XGBOOST),
    "LightGBM text": (lightgbm_files, [], ("lightgbm", "lightgbm.Booster(model_file=path)")),
    "CatBoost JSON": (
        catboost_files,
        [],
        ("catboost", "catboost.CatBoost().load_model(path, 'json')"),
    ),
    "ONNX": (
        onnx_files,
        ["onnx", "xgboost"],
        ("onnxruntime", "onnxruntime.InferenceSession(path)"),
    ),
    "model.json": (our_files, ["lightgbm"], None),
}


def measure(reader, small, large):
    """CPU seconds to read the large file, and the peak megabytes of the process."""
    program = MEASURE.format(module=reader[0], read=reader[1])
    done = subprocess.run([sys.executable, "-c", program, small, large], capture_output=True)
    done.check_returncode()
    seconds, kilobytes = done.stdout.split()[-2:]
    return float(seconds), int(kilobytes) / 1024


def measure_format(name, folder, rows, target):
    make, _, peer = FORMATS[name]
    write, predicted = make(rows, target)
    write(small := folder / "small", 1)
    model = tc.load(small)
    np.testing.assert_allclose(model.predict(rows), predicted, rtol=1e-4, atol=1e-3)
    cells = []
    for size in SIZES:
        copies = max(round(size / model.forest.n_nodes), 1)
        write(large := folder / "large", copies)
        seconds, megabytes = measure(OURS, small, large)
        cells.append(f"{duration(seconds)}, {megabytes:,.0f} MB")
    theirs = duration(measure(peer, small, large)[0]) if peer else ""
    return [name, *cells, f"{large.stat().st_size / 1e6:,.0f} MB", theirs]


def run():
    features, target = table("flights")
    rows, target = features[:20_000].to_numpy(), target[:20_000].to_numpy()
    lines, absent = [], set()
    for name, (_, needs, peer) in FORMATS.items():
        if lacking := {each for each in needs + list(peer or ())[:1] if not find_spec(each)}:
            absent |= lacking
            continue
        with TemporaryDirectory() as folder:
            lines.append(measure_format(name, Path(folder), rows, target))
    header = ["Format", *(f"{size:,} nodes" for size in SIZES), "File at 1M", "Its library at 1M"]
    yield Table("importing", header, lines, f"Absent: {', '.join(sorted(absent))}." * bool(absent))
