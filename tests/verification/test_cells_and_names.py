"""`verify` shares no reading with what it checks, and its command survives a broken target."""

import subprocess
import sys
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.importing.conftest import quick_c  # noqa: F401 - a fixture
from tests.support.models import PLAIN, make_feature, random_model, shape, stump, with_leaves
from tests.support.mutants import WRONG_READERS
from treecompile.lowering import precision
from treecompile.model import ColumnType
from treecompile.targets import TARGETS, generate, parse_options

BY_ROW = [name for name, target in TARGETS.items() if target.is_called_by_row]
MODEL = stump([make_feature("a", missing_tokens=("-999",)), make_feature("b")], 27.0, True)


def verify_edited(model, target, old, new, folder, **options):
    source = tc.build(model, target, **options)
    assert old in source
    (path := folder / f"model{TARGETS[target].suffixes[-1]}").write_text(source.replace(old, new))
    return tc.verify(model, target, code=path)


@pytest.mark.parametrize("target", BY_ROW)
def test_the_code_gets_a_file_s_own_text(target, tmp_path):
    (path := tmp_path / "rows.csv").write_text("a;b\n27,3;NA\n5;1\nNA;1\n-999;1\n")
    report = tc.verify(MODEL, target, data=path)
    assert (report.differences, report.data_rows) == (2, 4)
    assert "data row 1: a='27,3'" in str(report) and "data row 3: a='NA'" in str(report)
    assert "refuses 2 rows of the data" in str(report)


def test_the_report_page_gets_it_too_and_a_numeric_sql_column_does_not(cli, tmp_path):
    MODEL.save("model.json")
    (tmp_path / "rows.csv").write_text("a,b\n1.5,1\nNA,2\n")
    assert cli("report", "model.json", "--data", "rows.csv", "--target", "python").status == 1
    assert cli("verify", "model.json", "--data", "rows.csv", "--target", "sql").status == 0


@pytest.mark.parametrize("target", BY_ROW)
def test_a_frame_s_cells_keep_their_types(target, monkeypatch):
    model = stump([make_feature("a", ColumnType.TEXT, ("7", str(2**60 + 1), "True"))], [0, 1])
    cells = [7, 7.0, Decimal("7.00"), 2**60 + 1, np.int8(7), pd.NA, None, "7"]
    frame = pd.DataFrame({"a": pd.Series(cells, dtype=object)})
    assert tc.verify(model, target, data=frame).ok
    if target in ("python", "javascript"):  # Other callers must turn a number into text.
        monkeypatch.setattr("treecompile.model.cells.cell_text", str)
        assert tc.verify(model, target, data=frame).differences == 2


@pytest.mark.parametrize("target, old, new", WRONG_READERS)
def test_a_wrong_reader_of_numbers_is_found_without_data(target, old, new, tmp_path):
    model = stump(MODEL.features, 27.0, missing_left=False)
    assert verify_edited(model, target, old, new, tmp_path).differences


def test_code_need_not_refuse_a_cell_that_it_does_not_read():
    model = random_model(3, 1, 30, names=PLAIN, numeric=True, n_features=3)
    assert tc.verify(model, "python").ok


@pytest.mark.parametrize("target", BY_ROW)
@pytest.mark.parametrize("part", ["columns", "classes"])
def test_names_in_another_order_are_found(target, part, tmp_path):
    """The code gives the right numbers by position, and only its names mislead the caller."""
    model = replace(with_leaves(MODEL, lambda x: x - 1.5), classes=("no", "yes"))
    stale = replace(model, classes=model.classes[::-1])
    if part == "columns":
        stale = replace(
            model, features=(model.features[0].with_source(name="b"), make_feature("a"))
        )
    path = tmp_path / f"model{TARGETS[target].suffixes[0]}"
    built = generate(stale, parse_options(target), path)
    for each, text in {path: built.source, **built.companions}.items():
        each.write_text(text)
    report = tc.verify(model, target, code=path)
    assert f"has {'b' if part == 'columns' else 'yes'!r} at position 0" in report.failure


@pytest.mark.parametrize("names", [("FEATURE_A", "FEATURE_B"), ("CLASS_NO", "CLASS_YES")])
def test_a_stale_header_is_found(names, cli, tmp_path):
    replace(MODEL, classes=("no", "yes")).save("model.json")
    assert cli("build", "model.json", "--target", "c", "-o", "model.c").status == 0
    first, second = names
    text = (tmp_path / "model.h").read_text().replace(first, "\0").replace(second, first)
    (tmp_path / "model.h").write_text(text.replace("\0", second))
    result = cli("verify", "model.json", "--code", "model.c")
    assert result.status == 1 and f"MODEL_{first.split('_')[0]}_* has" in result.out


