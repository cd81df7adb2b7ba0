"""A caller's own program in each language, beside the library that the model came from."""

import json
from dataclasses import replace

import numpy as np
import pytest

import treecompile as tc
from tests.conformance.cells import CASES
from tests.conformance.readers import misread_by
from tests.conformance.test_c import hard_decimals, random_texts
from tests.support.golden import ROOT, assert_current
from tests.support.models import PLAIN, make_feature, random_model, reading_all, shape, stump
from tests.support.tools import COMPILERS, program
from treecompile.model import ColumnType, Feature, Formula, Link
from treecompile.model.dates import parse_date
from treecompile.model.expressions import column
from treecompile.model.grammar import parse_number
from treecompile.targets import TARGETS, generate, parse_options
from treecompile.targets.csharp.runner import ENVIRONMENT, compile_program
from treecompile.targets.go.runner import compile_jobs
from treecompile.targets.job import Job
from treecompile.targets.processes import execute
from treecompile.targets.typed.runner import run_compiled, write_sources

CALLERS = ROOT / "tests/typed/callers"
LONG_TIE = f"{2**53 + 1}{0:0900}e-900"
BUILT = pytest.mark.parametrize("language", COMPILERS)  # These tests start no compiler.


@pytest.fixture(scope="module")
def lightgbm_case():
    """Return a fitted model, and its rows as the callers read them: "-" is a missing cell."""
    lightgbm, pd = pytest.importorskip("lightgbm"), pytest.importorskip("pandas")
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"loan_amount": rng.normal(size=900), "class": rng.normal(size=900)})
    X["Town"] = pd.Categorical(rng.choice(list("pqrstu"), 900))
    y = np.digitize(
        X.loan_amount + X["class"] * X.Town.cat.codes % 2 + rng.normal(size=900), [0, 2]
    )
    X = X.mask(rng.random(X.shape) < 0.1)
    fitted = lightgbm.LGBMClassifier(
        n_estimators=30, num_leaves=48, min_child_samples=3, verbose=-1
    )
    return fitted.fit(X, y), X, X.to_csv(index=False, header=False, na_rep="-")


REQUESTS = """{"debt": 0, "paid, in €": true, "opened on": "2024-02-29 09:30"}
{"debt": null, "paid, in €": false, "opened on": "1969-12-31"}
{}
{"opened on": "2023-02-29"}
"""  # Go and C# read these. Java and Rust have no JSON reader, so their callers repeat the values.


def terms():
    """Return a second model for the same program, with a boolean and a date."""
    paid = make_feature("paid, in €", ColumnType.BOOLEAN, ("no", "yes"))
    model = reading_all([make_feature("debt"), paid, make_feature("opened on")])
    return replace(
        model, features=(*model.features[:2], make_feature("opened on", ColumnType.DATE))
    )


def start_caller(target, models, folder):
    """Compile the caller in tests/typed/callers beside the models, and return its command."""
    (suffix,) = TARGETS[target].suffixes
    (caller,) = CALLERS.glob(f"*{suffix}")
    path = {"java": str.title, "go": "{0}/{0}".format}.get(target, str)
    sources = {path(x) + suffix: tc.build(model, target, name=x) for x, model in models.items()}
    sources[caller.name] = caller.read_text()
    if target == "csharp":
        return compile_program(sources, folder, 120)
    names = write_sources(sources, folder)
    if target == "java":
        execute(["javac", *names], 120, folder)
        return ["java", "-Duser.language=tr", "-Duser.country=TR", "Caller"]
    if target == "go":
        (folder / "go.mod").write_text("module app\ngo 1.18")
        execute(["go", "build", "-o", "caller"], 120, folder)
    else:
        execute(["rustc", "--edition=2021", "-Dwarnings", "caller.rs"], 120, folder)
    return [folder / "caller"]


