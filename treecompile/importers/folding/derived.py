"""This module decides which derived features a folded model needs, and names them."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...analysis.formula_text import format_formula
from ...model import ColumnType, Draft, Feature, Formula
from ...model.cells import encode_column
from ...model.rebinding import Rebinding
from ...support.errors import UnsupportedError
from .columns import ColumnUsage
from .formulas import derive, express
from .tabulation import Replace, up_to_tabulation
from .transforms import (
    ColumnOperation,
    FillMissing,
    Monotone,
    Preprocessing,
    Transform,
    is_nan,
)


def name_formulas(
    preprocessing: Preprocessing, transforms: Sequence[Transform], names: Sequence[object]
) -> list[Transform]:
    """Give formulas the names that a step has for its outputs.

    The named formula must have the values of that output. So for `100 * (a / b)` it includes the
    product. No formula can compute `log(a / b)`, so there `a / b` gets no name.
    """
    named, results = preprocessing.formula_names, list(transforms)
    for index in sorted(
        range(min(len(names), len(transforms))), key=lambda at: len(transforms[at].operations)
    ):
        transform, name = transforms[index], names[index]
        if transform.column < len(preprocessing.names) or transform.column in named:
            continue
        operations = transform.operations
        count = max((at + 1 for at, x in enumerate(operations) if not _keeps_units(x)), default=0)
        if isinstance(name, str) and not transform.is_discrete:
            with suppress(UnsupportedError):
                results[index] = _rebased(preprocessing, transform, count)
                named.setdefault(results[index].column, name)
    return results


def _keeps_units(operation: ColumnOperation) -> bool:
    if isinstance(operation, Monotone):
        return operation.function in (np.clip, np.positive)
    return isinstance(operation, Replace | FillMissing)


def _rebased(
    preprocessing: Preprocessing, transform: Transform, count: int, owner: object = None
) -> Transform:
    """Compute a transform's first `count` operations in a formula, instead of folding them."""
    source = derive(preprocessing, express(preprocessing, transform.before(count)), owner=owner)
    return Transform(source.column, transform.operations[count:], transform.dtype)


def add_column_copies(preprocessing: Preprocessing, usages: Sequence[ColumnUsage]) -> bool:
    """Give a copy of a column to each use that makes some of its numbers missing.

    For example, log makes negative numbers missing. If a missing cell is filled first, or another
    use keeps those numbers, each split would otherwise need a guard, which copies a subtree. Return
    whether any output has changed.
    """
    before = list(preprocessing.outputs)
    for usage in usages:
        for transform, _, position in usage.uses:
            last = _last_masking(transform)
            if last is None or usage.type is not ColumnType.NUMBER:
                continue
            earlier = transform.operations[: transform.operations.index(last)]
            fills = [at + 1 for at, each in enumerate(earlier) if isinstance(each, FillMissing)]
            is_shared = all(last in use.transform.operations for use in usage.uses)
            # The feature computes as many of the fills as a formula can. Guards handle the rest.
            for count in reversed(fills if is_shared else [0, *fills]):
                with suppress(UnsupportedError):
                    preprocessing.outputs[position] = _on_copy(
                        preprocessing, transform, count, last
                    )
                    break
    return preprocessing.outputs != before


def _last_masking(transform: Transform) -> Replace | None:
    """Return the last operation that makes some numbers missing, unless categories can do that."""
    for each in reversed(up_to_tabulation(transform)):
        if isinstance(each, Replace):
            pairs = zip(each.specials, each.results, strict=True)
            masked = [np.ravel(x) for x, result in pairs if is_nan(result) and type(x) is not str]
            has_infinity = any(np.isinf(ends[0]) and ends[0] == ends[-1] for ends in masked)
            if has_infinity or (masked and not transform.is_discrete):
                return each
    return None


def _on_copy(
    preprocessing: Preprocessing, transform: Transform, count: int, masking: Replace
) -> Transform:
    copy = _rebased(preprocessing, transform, count, owner=masking)
    names = dict(enumerate(preprocessing.names)) | preprocessing.formula_names
    if transform.column in names:
        name = f"{names[transform.column]} before {masking.name}"
        preprocessing.formula_names.setdefault(copy.column, name)
    return copy


def with_formulas(
    draft: Draft, features: Sequence[Feature], preprocessing: Preprocessing
) -> tuple[Feature, ...]:
    """Return the columns' features and the formulas that splits test, and renumber the splits."""
    count = len(preprocessing.names)
    kept, columns = list(features[:count]), [each.column for each in features[:count]]
    texts = {at: codes for at, codes in preprocessing.texts.items() if codes}
    encodings = {at: encode_column(columns[at], list(codes)) for at, codes in texts.items()}
    rebind, taken = Rebinding(range(count), encodings), set(preprocessing.names)
    formulas = [formula for formula, _ in preprocessing.formulas]
    splits = np.flatnonzero((draft.left >= 0) & (draft.feature >= count))
    tested, positions = np.unique(draft.feature[splits], return_inverse=True)
    draft.feature[splits] = count + positions
    for index in tested.tolist():
        formula = rebind(Formula("", formulas[index - count]))
        wanted = preprocessing.formula_names.get(index)
        name = wanted or format_formula(columns, formula.expression)
        name = claim_name(name, taken, ["derived"] if name in preprocessing.names else [])
        kept.append(replace(features[index], source=replace(formula, name=name)))
    return tuple(kept)


def claim_name(wanted: str, taken: set[str], endings: Sequence[str] = ()) -> str:
    """Add a name to `taken`. If it is there already, it gets one of the endings, or a number."""
    name, remaining = wanted, itertools.chain(endings, itertools.count(2))
    while name in taken:
        name = f"{wanted} ({next(remaining)})"
    taken.add(name)
    return name
