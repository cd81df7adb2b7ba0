"""Commands among other people's files, with closed streams, and under early signals."""

import shutil
import subprocess
import sys

import pytest

from tests.support.golden import ROOT


@pytest.fixture(autouse=True)
def penguins(tmp_path):
    shutil.copy(ROOT / "examples/penguins/penguins.csv", tmp_path)
    shutil.copy(ROOT / "examples/penguins/model.json", tmp_path / "birds.json")


@pytest.mark.parametrize(
    ("command", "default", "foreign"),
    [
        ("train penguins.csv --label species --max-depth 1", "model.json", '{"learner": {}}'),
        ("import birds.json", "model.json", '{"about": {"format": "treecompile"}}'),
        ("plot birds.json", "tree.svg", '<svg role="img"><title>treecompile</title></svg>'),
        ("plot birds.json --kind importances", "tree.svg", "<svg/>"),
        ("report birds.json --target python", "report.html", "<p>Made by treecompile.</p>"),
    ],
)
def test_a_default_output_replaces_only_our_own_file(cli, tmp_path, command, default, foreign):
    (file := tmp_path / default).write_text(foreign)
    result = cli(*command.split())
    assert (result.status, "did not write it" in result.err, file.read_text()) == (2, True, foreign)
    assert cli(*command.split(), "-o", default).status == 0
    assert cli(*command.split()).status == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("predict birds.json - <&-", 2, "cannot read stdin: it is closed"),
        ("build birds.json --target sql >&-", 2, "cannot write to stdout: it is closed"),
        ("show birds.json >/dev/full", 2, "No space left"),
        ("--help >/dev/full", 2, "No space left"),
        ("build absent.json --target sql 2>&-", 2, ""),
        ("import birds.json 2>/dev/full && cmp birds.json model.json", 0, ""),
        ("import birds.json <&- >&- 2>&- && cmp birds.json model.json", 0, ""),
    ],
)
def test_closed_and_full_streams(tmp_path, line, status, message):
    command = f'"{sys.executable}" -m treecompile {line}'
    process = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (process.returncode, process.stdout) == (status, "")
    assert message in process.stderr and process.stderr.count("\n") == bool(message)


SIGNALS_AN_IMPORT = """
import signal, sys

def interrupt(event, arguments):
    if event == "import" and arguments[0] == "{module}":
        try:
            signal.raise_signal(signal.SIGINT)
        except SystemExit:
            raise ImportError("as a library's C code reports it")

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
sys.argv[1:] = "predict birds.json penguins.csv".split()
from treecompile.cli import main
main()
"""


@pytest.mark.parametrize("module", ["typer", "numpy", "pandas"])
def test_ctrl_c_during_start_up(tmp_path, module):
    script = SIGNALS_AN_IMPORT.format(module=module)
    process = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (process.returncode, process.stdout, process.stderr) == (130, b"", b"")
