"""`apply` and `map` give a function one cell or one row at a time. This module traces it."""

import dis
from collections.abc import Mapping, Sequence
from functools import wraps
from inspect import unwrap
from typing import Any, Literal

from .values import refuse_branching, scope_of_run


def call_on_cells(function: Any, table: Any, unit: Literal["cell", "row"]) -> Any:
    """The function gets a symbolic table of one row in place of the cell or the row."""
    # A symbolic table cannot see `is` or `isinstance`, so look for branches in the code.
    plain = unwrap(function)
    if code := getattr(getattr(plain, "func", plain), "__code__", None):
        has_jump = any("JUMP" in x.opname and "IF" in x.opname for x in dis.Bytecode(code))
        if has_jump or {"isinstance", "type"} & set(code.co_names):
            refuse_branching()
    scope = scope_of_run()
    before, scope.applied_to = scope.applied_to, unit
    try:
        return function(table)
    finally:
        scope.applied_to = before


def with_arguments(function: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    return wraps(function, (), ())(lambda first: function(first, *arguments, **keywords))
