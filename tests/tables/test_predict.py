import csv
import gzip
import io
import signal
import sqlite3
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import treecompile as tc
from tests.support.models import make_feature, shape
from tests.support.strategies import models
from tests.support.tools import program
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.regions import Regions
from treecompile.importers.names import renamed
from treecompile.model import ColumnType, Draft, Model, assemble
from treecompile.model.cells import decode_column
from treecompile.runtime import read_for_model, scorer
from treecompile.tables.writing import write_csv

# size <= 2 gives -1.5; otherwise red gives 0.1, and any other colour 3. Missing goes left.
MODEL = Model(
    (
        make_feature("size"),
        make_feature("colour", ColumnType.TEXT, ("007", "red")),
        make_feature("unused"),
    ),
    assemble(
        [
            Draft(
                left=np.array([1, -1, 3, -1, -1]),
                right=np.array([2, -1, 4, -1, -1]),
                feature=np.array([0, 0, 1, 0, 0]),
                threshold=np.full(5, 2.0),
                missing_left=np.full(5, True),
                values=np.array([[0], [-1.5], [0], [0.1], [3]]),
                categories={2: [1]},
            )
        ]
    ),
    base=(0.0,),
)


@pytest.fixture
def predict(cli, save):
    def run(content, *options, model=MODEL):
        model.save("model.json")
        return cli("predict", "model.json", save(content), *options)

    return run


def parsed(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def probe_table(model, limit):
    rows = probe_rows(Regions(model.forest, model.features), limit)
    pairs = zip(model.features, rows.T, strict=True)
    return pd.DataFrame(
        {feature.name: decode_column(feature.column, column) for feature, column in pairs}
    )


def assert_predicts_exactly(predict, model, limit):
    frame = probe_table(model, limit)
    result = predict(frame.to_csv(index=False), "-o", "out.csv", model=model)
    assert result.status == 0, result.err
    _, *rows = parsed(Path("out.csv").read_bytes().decode())
    outputs = model.predict_proba(frame) if model.classes else model.predict(frame)
    found = [[float(cell) for cell in row[bool(model.classes) :]] for row in rows]
    assert found == outputs.reshape(len(frame), -1).tolist()
    if model.classes:
        labels = [row[0].removeprefix("'") for row in rows]
        assert labels == list(map(str, model.predict(frame)))


@given(models())
def test_the_file_holds_exactly_what_the_model_gives(predict, model):
    assert_predicts_exactly(predict, model, 60)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "multiclass_boosting",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("forest", "deep_forest")),
    ],
)
def test_a_long_run_is_compiled_and_gives_the_same_bytes(predict, monkeypatch, name):
    program("cc")
    content = probe_table(shape(name), 500).to_csv(index=False)
    expected = (0, predict(content, model=shape(name)).out)
    monkeypatch.setattr(scorer, "_COMPILING", (0, 0))
    with monkeypatch.context() as without_compiler:
        without_compiler.setenv("CC", "no-such-compiler")
        assert predict(content, model=shape(name))[:2] == expected
    monkeypatch.setattr(Model, "scores", None)
    assert predict(content, model=shape(name))[:2] == expected


def test_batches_keep_their_order(predict, tiny_blocks):
    assert_predicts_exactly(predict, shape("forest"), 60)


@pytest.mark.parametrize(
    "content",
    [
        "size,colour\n1,red\n3,red\n3,007\n,\n",
        "COLOUR;other; Size\r\nred;a;1,5\r\nred;b;2,5\r\n007;c;3\r\n;d;NA\r\n;;\r\n",
        "size, colour\n1, red\n3, red\n3, 007\n?, red\n",
        gzip.compress(b"size\tcolour\ntrue\tred\n3\tred\n3\t8\n\tred\n"),
    ],
)
def test_columns_are_read_by_the_models_types(predict, content):
    assert predict(content)[:2] == (0, "prediction\n-1.5\n0.1\n3.0\n-1.5\n")


@pytest.mark.parametrize(("saved", "category"), [("7", "007"), ("12.0", "12"), ("1.1", "1.10")])
def test_codes_that_were_saved_as_numbers_are_refused(predict, saved, category):
    colour = make_feature("colour", ColumnType.TEXT, ("007", "12", "1.10"))
    model = replace(MODEL, features=(MODEL.features[0], colour))
    result = predict(f"size,colour\n3,red\n3,{saved}\n", model=model)
    assert (result.status, result.out) == (2, "")
    assert f"{saved!r} in row 2, but its category is {category!r}" in result.err
    # Beside a code that kept its zeros, it is a value of its own.
    assert predict(f"size,colour\n3,007\n3,{saved}\n", model=model).out == "prediction\n3.0\n3.0\n"


