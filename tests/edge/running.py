"""Calling generated C on this machine, without the code of `verify`."""

import ctypes

import numpy as np

from treecompile.targets.c.compiler import compile_library

LAYOUTS = ["readable", "speed", "size", "latency"]
_LOOP = """
void classify_all(const {type} *x, size_t n, int *out)
{{
    for (size_t row = 0; row < n; row++)
        out[row] = model_classify(x + row * MODEL_N_FEATURES);
}}
"""


def load(source, folder):
    return ctypes.CDLL(str(compile_library(source, folder)))


def classify(source, rows, folder):
    rows, out = np.ascontiguousarray(rows), np.empty(len(rows), np.intc)
    loop = _LOOP.format(type="model_input" if rows.dtype.kind == "i" else "model_value")
    load(source + loop, folder).classify_all(rows.ctypes, ctypes.c_size_t(len(rows)), out.ctypes)
    return out
