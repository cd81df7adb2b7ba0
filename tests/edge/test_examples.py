import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.golden import ROOT
from tests.support.tools import program

pytestmark = pytest.mark.slow

MODEL = ROOT / "examples/penguins/model.json"
ARDUINO = Path("/usr/share/arduino/hardware")


def test_the_bare_metal_firmware_runs(tmp_path):
    program("arm-none-eabi-gcc"), program("qemu-system-arm")
    folder = shutil.copytree(ROOT / "examples/bare_metal", tmp_path / "example")
    settings = [f"MODEL={MODEL}", f"TREECOMPILE={sys.executable} -m treecompile"]
    done = subprocess.run(
        [program("make"), "-C", folder, "run", *settings],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert "Gentoo" in done.stderr


def test_the_sketch_runs_on_an_uno(cli, tmp_path):
    builder, simavr = program("arduino-builder"), program("simavr")
    if not ARDUINO.is_dir():
        pytest.skip("needs Debian's arduino-core-avr")
    sketch = shutil.copytree(ROOT / "examples/arduino/penguin", tmp_path / "penguin")
    options = ["--target", "c", "--optimize", "size", "--self-test", "-o", sketch / "model.c"]
    assert cli("build", MODEL, *options).status == 0
    (built := tmp_path / "built").mkdir()
    # Debian's core needs DECIMAL_DIG, which its compiler defines only for C.
    repair = "compiler.cpp.extra_flags=-DDECIMAL_DIG=9"
    places = ["-hardware", ARDUINO, "-hardware", "/usr/share/arduino-builder", "-tools", "/usr/bin"]
    board = ["-fqbn", "arduino:avr:uno", "-prefs", repair, "-build-path", built]
    done = subprocess.run(
        [builder, *places, *board, sketch / "penguin.ino"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr

    # A sketch never ends, so stop at its last line.
    emulate = [simavr, "-m", "atmega328p", "-f", "16000000", built / "penguin.ino.elf"]
    with subprocess.Popen(
        [program("timeout"), "30", *emulate], stderr=subprocess.PIPE, text=True
    ) as uno:
        lines = [uno.stderr.readline() for _ in range(2)]
        uno.terminate()
    assert "self-test passed" in lines[0] and "Gentoo" in lines[1]