def test_tokens_and_columns_by_position(predict):
    options = "--no-header", "--missing", "99", "--missing", "gone"
    assert predict("99,007,0\n3,gone,0\n", *options).out == "prediction\n-1.5\n0.1\n"
    assert "--columns" in predict("1,red\n", "--no-header").err
    assert predict("red,3\n", "--no-header", "--columns", "colour,size").out == "prediction\n0.1\n"


def test_a_header_alone_gives_a_header(predict):
    assert predict("size,colour\n")[:2] == (0, "prediction\n")


def test_an_unseen_category_is_told_of_once(predict, tiny_blocks):
    result = predict("size,colour\n3,red\n3,Red\n" + "3,blue\n" * 9)
    assert result.err.count("\n") == 1 and "'Red' in row 2" in result.err


def test_kept_columns_are_copied_as_they_stand(predict):
    content = "id,size,colour\n007,1.50,red\n12345678901234567890,3,\n"
    assert predict(content, "--keep", "id", "--keep", "size").out == (
        "id,size,prediction\n007,1.50,-1.5\n12345678901234567890,3,0.1\n"
    )


def test_parquet_ids_keep_their_digits(predict):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"id": pd.array([2**60 + 1, None]), "size": 3, "colour": ["red", "007"]})
    assert predict(frame.to_parquet(), "--keep", "id").out == (
        f"id,prediction\n{2**60 + 1},0.1\n,3.0\n"
    )


def test_no_text_is_a_formula_and_numbers_stay_numbers(predict):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", '=A1&","']
    harmless = ["-5", "-1.5e-3", "-", "a=b", "<=50K"]
    frame = pd.DataFrame({"=id": [*formulas, *harmless, "a;=1"], "size": 1, "colour": "red"})
    model = replace(MODEL, classes=("=no", "@yes"))
    result = predict(frame.to_csv(index=False, quoting=1), "--keep", "=id", "-o", "o", model=model)
    header, *rows = parsed(Path("o").read_bytes().decode())
    assert result.status == 0
    assert header == ["'=id", "prediction", "probability_=no", "probability_@yes"]
    assert [row[0].replace("\t'", "\t") for row in rows] == [
        *(f"'{text}" for text in formulas),
        *harmless,
        "a;'=1",
    ]
    assert rows[0][1:] == ["'=no", "2.5", "-1.5"]
    assert result.err.count("write a .parquet file") == 2


def test_parquet_output_leaves_keys_and_labels_untouched(predict, tiny_blocks):
    parquet = pytest.importorskip("pyarrow.parquet")
    ids = [None, None, None, "-Nx3", "007", " =1", "NA", "12345678901234567890"]
    content = pd.DataFrame({"id": ids, "size": 1, "colour": "red"}).to_csv(index=False)
    for classes in ("=no", "@yes"), (-1, 7), (False, True):
        model = replace(MODEL, classes=classes)
        assert predict(content, "--keep", "id", "-o", "out.parquet", model=model) == (0, "", "")
        table = parquet.read_table("out.parquet")
        assert table["id"].to_pylist() == ids
        assert list(map(repr, table["prediction"].to_pylist())) == [repr(classes[0])] * len(ids)
        assert table[f"probability_{classes[1]}"].to_pylist() == [-1.5] * len(ids)
        predict("id,size,colour\n", "--keep", "id", "-o", "empty.parquet", model=model)
        assert parquet.read_schema("empty.parquet") == table.schema