@pytest.mark.parametrize("target", COMPILERS)
def test_a_program_fills_the_records_of_two_models(target, lightgbm_case, tmp_path):
    """Threads get LightGBM's answers. Java and C# use a locale with a decimal comma."""
    fitted, X, rows = lightgbm_case
    command = start_caller(target, {"model": tc.convert(fitted), "terms": terms()}, tmp_path)
    (tmp_path / "requests").write_text(REQUESTS, encoding="utf-8")
    lines = execute(command, 120, tmp_path, rows.encode(), ENVIRONMENT).decode().splitlines()
    encoded, answers = (np.loadtxt(part) for part in (lines[:3], lines[4:-1]))
    expected = [[0, 1, 1709199000e6], [np.nan, 0, -86400e6], [np.nan] * 3]
    np.testing.assert_array_equal(encoded, expected)
    assert lines[3].startswith('"2023-02-29" in column "opened on" is not a date')
    assert answers[:, 0].tolist() == fitted.predict(X).tolist()
    np.testing.assert_allclose(answers[:, 1], fitted.predict_proba(X)[:, 1], rtol=1e-12)
    assert lines[-1] == "refused"  # The callers end with a row of a wrong length.


GO_READER = """package main

import ("encoding/json"; "fmt"; "os")

func main() {
	var input Input
	fmt.Println(json.Unmarshal([]byte(os.Args[1]), &input), input.Encode())
}
"""


@pytest.mark.slow
@pytest.mark.parametrize("other", [5, "text"])
def test_go_does_not_fill_an_absent_column_from_one_with_a_similar_name(other, tmp_path):
    model = reading_all(list(map(make_feature, ["age", "a,b", "debt"])))
    model = replace(model, features=(*model.features, make_feature("AGE"), make_feature("ab")))
    sources = {"model.go": tc.build(model, "go", package="main"), "main.go": GO_READER}
    request = json.dumps({"AGE": other, "ab": other, "debt": 2})
    command = [program("go"), "run", *write_sources(sources, tmp_path), request]
    assert execute(command, 120, tmp_path).decode() == "<nil> [NaN NaN 2 NaN NaN]\n"


def random_dates(rng):
    parts = [
        ["0001", "1600", "1684", "1900", "1969", "2023", "2024", "2255", "9999"],
        [f"-{month:02}" for month in range(14)],
        ["-00", "-01", "-28", "-29", "-30", "-31", "-32"],
        ["", "T23:59", " 00:00:59", "T12:30:01.5", " 01:02:03.123456789", " 24:00", "T"],
        ["", "", "Z", "+00", "+0000", "+00:00", "+01"],
    ]
    return ["".join(map(rng.choice, parts)) for _ in range(1500)]


@pytest.mark.parametrize("target", COMPILERS)
def test_hard_numbers_and_dates_are_read_as_python_reads_them(target):
    rng, words = (
        np.random.default_rng(0),
        ["İnf", "falſe", LONG_TIE, "1e" + "9" * 30],
    )
    numbers = [*list(hard_decimals(rng, np.float64))[:700], *random_texts(rng)[:1500], *words]
    for name, texts, parse in (
        ("number", numbers, parse_number),
        ("date", random_dates(rng), parse_date),
    ):
        read = {text: parse(text.strip(" ") or "nan") for text in texts}
        may_refuse = [LONG_TIE] if target == "go" else []
        assert misread_by(CASES[name]._replace(texts=read, objects=()), target, may_refuse) == {}


@pytest.mark.slow
def test_go_does_not_fuse_a_product_and_a_sum_on_arm():
    program("go")
    error = Feature(Formula("error", column(0) * column(0) - column(1)))
    model = reading_all(list(map(make_feature, "abc")))
    forest = replace(model.forest, threshold=model.forest.threshold * 0)
    model = replace(model, features=(*model.features[:2], error), forest=forest)
    numbers, options = np.random.default_rng(0).normal(size=50), parse_options("go")
    rows, code = np.c_[numbers, numbers * numbers], tc.build(model, "go")

    def on_arm(jobs, folder):
        command, _ = driver = compile_jobs(jobs, folder, "arm64")
        return driver._replace(command=[program("qemu-aarch64"), *command])

    codes = code, code.replace("= float64(x[", "= (x[")
    ours, fused = run_compiled([Job(model, options, each, rows) for each in codes], on_arm)
    assert (ours.outputs == model.scores(rows)).all()
    assert (fused.outputs != model.scores(rows)).any()


