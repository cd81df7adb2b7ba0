"""Saved files, where no ML library is needed: samples from many releases, and the commands."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.importing.checks import SAMPLES

ANSWERS = json.loads((SAMPLES / "answers.json").read_bytes())
ROWS = SAMPLES / "rows.csv"
LIGHTGBM = SAMPLES / "lightgbm-4.7-binary.txt"


@pytest.mark.parametrize("name", ANSWERS)
def test_samples_predict_what_the_release_that_wrote_them_did(name):
    rows, model = pd.read_csv(ROWS), tc.load(SAMPLES / name)
    rows = rows.iloc[:, : len(model.columns)]  # the oldest files have no names
    model = tc.load(SAMPLES / name, data=ROWS if rows.shape[1] == 3 else rows)
    predicted = model.predict_proba(rows) if model.classes else model.predict(rows)
    np.testing.assert_allclose(predicted, ANSWERS[name], rtol=1e-5, atol=1e-6)


def test_a_binary_file_whose_base_score_has_two_meanings_is_refused(tmp_path):
    content = bytearray((SAMPLES / "xgboost-0.90-raw.bin").read_bytes())
    content[20:28] = np.array([1, 3], "<u4").tobytes()  # the version
    (tmp_path / "raw.bin").write_bytes(content)
    with pytest.raises(tc.UnsupportedError, match=r"which 1\.3 wrote it.* save it as JSON"):
        tc.load(tmp_path / "raw.bin")


def test_old_wrappers_saved_their_labels_and_missing_value():
    model = tc.load(SAMPLES / "xgboost-1.4-stopped.json")
    assert model.classes == ("a", "b", "c")
    assert np.isnan(model.features[1].read(np.array([3.0]))).all()


def test_loading_imports_neither_pandas_nor_the_library():
    program = (
        "import sys, treecompile\n"
        "for path in sys.argv[1:]: treecompile.load(path)\n"
        "print(*{'pandas', 'xgboost', 'lightgbm', 'catboost', 'sklearn'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, *(SAMPLES / name for name in ANSWERS)]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "\n"


def test_a_format_is_recognised_by_content_and_a_byte_order_mark_is_harmless(tmp_path):
    for name in LIGHTGBM, SAMPLES / "xgboost-3.2-dart.json":
        (tmp_path / "model.onnx").write_bytes(b"\xef\xbb\xbf" + name.read_bytes())
        assert repr(tc.load(tmp_path / "model.onnx")) == repr(tc.load(name))


def test_import_restores_names_from_the_training_table(cli, tmp_path):
    pd.read_csv(ROWS).assign(sold=1).to_csv("train.csv", sep=";", index=False)
    result = cli(
        "import", LIGHTGBM, "--data", "train.csv", "--label", "sold", "--classes", "no,yes"
    )
    assert (result.status, result.out) == (0, "")
    assert "imported 3 trees from LightGBM (3 columns, 2 classes) to model.json" in result.err
    model = tc.load(tmp_path / "model.json")
    assert model.feature_names == ["unit price", "age", "city"]
    assert (model.classes, model.targets) == (("no", "yes"), ("sold",))


def test_an_unnamed_model_takes_the_tables_columns_in_order(cli, tmp_path):
    tc.load(LIGHTGBM, feature_names=["f0", "f1", "f2"]).save("unnamed.json")
    pd.read_csv(ROWS).assign(sold=1).to_csv("train.csv", index=False)
    refused = cli("import", "unnamed.json", "--data", "train.csv")
    assert refused.status == 2
    assert "3 unnamed features and the data has 4 columns" in refused.err
    assert not (tmp_path / "model.json").exists()
    assert cli("import", "unnamed.json", "--data", "train.csv", "--label", "sold").status == 0
    assert tc.load("model.json").feature_names == ["unit price", "age", "city"]


def test_every_command_takes_the_import_options(cli):
    result = cli("build", LIGHTGBM, "--target", "python", "--feature-names", '"a, b",c,d')
    assert (result.status, "a, b" in result.out) == (0, True)
    assert "unit price" in cli("build", LIGHTGBM, "--target", "python", "--names-from", ROWS).out
    result = cli("predict", LIGHTGBM, ROWS, "--classes", "-1,1")
    assert result.out.startswith("prediction,probability_-1,probability_1\n")
    assert "'unit price' for 'unit_price'" in result.err


def test_notes_are_printed_once(cli):
    result = cli("import", SAMPLES / "xgboost-3.2-stopped.ubj", "-o", "-")
    assert result.err.count("--rounds all") == 1
    assert json.loads(result.out)["format"] == "treecompile"
    assert "note" not in cli("import", SAMPLES / "xgboost-3.2-stopped.ubj", "--rounds", "all").err


def test_import_never_overwrites_its_source(cli, tmp_path):
    content = (SAMPLES / "xgboost-3.2-dart.json").read_bytes()
    (tmp_path / "model.json").write_bytes(content)
    assert cli("import", "model.json").status == 2
    assert (tmp_path / "model.json").read_bytes() == content


@pytest.mark.parametrize(
    "command", ["import", "build --target sql", "report", "plot", "predict other.csv"]
)
def test_the_table_of_names_is_never_overwritten(cli, tmp_path, command):
    content = (SAMPLES / "rows.csv").read_bytes()
    (tmp_path / "rows.csv").write_bytes(content)
    name, *options = command.split()
    model = SAMPLES / "lightgbm-4.7-binary.txt"
    result = cli(name, model, *options, "--names-from", "rows.csv", "-o", "rows.csv")
    assert result.status == 2 and "would overwrite an input" in result.err
    assert (tmp_path / "rows.csv").read_bytes() == content


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature_name": ["a"]}, "did you mean 'feature_names'"),
        ({"feature_names": ["a"]}, "3 features, but feature_names names 1"),
        ({"feature_names": "abc"}, "must be a list"),
        ({"feature_names": ["a", "a", "b"]}, "two features are named 'a'"),
        ({"classes": [1, 2, 3]}, "2 classes, but classes names 3"),
        ({"rounds": "all"}, "rounds is only for importing from XGBoost"),
        ({"rounds": 5}, "rounds must be best or all, not 5"),
        ({"missing_value": "?"}, "must be a number"),
        ({"trust_pickle": "no"}, "True or False"),
        ({"data": [[1]]}, "must be a pandas or Polars frame"),
        ({"data": pd.DataFrame({"price": [1]})}, "no column 'unit_price'"),
        ({"category_columns": ["town"]}, "no feature 'town'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(tc.TreecompileError, match=message):
        tc.load(LIGHTGBM, **options)


def zipped(member):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(member, "")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"species,island\n", "not a model.json"),
        (b'{"a": 1}', "this JSON is not"),
        (b"[]", "this JSON is not"),
        (b"binf" + bytes(100), "XGBoost model is cut short"),
        (gzip.compress(b"X\n\0\0\0\x03"), "an R .rds or .RData file, which treecompile does not"),
        (gzip.compress(b"tree\nversion=v4"), "a LightGBM model, and it is compressed"),
        (b'<?xml version="1.0"?>\n<PMML version="4.4">', "a PMML model"),
        (b"SQLite format 3\0", "an SQLite database, and not a model.json"),
        (zipped("model.ini"), "an H2O MOJO"),
        (zipped("metadata/part-00000"), "a Spark ML model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_other_files_are_refused_with_their_path(content, message, cli, tmp_path):
    (tmp_path / "thing").write_bytes(content)
    result = cli("import", "thing")
    assert result.status == 2
    assert result.err.startswith("error: thing: ")
    assert message in result.err