@pytest.mark.parametrize("count", [0, 3000])
def test_parquet_output_keeps_every_type_of_a_parquet_input(predict, monkeypatch, count):
    pa, parquet = map(pytest.importorskip, ("pyarrow", "pyarrow.parquet"))
    monkeypatch.setattr("treecompile.tables.parquet._BATCH_CELLS", 1)
    cells = {
        pa.uint64(): 2**64 - 1, pa.decimal128(30, 2): 10**25, pa.timestamp("ns", "UTC"): 2**60 + 1,
        pa.date32(): 5, pa.binary(): b"\xff\0", pa.list_(pa.int8()): [1], pa.bool_(): True,
        pa.dictionary(pa.int32(), pa.string()): "-a", pa.float32(): 0.1,
    }  # fmt: skip
    kept = {str(type): pa.array([None] * 1500 + [x] * 1500, type) for type, x in cells.items()}
    table = pa.table({**kept, "size": [3] * 3000, "colour": ["red"] * 3000})[:count]
    parquet.write_table(table, content := io.BytesIO())
    keep = [word for name in [*kept, "size"] for word in ("--keep", name)]
    assert predict(content.getvalue(), *keep, "-o", "out.parquet").status == 0
    given, scored = parquet.read_table("table.csv"), parquet.read_table("out.parquet")
    assert scored.schema.types[:-1] == given.schema.types[:-1]
    assert scored.drop_columns("prediction").to_pydict() == given.drop_columns("colour").to_pydict()
    assert scored["prediction"].to_pylist() == [0.1] * count


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_every_line_of_one_column_is_scored(predict, tiny_blocks, ending):
    model = tc.train({"x": [1, 5, None], "y": [1.5, 2.5, 3.5]}, "y", ccp_alpha=0)
    for cells in ["1", "", "5", "", ""], ["", "", "5", " "], ["", ""]:
        result = predict(ending.join(["x", *cells, ""]), model=model)
        assert result.out.split()[1:] == [{"1": "1.5", "5": "2.5"}.get(x, "3.5") for x in cells]


def test_a_kept_column_is_never_scored_by_position(predict):
    unnamed = renamed(MODEL, ["f0", "f1", "f2"])
    for content, model, options, remedy in [
        ("ID,a,b\n9,1,red\n", unnamed, ["--keep", "id"], "--feature-names"),
        ("9,1,red\n", unnamed, ["--no-header", "--keep", "column_1"], "--feature-names"),
        ("9,1,red\n", MODEL, ["--no-header", "--keep", "column_1"], "--columns"),
    ]:
        result = predict(content, *options, model=model)
        assert (result.status, remedy in result.err) == (2, True)
    frame = pd.DataFrame({"ID": [9], "a": 1, "b": "red", "c": 0})
    assert predict(frame.to_csv(index=False), "--keep", "id", model=unnamed).out.endswith(
        "9,-1.5\n"
    )
    assert next(tc.predict(unnamed, frame, keep="id")).to_numpy().tolist() == [[9, -1.5]]
    with pytest.raises(tc.DataError, match="'ID' would be scored"):
        next(tc.predict(unnamed, frame.drop(columns="c"), keep="id"))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("size,color\n1,red\n", [], "no column 'colour', which the model needs: did you mean"),
        ("size,colour\n" + "1,red\n" * 30 + "big,red\n", [], "row 31 has 'big'"),
        *(
            (f"size,colour\n1,red\n{x},red\n", [], f"has {x!r}")
            for x in ("1_000", "0x10", "\uff17")
        ),
        ('size,colour\n"1,234",red\n', [], "--decimal"),
        ("size\tcolour\n" + "1.500\tred\n" * 30 + "2,5\tred\n", [], "pass --decimal"),
        (
            "size\tcolour\n" + "1\tred\n" * 9 + "2,5\tred\n" * 9 + "1.500\tred\n" * 9,
            [],
            "--decimal",
        ),
        ("size,colour\n1,red\n", ["--keep", "id"], "no column 'id'"),
        ("size,colour,prediction\n1,red,2\n", ["--keep", "prediction"], "name of an output"),
        (gzip.compress(b"size,colour\n" + b"1,red\n" * 50)[:-8] + bytes(8), [], "damaged"),
        ("size,colour\n1,red\n", ["-o", "table.csv"], "overwrite an input"),
        ("size,colour\n1,red\n", ["-o", "out.xlsx"], "does not write .xlsx"),
        ("size,colour\n" + "1,red\n" * 30 + "big,red\n", ["-o", "out.parquet"], "'big'"),
    ],
)
def test_a_refusal_leaves_the_old_output(predict, tiny_blocks, content, options, message):
    if "out.parquet" in options:
        pytest.importorskip("pyarrow")
    Path("out.csv").write_text("old")
    result = predict(content, "-o", "out.csv", *options)
    assert result.status == 2 and message in result.err
    assert Path("out.csv").read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {"model.json", "out.csv", "table.csv"}