@pytest.mark.parametrize("target", COMPILERS)
def test_verify_finds_a_wrong_file(target, cli, tmp_path):
    stump([make_feature("a")], 0.5).save("model.json")
    path = tmp_path / f"Model{TARGETS[target].suffixes[0]}"
    assert cli("build", "model.json", "--target", target, "-o", path).status == 0
    code = path.read_text()
    for wrong, said in ("< 0.5", "a=0.5"), ("<= nonsense", "nonsense"):
        path.write_text(code.replace("<= 0.5", wrong))
        result = cli("verify", "model.json", "--code", path)
        assert (result.status, said in result.out) == (1, True), result


@BUILT
def test_an_absent_toolchain_is_named(language, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(tc.TreecompileError, match=f"put `{COMPILERS[language]}` on the PATH"):
        tc.verify(shape("one_leaf"), language)


@BUILT
def test_a_small_ensemble_is_rules_and_a_larger_one_is_tables(language):
    small, large = (random_model(3, n, leaves=20, n_features=3, names=PLAIN) for n in (4, 80))
    assert "QuickScorer" not in tc.build(small, language)
    assert "QuickScorer" in tc.build(large, language)


@BUILT
def test_the_look_of_an_ensemble(language, monkeypatch):
    monkeypatch.setattr("treecompile.targets.typed.printer._FEW_SPLITS", 0)
    model = random_model(3, 30, leaves=9, classes=2, link=Link.SIGMOID, n_features=3, names=PLAIN)
    suffix = TARGETS[language].suffixes[0]
    assert_current(f"tests/golden/typed/speed{suffix}", tc.build(model, language))


@pytest.mark.parametrize(
    ("language", "options", "said"),
    [
        ("java", {"name": "string"}, "cannot use the name String: give another name"),
        ("java", {"package": "org.class"}, "cannot use the name class: give another package"),
        ("java", {"package": "a; b"}, "ASCII identifiers"),
        ("go", {"package": "a.b"}, "has no dots"),
        ("go", {"name": "type"}, "cannot use the name type: give another package"),
        ("csharp", {"name": "predict"}, "cannot use the name Predict"),
        ("rust", {"package": "a"}, "is for target"),
        ("rust", {"reasons": True}, "only a single tree's rule"),
        ("go", {"top": 2}, "only a single tree's rule"),
    ],
)
def test_what_is_not_offered_is_refused_by_name(language, options, said):
    with pytest.raises(tc.TreecompileError, match=said):
        tc.build(shape("forest"), language, **options)


def test_a_java_class_is_public_only_in_a_file_of_its_name(tmp_path):
    options = parse_options("java", name="loan_risk")
    right, other = (
        generate(shape("hinge"), options, tmp_path / x) for x in ("LoanRisk.java", "a.java")
    )
    assert "\npublic final class LoanRisk" in right.source and not right.notes
    assert "\nfinal class LoanRisk" in other.source and "LoanRisk.java" in other.notes[0]


def test_fields_get_distinct_names_in_the_language_s_style():
    names = ["Größe (cm)", "class", "classValue", "2nd", "日本", "a-b", "a b", "HTTPCode"]
    code = tc.build(reading_all([make_feature(x, ColumnType.TEXT, ("a",)) for x in names]), "java")
    fields = [line.split()[2].rstrip(";") for line in code.splitlines() if "public String" in line]
    assert fields == "grosseCm classValueValue classValue column2nd column4 aB aB6 httpCode".split()  # noqa: SIM905
