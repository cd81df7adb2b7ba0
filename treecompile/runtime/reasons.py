"""Contributions by NumPy, or by compiled C once that saves time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..analysis.contributions import contributions
from ..analysis.reason_options import Method
from ..model import Model
from ..support.arrays import Floats


def fast_contributions(model: Model, rows: NDArray[Any], method: Method = Method.SHAP) -> Floats:
    """Return the contributions of encoded rows, shaped (rows, columns, scores)."""
    return contributions(model, np.asarray(rows, np.float64), method)
