"""The column names, classes and baseline that the code declares must match the model's."""

from collections.abc import Sequence

import numpy as np

from ..analysis.reasons import baseline
from ..model import Model
from ..support.errors import ExecutionError
from ..targets.job import Declared
from ..targets.target import BuildOptions


def check_declarations(declared: Declared | None, model: Model, options: BuildOptions) -> None:
    if declared is None:
        raise ExecutionError("the code does not declare its columns and classes")
    _check_names(declared.titles[0], declared.columns, model.column_names)
    _check_names(declared.titles[1], declared.classes, model.classes)
    if options.needed_method(model):
        given, right = np.ravel(declared.baseline), baseline(model)
        allowed = (1e-5 if options.is_single else 1e-9) * model.largest_sums() / model.divisor
        if given.shape != right.shape or not (np.abs(given - right) <= allowed).all():
            raise ExecutionError(f"the code's baseline is {given.tolist()}, not {right.tolist()}")


def _check_names(title: str, found: Sequence[object], wanted: Sequence[object]) -> None:
    if len(found) != len(wanted):
        raise ExecutionError(f"{title} has {len(found)} names, but the model has {len(wanted)}")
    for position, (theirs, ours) in enumerate(zip(found, wanted, strict=True)):
        # Python takes True and 1 for one value, but a caller would not.
        if theirs != ours or isinstance(theirs, bool) != isinstance(ours, bool):
            raise ExecutionError(
                f"{title} has {theirs!r} at position {position}, where the model has {ours!r}"
            )
