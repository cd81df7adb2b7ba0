import re
import shutil
import subprocess
import sys

import pytest

import treecompile as tc
from tests.support.golden import ROOT

COMMANDS = [
    "train",
    "import",
    "build",
    "verify",
    "predict",
    "evaluate",
    "show",
    "explain",
    "plot",
    "report",
    "diff",
]


@pytest.fixture(autouse=True)
def penguins(tmp_path):
    for file in "penguins.csv", "model.json":
        shutil.copy(ROOT / "examples/penguins" / file, tmp_path)
    (tmp_path / "broken.json").write_bytes((tmp_path / "model.json").read_bytes()[:700])
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("build absent.json --target sql", "absent.json: No such file"),
        ("build broken.json --target sql", "broken.json"),
        ("build penguins.csv --target c", "penguins.csv"),
        ("build model.json --target sql --name 9lives", "--name must be an identifier"),
        ("build model.json --target c --dialect duckdb", "--dialect is for --target sql"),
        ("build model.json --target sql --dialect postgress", "did you mean 'postgres'"),
        ("train absent.csv --label species", "absent.csv: No such file"),
        ("train penguins.csv --label specie", "'specie'"),
        ("predict model.json other.csv", "'island'"),
        ("predict model.json penguins.csv --top all", "--top must be a whole number, from 1 to"),
        ("predict model.json penguins.csv --threshold 30%", "must be a probability, from 0 to 1"),
        ("predict model.json penguins.csv --keep island,species", "by repeating the option"),
        ("build model.json --target c --package a", "--target java or go or csharp, not c"),
        ("report model.json penguins.csv", "a table goes after --data"),
        ("plot model.json --feature island", "--feature is for --kind effect or --kind steps"),
    ],
)
def test_bad_input_is_named_and_spares_the_output(cli, tmp_path, command, cause):
    (tmp_path / "out").write_text("precious")
    before = sorted(tmp_path.iterdir())
    result = cli(*command.split(), "-o", "out")
    assert (result.status, result.out) == (2, "")
    assert cause in result.err
    assert len(result.err) < 300
    assert (tmp_path / "out").read_text() == "precious"
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("report model.json -o page.pdf", "does not write .pdf"),
        ("predict model.json penguins.csv -o scored.json", "does not write .json"),
        ("build model.json --target sql -o absent/model.sql", "its folder does not exist"),
        ("build model.json --target python -o model.sql", "for --target sql, not python"),
    ],
)
def test_an_impossible_output_is_refused(cli, tmp_path, command, cause):
    result = cli(*command.split())
    assert result.status == 2
    assert cause in result.err
    assert not (tmp_path / command.split()[-1]).exists()


def test_a_saved_model_does_not_repeat_its_notes(cli, tmp_path):
    model = tc.train(tmp_path / "penguins.csv", label="species", folds=5)
    assert model.source.notes
    model.save(tmp_path / "trained.json")
    result = cli("build", "trained.json", "--target", "sql")
    assert (result.status, result.err) == (0, "")


def test_a_word_is_not_a_number_of_probes(cli):
    assert "--probes must be a whole" in cli("verify", "model.json", "--probes", "all").err


def test_an_input_is_never_overwritten(cli, tmp_path):
    result = cli("build", "model.json", "--target", "sql", "-o", "./model.json")
    assert result.status == 2
    assert (tmp_path / "model.json").read_text().startswith("{")


@pytest.mark.parametrize("target", ["python", "sql", "c"])
def test_a_full_disk_is_reported(cli, target):
    result = cli("build", "model.json", "--target", target, "-o", "/dev/full")
    assert result.status == 2
    assert "No space left" in result.err


def test_verify_checks_every_target_by_default(cli):
    result = cli("verify", "model.json", "--data", "penguins.csv")
    assert result.status == 0
    assert result.out.count("ok, 0 differences") == result.out.count("100% of reachable") == 3


def test_verify_exits_1_and_prints_the_row(cli, tmp_path):
    code = cli("build", "model.json", "--target", "python").out
    assert "206.5" in code
    (tmp_path / "deployed.py").write_text(code.replace("206.5", "206.6"))
    result = cli("verify", "model.json", "--code", "deployed.py")
    assert result.status == 1
    assert "flipper_length_mm=206.50000000000003" in result.out


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(cli, command):
    assert f"treecompile {command} " in cli(command, "--help").out.partition("Example")[2]


def test_help_describes_only_the_options_of_the_named_target(cli):
    def described(*arguments):
        return set(re.findall(r"(?m)^  (--[a-z-]+)", cli("build", *arguments, "--help").out))

    assert {"--target", "--optimize", "--delimiter", "--trust-pickle"} <= described()
    assert "--dialect" not in described()
    assert "--dialect" in cli("build", "--help").out
    assert {"--dialect", "--as"} <= described("--target", "sql") - described("--target=c")
    assert "--max-flash" in described("--target=c") - described("--target", "sql")


@pytest.mark.slow
@pytest.mark.parametrize("target", ["python", "sql", "c"])
def test_building_does_not_import_pandas(tmp_path, target):
    script = (
        "import sys; from treecompile.cli import run;"
        f"sys.exit(run(['build', 'model.json', '--target', '{target}']) or 'pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)


SWALLOWS_A_SIGNAL = """
import contextlib, signal, sys
from treecompile import cli, targets

def generate(*arguments, real=targets.generate):
    with contextlib.suppress(BaseException):
        signal.raise_signal(signal.{name})
    return real(*arguments)

targets.generate = generate
signal.signal(signal.{name}, signal.SIG_DFL)
sys.argv[1:] = "build model.json --target sql -o out".split()
cli.main()
"""


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_an_interruption_that_a_library_swallows_still_stops_the_command(tmp_path, name, status):
    before = sorted(tmp_path.iterdir())
    script = SWALLOWS_A_SIGNAL.format(name=name)
    process = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (process.returncode, process.stderr) == (status, b"")
    assert sorted(tmp_path.iterdir()) == before


def test_a_header_is_replaced_only_if_treecompile_wrote_it(cli, tmp_path):
    for _ in range(2):
        assert cli("build", "model.json", "--target", "c", "-o", "config.c").status == 0
    (tmp_path / "config.h").write_text("#define MINE 1\n")
    result = cli("build", "model.json", "--target", "c", "-o", "config.c")
    assert (result.status, (tmp_path / "config.h").read_text()) == (2, "#define MINE 1\n")
    assert "did not write it" in result.err
