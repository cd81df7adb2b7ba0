"""`verify --device`, and what only a cross compiler can show."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import treecompile as tc
from tests.edge.running import LAYOUTS
from tests.support.models import random_model, shape, with_leaves
from tests.support.tools import program
from treecompile.model import Link
from treecompile.targets.c.device.devices import DEVICES
from treecompile.targets.c.device.firmware import Calls, Firmware

slow = pytest.mark.slow


def verify(model, chip, **options):
    return tc.verify(model, "c", device=chip, **{"optimize": "size", "probes": 300} | options)


@slow
@pytest.mark.parametrize("name", ["forest", "multiclass_boosting", "expectiles"])
def test_models_verify_on_each_chip(chip, name):
    report = verify(shape(name), chip, self_test=True)
    assert report.ok, str(report)
    figures = re.search(r"([\d,]+) bytes of flash, 0 of static RAM, (\d+) of stack", str(report))
    flash = int(figures[1].replace(",", ""))
    assert flash > 500 and 16 < int(figures[2]) < 300
    with pytest.raises(tc.UnsupportedError, match="max_flash"):
        tc.build(shape(name), "c", optimize="size", max_flash=flash - 1)


@slow
def test_a_wrong_comparison_is_found(chip, tmp_path):
    model = shape("1000_deep")
    code = tc.build(model, "c", optimize="size")
    (tmp_path / "model.c").write_text(code.replace("return key <= ", "return key < "))
    assert verify(model, chip, code=tmp_path / "model.c").differences > 0


@slow
@pytest.mark.parametrize("chip", ["cortex-m0"], indirect=True)
@pytest.mark.parametrize(
    ("edit", "failure"),
    [
        (lambda code: "", "does not compile"),
        (lambda code: code.replace("N_FEATURES 8", "N_FEATURES 9"), "does not take 8 columns"),
        (lambda code: code.replace("return leaf;", "__builtin_trap();"), "crashed"),
    ],
)
def test_broken_code_is_a_failure(chip, edit, failure, tmp_path):
    (tmp_path / "model.c").write_text(edit(tc.build(shape("poisson"), "c", optimize="size")))
    assert failure in verify(shape("poisson"), chip, code=tmp_path / "model.c").failure


@slow
@pytest.mark.parametrize("chip", ["avr"], indirect=True)
def test_rows_past_the_flash_take_several_images(chip):
    model = random_model(0, trees=2, leaves=200, n_features=100, numeric=True)
    report = verify(model, chip, probes=1000)
    assert report.ok and report.rows * 100 * 4 > DEVICES[chip].flash


@slow
@pytest.mark.parametrize("chip", ["avr"], indirect=True)
def test_an_avr_refuses_what_it_would_get_wrong(chip):
    assert "32 bits" in verify(shape("poisson"), chip, optimize="readable").failure
    large = random_model(0, trees=400, leaves=40, numeric=True)
    assert "past what an AVR can address" in verify(large, chip).failure


@slow
@pytest.mark.parametrize("chip", ["cortex-m4"], indirect=True)
def test_other_layouts_run_too_and_max_flash_counts_the_code(chip):
    assert verify(shape("poisson"), chip, optimize="readable").ok
    assert verify(shape("poisson"), chip, precision="double").ok
    assert "but max_flash is 700" in verify(shape("poisson"), chip, max_flash=700).failure
    assert verify(shape("poisson"), chip, max_flash=1000).ok


@slow
def test_latency_is_faster_than_size_and_keeps_its_budget(chip):
    model = random_model(0, 6, 30, classes=2, link=Link.SIGMOID, numeric=True)

    def mean_and_worst(**options):
        report = verify(model, chip, probes=100, leaf_bits=16, **options)
        assert report.ok, str(report)  # the device measures the flash against any budget
        found = re.search(r"mean (\S+) \w+ on the probes, worst ([\d,]+)", report.ran[0])
        return [int(number.replace(",", "")) for number in found.groups()]

    mean, worst = mean_and_worst()
    assert 500 < mean < worst
    budget = {"optimize": "latency", "max_flash": "4.5K"}
    assert "model_quick_below" in tc.build(model, "c", leaf_bits=16, **budget)
    assert mean_and_worst(**budget)[0] < mean * 0.7


@slow
@pytest.mark.parametrize("chip", ["riscv32"], indirect=True)
def test_trees_that_repeat_their_tests_are_not_copied_into_each_other(chip):
    """GCC's jump threading once made this code twice as long."""
    from sklearn.ensemble import RandomForestClassifier

    rng = np.random.default_rng(0)
    rows, labels = rng.integers(0, 6, (400, 5)) * 6000, rng.integers(0, 2, 400)
    model = tc.convert(RandomForestClassifier(8, random_state=0).fit(rows, labels))
    report = verify(model, chip, optimize="latency", inputs="int16", leaf_bits=8, probes=20)
    flash = int(re.search(r"([\d,]+) bytes of flash", report.ran[0])[1].replace(",", ""))
    assert report.ok and flash < 14 * model.forest.splits.size, flash / model.forest.splits.size


