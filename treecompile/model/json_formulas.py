"""Reading the formulas and the lookup tables of model.json."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..support.arrays import Floats
from ..support.errors import ModelError
from ..support.limits import MAX_FORMULA_DEPTH, MAX_LOOKUP_ROWS, MAX_OPERATIONS, check_limit
from .documents import Document, as_number, check_types, entry, items, require_known
from .expressions import Expression, Term, call
from .lookups import LookupTable
from .operations import FEATURE_OPERATIONS


def read_formula(listed: list[Any], tables: Sequence[LookupTable]) -> Expression:
    terms = [listed]
    for term in terms:  # Counting the terms takes far less time than reading them.
        terms += [each for each in term if type(each) is list]
    check_limit(len(terms), MAX_OPERATIONS, "terms in a formula")
    return _read_term(listed, tables, 0)


def _read_term(listed: list[Any], tables: Sequence[LookupTable], depth: int) -> Expression:
    check_limit(depth, MAX_FORMULA_DEPTH, "levels in a formula")
    check_types(listed[:1] or [None], "formula", (str,))
    operation, *arguments = listed
    counts = FEATURE_OPERATIONS | {"column": 1, "lookup": max(len(arguments), 3)}
    require_known("operation", [operation], counts)
    if len(arguments) != counts[operation]:
        raise ModelError(f"a formula gives {operation!r} the wrong number of arguments")
    terms: list[Term] = arguments[: {"column": 1, "lookup": 2}.get(operation, 0)]
    check_types(terms, operation, (int,))
    if operation == "lookup":
        check_types(arguments[2:], operation, (list,))
        if arguments[0] not in range(len(tables)):
            raise ModelError("a formula reads a lookup table that the model does not have")
        terms[0] = tables[arguments[0]]
    terms += [
        _read_term(each, tables, depth + 1) if type(each) is list else as_number(each, "formula")
        for each in arguments[len(terms) :]
    ]
    return call(operation, *terms)


def read_lookup_table(document: Document) -> LookupTable:
    require_known("key", document, ("keys", "values", "default"))
    keys, values = items(document, "keys", list), items(document, "values", list)
    default = _numbers(entry(document, "default", list), "default")
    if not (keys and values) or len({*map(len, keys + values)}) > 1 or len(default) != len(values):
        raise ModelError("a lookup table is empty, or its keys and values differ in length")
    check_limit(len(keys[0]), MAX_LOOKUP_ROWS, "rows in a lookup table")
    return LookupTable(
        np.column_stack([_numbers(each, "keys") for each in keys]),
        np.vstack([np.column_stack([_numbers(each, "values") for each in values]), default]),
    )


def _numbers(listed: list[Any], key: str) -> Floats:
    if not set(map(type, listed)) <= {int, float}:
        listed = [np.nan if each is None else as_number(each, key) for each in listed]
    return np.array(listed, dtype=np.float64)