@pytest.mark.slow
def test_the_file_behind_stdin_is_never_overwritten(save, tmp_path):
    MODEL.save(tmp_path / "model.json")
    table = save("size,colour\n1,red\n")
    command = [sys.executable, "-m", "treecompile", "predict", "model.json", "-", "-o", table]
    with table.open() as stdin:
        result = subprocess.run(command, stdin=stdin, capture_output=True, cwd=tmp_path)
    assert result.returncode == 2 and b"would overwrite an input" in result.stderr
    assert table.read_text() == "size,colour\n1,red\n"


def test_a_missing_token_with_a_decimal_comma_is_scored_as_missing(predict):
    result = predict("size;colour\n99,9;red\n2,5;red\n", "--missing", "99,9")
    assert result.out == "prediction\n-1.5\n0.1\n"


@pytest.mark.parametrize(("true", "false"), [("1.0", "0.0"), ("1,0", "0,0")])
def test_booleans_that_were_saved_as_floats(predict, true, false):
    model = tc.train({"member": ["no", "yes", None], "y": [1.5, 2.5, 3.5]}, "y", ccp_alpha=0)
    result = predict(f"member;other\n{true};a\n{false};a\n;a\n", model=model)
    assert result.out == "prediction\n2.5\n1.5\n3.5\n"


def test_a_full_disk_is_named(predict):
    if not Path("/dev/full").exists():
        pytest.skip("not installable: this system has no /dev/full")
    result = predict("size,colour\n1,red\n", "-o", "/dev/full")
    assert result.status == 2 and "No space left" in result.err