@slow
@pytest.mark.parametrize("chip", ["avr"], indirect=True)
def test_the_budget_allows_for_many_float_inputs(chip):
    model = random_model(0, 8, 8, classes=2, link=Link.SIGMOID, n_features=60, numeric=True)
    options = {"optimize": "latency", "leaf_bits": 8}
    report = verify(model, chip, probes=20, **options)
    flash = int(re.search(r"([\d,]+) bytes of flash", report.ran[0])[1].replace(",", ""))
    assert report.ok and "quick_below" in tc.build(model, "c", max_flash=flash - 1, **options)


@slow
def test_the_timer_counts_exactly(chip, tmp_path):
    """Each turn of the loop adds the same work, also past the wrap of AVR's 16-bit timer."""
    code = """
        #include <stdint.h>
        typedef float model_value;
        #define MODEL_N_FEATURES 1
        #define MODEL_N_OUTPUTS 1
        int model_classify(const int16_t *x) {
            for (int turns = *x; turns > 0; turns--)
                __asm__ volatile(".rept 50\\nnop\\n.endr");
            return 0;
        }
    """
    firmware = Firmware(DEVICES[chip], code, Calls("model", "int16_t", "float", 1, 1), tmp_path)
    firmware.classify(np.array([[1], [2], [3001]]))
    one, two, many = firmware.work
    assert 51 <= two - one <= 58 and abs(many - one - 3000 * (two - one)) <= 1


def linked_symbols(model, entry, folder, **options):
    (folder / "model.c").write_text(tc.build(model, "c", **{"optimize": "size"} | options))
    flags = ["-mcpu=cortex-m0", "-mthumb", "-Os", "-ffunction-sections", "-fdata-sections"]
    link = ["-nostartfiles", "-Wl,--gc-sections", f"-Wl,-e,{entry}", "model.c"]
    link += ["-lm"] if options else []
    subprocess.run([program("arm-none-eabi-gcc"), *flags, *link], cwd=folder, check=True)
    return subprocess.check_output(["arm-none-eabi-nm", "a.out"], cwd=folder, text=True)


@slow
@pytest.mark.parametrize(
    "model",
    [
        shape("forest"),
        shape("classification_tree"),
        shape("multiclass_boosting"),
        with_leaves(shape("binary_boosting"), lambda values: values**21),
    ],
)
def test_classify_links_no_floating_point_and_nothing_links_doubles(model, tmp_path):
    assert "__aeabi_f" not in linked_symbols(model, "model_classify", tmp_path)
    for entry in "model_predict", "model_parse", "model_encode":  # without -lm
        symbols = linked_symbols(model, entry, tmp_path)
        assert re.search("__aeabi_(f|i2f)", symbols) and not re.search("__aeabi_d|malloc", symbols)
        assert ("errno" in symbols) == (entry == "model_encode")


@slow
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["forest", "classification_tree", "boosting_with_threshold"])
def test_classify_on_integers_links_no_floating_point(name, layout, tmp_path):
    routines = re.compile(r"__aeabi_(c?[fd]|u?[il]2[fd])|[sd]f[23]\b")
    options = {"optimize": layout, "inputs": "int32" if name == "forest" else "int16"}
    assert not routines.search(linked_symbols(shape(name), "model_classify", tmp_path, **options))
    assert routines.search(linked_symbols(shape(name), "model_predict", tmp_path, **options))


def test_an_unknown_device_is_named():
    with pytest.raises(tc.OptionError, match="did you mean 'cortex-m4'"):
        verify(shape("one_leaf"), "cortex_m4")


def test_an_absent_tool_is_named(monkeypatch):
    monkeypatch.setitem(DEVICES, "avr", replace(DEVICES["avr"], command=("no-such-emulator",)))
    with pytest.raises(tc.ToolError, match=r"needs no-such-emulator: .* install gcc-avr"):
        verify(shape("one_leaf"), "avr")