def test_a_header_with_the_category_codes_of_another_model_is_found(cli, tmp_path):
    for name, words, label in ("old", "ab", 1), ("same", "bc", 2), ("new", "bc", 1):
        table = pd.DataFrame({"town": list(words) * 20, "y": [0.5, label + 0.25] * 20})
        table.to_csv("towns.csv", index=False)
        assert cli("train", "towns.csv", "--label", "y", "-o", f"{name}.json").status == 0
        assert cli("build", f"{name}.json", "--target", "c", "-o", "model.c").status == 0
        (tmp_path / "model.h").rename(tmp_path / name)
    for name, status in ("old", 1), ("same", 0):
        (tmp_path / name).replace(tmp_path / "model.h")
        result = cli("verify", "new.json", "--code", "model.c")
        assert (result.status, "model.h is from another build" in result.out) == (status, status)


def test_sql_that_loses_a_kept_column_is_found(tmp_path):
    source = tc.build(MODEL, "sql", keep=["id"])
    (path := tmp_path / "model.sql").write_text(source)
    assert tc.verify(MODEL, "sql", code=path).ok
    path.write_text(source.replace('"id",', '"id" AS key,'))
    assert "no column 'id'" in str(tc.verify(MODEL, "sql", code=path))


def test_the_library_gets_a_parquet_file_with_its_own_types(tmp_path):
    xgboost = pytest.importorskip("xgboost")
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    singles = pd.DataFrame({"a": np.random.default_rng(0).random(200, "f4") * 9})
    fitted = make_pipeline(StandardScaler(), xgboost.XGBRegressor(n_estimators=3, n_jobs=1))
    fitted.fit(singles, np.sin(singles["a"]))
    singles.to_parquet(path := tmp_path / "rows.parquet")
    for dtype in "f4", "f8":
        model = tc.convert(fitted, data=singles.astype(dtype))
        assert np.allclose(model.predict(singles), fitted.predict(singles), atol=1e-5) == (
            dtype == "f4"
        )
        assert tc.verify(model, "python", against=fitted, data=path).ok == (dtype == "f4")


def test_the_library_gets_the_caller_s_own_data():
    xgboost, sparse = pytest.importorskip("xgboost"), pytest.importorskip("scipy.sparse")
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(200, 3)) * (rng.random((200, 3)) < 0.5)
    fitted = xgboost.XGBRegressor(n_estimators=3).fit(sparse.csr_matrix(matrix), matrix.sum(axis=1))
    model = tc.convert(fitted)  # nothing tells it that an absent entry was missing
    assert tc.verify(model, "python", against=fitted, data=matrix).ok
    report = tc.verify(model, "python", against=fitted, data=sparse.csr_matrix(matrix))
    assert report.differences and "data row" in str(report)


def test_near_ties_are_counted_and_shown():
    """Sums such as 0.1 + 0.2 - 0.3 have another sign in single precision."""
    tenths = np.arange(shape("ties_to_first").forest.n_leaves)[:, None] % 7 / 10
    report = tc.verify(with_leaves(shape("ties_to_first"), tenths.__mul__), "c", optimize="size")
    assert report.ok and report.near_ties
    assert "0 differences" not in str(report) and "near tie, probe row" in str(report)


def test_a_whole_number_that_single_precision_moves_is_found(monkeypatch):
    model = stump([make_feature("a")], 1024 - 1e-9)
    assert tc.verify(model, "c", precision="single").ok
    monkeypatch.setattr(precision, "_upper_edge", precision.to_float32)
    assert "a=1024" in tc.verify(model, "c", precision="single").examples[0]


def test_a_target_that_cannot_be_built_spares_the_others(cli):
    model = stump([make_feature("a\\n" * 20)], 0.5)
    model.save("model.json")
    targets = ["--target", "sql", "--target", "python", "--target", "javascript"]
    result = cli("verify", "model.json", *targets, "--dialect", "snowflake")
    assert result.status == 2 and "sql could not be checked" in result.err
    assert result.out.startswith("sql: NOT CHECKED: ") and result.out.count(": ok, ") == 2
    reports = tc.verify(model, ["sql", "python"], dialect="snowflake")
    assert not reports and [each.ok for each in reports] == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize("target, size", [("python", 0), ("python", 9000), ("c", 15000)])
def test_a_full_disk_is_no_difference(target, size, tmp_path):
    """The sizes let no file be written, and then only the first few."""
    resource = pytest.importorskip("resource")
    with_leaves(MODEL, lambda x: np.tile(x / 3, 20), base=(0.0,) * 20).save(tmp_path / "model.json")
    process = subprocess.run(
        [sys.executable, "-m", "treecompile", "verify", "model.json", "--target", target],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )
    assert (process.returncode, process.stdout) == (2, ""), process.stderr
    assert process.stderr.splitlines()[-1].startswith("error: cannot ")
