"""The one text parser of generated C: in each precision, on chips, and in any locale."""

import ctypes
import errno
import os
import subprocess
from decimal import Decimal, localcontext

import numpy as np
import pytest

import treecompile as tc
from tests.c.programs import STRICT, generated, link
from tests.conformance.cells import CASES
from tests.conformance.readers import misread_by
from tests.edge.conftest import chip  # noqa: F401
from tests.support.tools import program
from treecompile.model.grammar import parse_number
from treecompile.support.doubles import to_float32
from treecompile.targets.c.compiler import compile_library

MODEL = CASES["number"].model
IN_SINGLE_PRECISION = [name for name in CASES if name != "date"]
PRECISIONS = {"double": np.float64, "single": np.float32}


@pytest.mark.matrix
@pytest.mark.parametrize("name", IN_SINGLE_PRECISION)
@pytest.mark.parametrize(
    "optimize, precision", [("readable", "single"), ("speed", "single"), ("size", "double")]
)
def test_the_other_precision(name, optimize, precision):
    assert misread_by(CASES[name], "c", optimize=optimize, precision=precision) == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", IN_SINGLE_PRECISION)
def test_on_each_chip(name, chip):  # noqa: F811
    assert misread_by(CASES[name], "c", optimize="size", device=chip) == {}


@pytest.mark.slow
@pytest.mark.parametrize("chip", ["cortex-m4"], indirect=True)
def test_doubles_on_a_chip(chip):  # noqa: F811
    for name in "number", "date":
        assert misread_by(CASES[name], "c", optimize="readable", device=chip) == {}


def test_single_precision_refuses_a_date():
    with pytest.raises(tc.UnsupportedError, match=r"cannot hold the dates of 'x'.*double"):
        tc.build(CASES["date"].model, "c", optimize="size")


_IN_A_LOCALE = r"""
#include <locale.h>
#include <stdio.h>
#include "model.h"

int main(int count, char **cells)
{
    if (!setlocale(LC_ALL, "") || *localeconv()->decimal_point != ',')
        return 1;
    for (int i = 1; i < count; i++) {
        model_value cell[2];
        cell[1] = model_parse(0, cells[i], cell);
        fwrite(cell, sizeof cell, 1, stdout);
    }
    return 0;
}
"""


def test_a_locale_with_a_decimal_comma_changes_nothing(tmp_path):
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    (tmp_path / "source").write_text(source)
    # It warns of the categories that are left out, and so its status is not 0.
    command = [program("localedef"), "-c", "-i", tmp_path / "source", tmp_path / "comma"]
    subprocess.run(command, capture_output=True)
    assert link(tmp_path, generated(MODEL), "cc", main=_IN_A_LOCALE).returncode == 0
    cases = {cell: value for cell, value in CASES["number"].texts.items() if cell is not None}
    env = {"PATH": os.environ["PATH"], "LOCPATH": str(tmp_path), "LC_NUMERIC": "comma"}
    printed = subprocess.check_output([tmp_path / "main", *cases], env=env)
    values, refused = np.frombuffer(printed).reshape(-1, 2).T
    np.testing.assert_array_equal(values, np.array(list(cases.values()), dtype=float))
    assert refused.tolist() == [value is None for value in cases.values()]


def hard_decimals(rng, dtype):
    """Numbers on and just beside the points where rounding changes, subnormal ones included."""
    size = np.dtype(dtype).itemsize
    highest = int(np.array(np.finfo(dtype).max).view(f"u{size}"))
    bits = [0, 1, highest - 1, *rng.integers(highest, size=300), *rng.integers(2**24, size=50)]
    lows = np.array(bits, f"u{size}")
    pairs = zip(lows.view(dtype).tolist(), (lows + 1).view(dtype).tolist(), strict=True)
    with localcontext(prec=2000):
        for low, high in pairs:
            middle = (Decimal(low) + Decimal(high)) / 2
            yield from (repr(low), repr(float(middle)))
            # Text is rounded to a double first, which moves the boundary between two floats.
            half_step = Decimal(float(np.spacing(float(middle)))) / 2
            for tie in middle, middle - half_step, middle + half_step:
                for nudge in 0, Decimal("1e-25"), Decimal("1e-900"), Decimal("-1e-900"):
                    yield format(tie * (1 + nudge), rng.choice(["e", "f"]))
    yield from ("3.4028235677973366e38", "3.4028235677973362e38", "1.797693134862315808e308")


def random_texts(rng):
    pieces = [*"0012345789..eE+- ", "00", "38", "308", "324", "45", "inf", "NaN", "x", ","]
    return ["".join(rng.choice(pieces, rng.integers(1, 8))) for _ in range(20_000)]


@pytest.mark.slow
@pytest.mark.parametrize("precision", PRECISIONS)
def test_text_is_read_as_python_reads_it(tmp_path, precision):
    rng, dtype = np.random.default_rng(0), PRECISIONS[precision]
    texts = [*hard_decimals(rng, dtype), *random_texts(rng)]
    source = tc.build(MODEL, "c", precision=precision)
    traps = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error", *STRICT]
    library = ctypes.CDLL(str(compile_library(source, tmp_path, traps)), use_errno=True)
    library.model_encode.restype = value_type = np.ctypeslib.as_ctypes_type(dtype)
    for text in texts:
        number = parse_number(text.strip(" ") or "nan")
        wanted = np.nan if number is None else number
        wanted = wanted if dtype is np.float64 else float(to_float32(wanted))
        parsed = value_type(42)
        ctypes.set_errno(0)
        assert library.model_parse(0, text.encode(), ctypes.byref(parsed)) == (number is None), text
        assert ctypes.get_errno() == 0, text
        encoded = library.model_encode(0, text.encode())
        assert ctypes.get_errno() == (errno.EDOM if number is None else 0), text
        assert repr(parsed.value) == repr(encoded) == repr(wanted), text


_EACH_CELL_ALONE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "model.h"

int main(int count, char **cells)
{
    for (int i = 1; i < count; i++) {
        char *cell = strdup(cells[i]); /* so that a read past either end is caught */
        const double value = model_encode(0, cell);
        fwrite(&value, sizeof value, 1, stdout);
        free(cell);
    }
    return 0;
}
"""


@pytest.mark.slow
@pytest.mark.parametrize("optimize", ["readable", "size"])
def test_long_and_odd_text_under_sanitizers(tmp_path, optimize):
    runs = [digit * length for digit in "019" for length in (169, 170, 171, 799, 800, 801, 5000)]
    forms = ["{}", ".{}1", "-1{}e-400", "1e{}", "1e-{}", "9.{}e38", "{}e", "{}.{}.", "{}\xff"]
    texts = [form.replace("{}", run) for form in forms for run in runs] + ["", " " * 900, "-", "1e"]
    flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    code = generated(MODEL, optimize=optimize)
    assert link(tmp_path, code, "gcc", *flags, main=_EACH_CELL_ALONE).returncode == 0
    wanted = np.array([parse_number(text) for text in texts], dtype=float)
    found = np.frombuffer(subprocess.check_output([tmp_path / "main", *texts]))
    np.testing.assert_array_equal(found, to_float32(wanted) if optimize == "size" else wanted)