def start_predict(tmp_path, *arguments):
    MODEL.save(tmp_path / "model.json")
    command = [sys.executable, "-m", "treecompile", "predict", "model.json", *arguments]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    # A test run that was started in the background passes on ignored signals.
    return subprocess.Popen(
        command,
        cwd=tmp_path,
        preexec_fn=lambda: [
            signal.signal(x, signal.SIG_DFL) for x in (signal.SIGINT, signal.SIGHUP)
        ],
        **pipes,
    )


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_it_streams_and_an_interruption_leaves_no_file(tmp_path, number):
    with start_predict(tmp_path, "-", "-o", "out.csv") as process:
        process.stdin.write(b"size,colour\n" + b"1,red\n" * 500_000)
        process.stdin.flush()
        # Results appear while the input is still open.
        while not any(path.stat().st_size for path in tmp_path.glob(".*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 128 + number
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


@pytest.mark.slow
def test_a_closed_pipe_is_quiet(tmp_path, save):
    with start_predict(tmp_path, save("size,colour\n" + "1,red\n" * 800_000)) as process:
        assert process.stdout.readline() == b"prediction\n"
        process.stdout.close()
        assert b"rror" not in process.stderr.read()
    assert process.returncode == 141


def test_read_for_model_gives_the_models_columns_and_the_label(save):
    path = save("Price;Colour;size\n1,5; red;2,5\nNA;;3\n2;007;\n")
    frame = read_for_model(MODEL, path, "price")
    assert list(frame) == ["size", "colour", "unused", "price"]
    assert frame["colour"].tolist() == [" red", None, "007"]
    assert frame["price"].tolist() == ["1.5", None, "2"]
    assert MODEL.predict(frame).tolist() == [3, 0.1, -1.5]
    assert read_for_model(MODEL, frame) is frame


def test_any_word_for_yes_or_no_is_the_models_class(save):
    path = save("size,colour,y\n1,red,YES\n1,red, n\n1,red, n\n1,red,?\n")
    scores = tc.evaluate(replace(MODEL, classes=("no", "yes")), path, "y")
    assert (scores.classes, scores.confusion) == (["no", "yes"], [[2, 0], [1, 0]])
    assert scores.unlabelled == 1


def test_the_raw_table_scores_alike_in_training_predict_and_generated_code(predict, save):
    raw = [
        [job, age, flag, str(100 * j + 3 * a * a + f)]
        for j, job in enumerate([" clerk", "clerk ", " ?", " None"])
        for a, age in enumerate([" 30", " ?", " 50", "-999"])
        for f, flag in enumerate([" YES", "no"])
    ]
    content = "\n".join(map(",".join, [["job", "age", "flag", "y"], *raw]))
    frame = tc.read_table(save(content), missing=["-999"])
    model = tc.train(frame, label="y", task="regression", max_depth=9)
    expected = model.predict(frame).tolist()
    assert len(set(expected)) == 3 * 3 * 2
    assert [float(line) for line in predict(content, model=model).out.split()[1:]] == expected
    exec(tc.build(model, "python"), generated := {})
    assert [generated["predict"](row[:3]) for row in raw] == expected


def test_doubles_are_written_so_that_they_read_back():
    values = np.random.default_rng(0).integers(2**64, size=3000, dtype=np.uint64).view(np.float64)
    values = np.append(values, [0.0, -0.0, 1e-5, 1e16, 5e-324, np.inf, -np.inf, np.nan])
    frames = [pd.DataFrame({"x": each}) for each in (values[:0], values)]
    write_csv(frames, [], stream := io.BytesIO(), pytest.fail)
    _, *lines = stream.getvalue().splitlines()
    assert [repr(float(line)) for line in lines] == list(map(repr, values.tolist()))


def test_a_key_keeps_a_byte_order_mark_at_the_start_of_a_block(save, tiny_blocks):
    keys = ["a", *["\ufeffb"] * 6]
    path = save("key,size,colour\n" + "".join(f"{key},1,red\n" for key in keys))
    assert pd.concat(tc.predict(MODEL, path, keep="key"))["key"].tolist() == keys


def save_colours(path, colours):
    pa, parquet = map(pytest.importorskip, ("pyarrow", "pyarrow.parquet"))
    parquet.write_table(pa.table({"size": [5.0] * len(colours), "colour": colours}), path)
    return path


@pytest.mark.parametrize("type", ["binary", "large_binary", "dictionary"])
def test_text_that_parquet_stores_as_binary_is_decoded(tmp_path, notes, type):
    colours = pytest.importorskip("pyarrow").array([b"red", b"007", None])
    colours = colours.dictionary_encode() if type == "dictionary" else colours.cast(type)
    path = save_colours(tmp_path / "t.parquet", colours)
    (found,) = tc.predict(MODEL, path, keep="colour", notify=notes.append)
    assert found["prediction"].tolist() == [0.1, 3, 0.1] and not notes
    assert found["colour"].tolist()[:2] == ["red", "007"]
    assert MODEL.predict(tc.read_table(path)).tolist() == [0.1, 3, 0.1]
    model = tc.train(path, [1.5, 2.5, 1.5], max_depth=1)
    assert model.columns[1].categories == ("007", "red")


def test_other_bytes_are_refused_where_a_model_reads_them(tmp_path):
    path = save_colours(tmp_path / "t.parquet", [b"red", "rød".encode("latin-1")])
    database = sqlite3.connect(tmp_path / "t.db")
    database.executescript("CREATE TABLE t AS SELECT 5 AS size, CAST('red' AS BLOB) AS colour")
    database.close()
    for read in (
        lambda: next(tc.predict(MODEL, path)),
        lambda: next(tc.predict(MODEL, f"sqlite:///{tmp_path}/t.db", table="t")),
        lambda: MODEL.predict({"size": [5], "colour": [b"red"]}),
        lambda: MODEL.predict(pd.DataFrame({"size": 5, "colour": [b"red"] * 1000})),
        lambda: tc.train(path, "size"),
        lambda: tc.train(tc.read_table(path), "size"),
        lambda: tc.train({"colour": pd.Categorical([b"red", b"blue"])}, [1, 2]),
    ):
        with pytest.raises(tc.DataError, match="column 'colour' holds bytes: decode"):
            read()
    save_colours(path, [bytes([200, row]) for row in range(20)])
    assert "'colour': row id" in tc.train(path, np.arange(20)).source.notes[0]


def test_a_model_that_was_fitted_on_bytes_refuses_their_text(tmp_path):
    colour = make_feature("colour", ColumnType.TEXT, ("b'blue'", "b'red'"))
    model = replace(MODEL, features=(MODEL.features[0], colour, MODEL.features[2]))
    assert model.predict({"size": [5], "colour": [b"red"]}) == MODEL.predict([[5, "red", None]])
    with pytest.raises(tc.DataError, match="its category is the bytes b'red'"):
        next(tc.predict(model, save_colours(tmp_path / "t.parquet", [b"red"])))
