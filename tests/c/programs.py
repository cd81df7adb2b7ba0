"""Generated C linked into a program, for any compiler or emulator."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np

from tests.support.tools import program
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.regions import Regions
from treecompile.lowering.program import lower
from treecompile.targets import TARGETS, parse_options

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]

# Each batch lies in a block of exactly its size, and off any vector's alignment.
_MAIN = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "model.h"

static void score(const model_value *rows, size_t n, int one_call)
{
    model_value *in = (model_value *)malloc((n * MODEL_N_FEATURES + 1) * sizeof *in);
    model_value *out = (model_value *)malloc((n * MODEL_N_OUTPUTS + 1) * sizeof *out);
    memcpy(in + 1, rows, n * MODEL_N_FEATURES * sizeof *in);
    if (one_call)
        model_predict_batch(in + 1, n, out + 1);
    for (size_t row = 0; row < n && !one_call; row++)
        model_predict(in + 1 + row * MODEL_N_FEATURES, out + 1 + row * MODEL_N_OUTPUTS);
    fwrite(out + 1, sizeof *out, n * MODEL_N_OUTPUTS, stdout);
    free(in);
    free(out);
}

int main(int argc, char **argv)
{
    const size_t n = (size_t)atol(argv[argc - 1]);
    model_value *rows = (model_value *)malloc(n * MODEL_N_FEATURES * sizeof *rows);
    if (fread(rows, MODEL_N_FEATURES * sizeof *rows, n, stdin) != n)
        return 1;
    model_predict_batch(NULL, 0, NULL);
    score(rows, n, 0);
    score(rows, n, 1);
    for (size_t done = 0, size = 0; done < n; done += size) {
        size = size + 1 + size / 2 < n - done ? size + 1 + size / 2 : n - done;
        score(rows + done * MODEL_N_FEATURES, size, 1);
    }
    free(rows);
    return 0;
}
"""


def probes(model, limit=2500):
    return probe_rows(Regions(model.forest, model.features), limit)


def generated(model, **options):
    """Not simplified first, so that the code keeps the model's odd corners."""
    parsed = parse_options("c", **options)
    program = replace(lower(model, parsed.optimize, parsed), model=model)
    return TARGETS["c"].print(program, parsed, Path("model.c"))


def link(folder, code, compiler, *flags, main=_MAIN):
    for name, text in (
        ("model.c", code.source),
        ("model.h", code.companions[Path("model.h")]),
        ("main.c", main),
    ):
        (folder / name).write_text(text, encoding="utf-8")
    command = [program(compiler), *flags, "model.c", "main.c", "-lm", "-o", "main"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def answers(folder, code, rows, compiler, *flags, emulator=None):
    """The outputs row by row, in one batch, and in batches of growing size."""
    linked = link(folder, code, compiler, *flags)
    assert linked.returncode == 0, linked.stderr
    command = [*([program(emulator)] if emulator else []), folder / "main", str(len(rows))]
    ran = subprocess.run(command, input=rows.tobytes(), capture_output=True, timeout=100)
    assert ran.returncode == 0, ran.stderr.decode()
    return np.frombuffer(ran.stdout, rows.dtype).reshape(3, len(rows), -1)


def assert_same_bits(folder, model, *command, code=None, emulator=None):
    """For a model with no link, whose sums in tree order leave nothing to rounding."""
    rows = probes(model)
    code = code or generated(model, optimize="speed")
    for found in answers(folder, code, rows, *command, emulator=emulator):
        np.testing.assert_array_equal(found, model.scores(rows))
