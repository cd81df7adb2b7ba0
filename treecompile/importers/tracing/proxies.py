"""While a step is traced, its code gets proxies for the functions of NumPy and pandas.

NumPy hands most calls to a symbolic table by itself. `np.asarray`, `np.c_` and all of pandas do
not, so for the time of one run, the names for them in the step's modules are bound to proxies. A
proxy calls the real function unless it is given a symbolic table. No library is changed, and other
threads get the real attributes of a module.
"""

import builtins
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from .functions import ColumnStacker
from .symbolic import ALL_ROWS, FUNCTIONS, Symbolic
from .values import is_tracing, refuse

_MODELLED = ("numpy", "pandas", "scipy", "sklearn")
_LIBRARIES = {*_MODELLED, *sys.stdlib_module_names} - {"__main__"}
_BINDING = threading.RLock()
_CLOCK = {"now", "today", "utcnow"}


def is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


class _Proxy:
    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._real, name)
        return proxy_for(attribute) if is_tracing() else attribute

    def __eq__(self, other: Any) -> bool:
        return other is self or other is self._real

    def __hash__(self) -> int:
        return hash(self._real)

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, self._real)

    def __or__(self, other: Any) -> Any:
        return self._real | getattr(other, "_real", other)

    __ror__ = __or__

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        real, given = self._real, [*arguments, *keywords.values()]
        if not is_tracing() or (real is len and not isinstance(arguments[0], Symbolic)):
            return real(*arguments, **keywords)
        if real is type:  # so that `type(X) is pd.DataFrame` holds, as it does for a real frame
            return proxy_for(given[0].__class__) if len(given) == 1 else type(*arguments)
        is_followed = _has_table(given) or (real is pd.DataFrame and not given)
        return (FUNCTIONS[real] if is_followed else real)(*arguments, **keywords)


_cached_proxy = cache(_Proxy)


def _has_table(given: Any) -> bool:
    if isinstance(given, Mapping | list | tuple):
        return any(map(_has_table, given.values() if isinstance(given, Mapping) else given))
    return isinstance(given, Symbolic) or given is ALL_ROWS


def proxy_for(real: Any) -> Any:
    if real is np.c_:
        return ColumnStacker()
    if type(real) is partial and (function := proxy_for(real.func)) is not real.func:
        return partial(function, *real.args, **real.keywords)
    is_module = isinstance(real, ModuleType) and real.__name__.partition(".")[0] in _MODELLED
    is_replaced = is_module or real is type or any(real is each for each in FUNCTIONS)
    return _cached_proxy(real) if is_replaced else real


def _names(code: CodeType) -> set[Any]:
    """Return the global names, attributes and constant texts of a function and its inner ones."""
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return {*code.co_names, *(x for x in code.co_consts if isinstance(x, str))}.union(*inner)


def _reachable(start: Any, owner: Any) -> dict[FunctionType, set[Any]]:
    """Find the user's functions that a call may lead to, with the names in each."""
    found: dict[FunctionType, set[Any]] = {}
    pending, holders = [start], [owner, *type(owner).__mro__]
    while pending:
        match each := pending.pop():
            case MethodType() | staticmethod() | classmethod():
                pending.append(each.__func__)
            case partial():
                pending += [each.func, *each.args, *each.keywords.values()]
            case dict():
                pending += filter(callable, each.values())
            case FunctionType() if is_library(each.__globals__.get("__name__")):
                pending.append(getattr(each, "__wrapped__", None))
            case FunctionType() if each not in found:
                names = found[each] = _names(each.__code__)
                used = [each.__globals__[name] for name in names & each.__globals__.keys()]
                modules = [x for x in used if type(x) is ModuleType and not is_library(x.__name__)]
                for holder in (*holders, *modules):
                    attributes = getattr(holder, "__dict__", {})
                    pending += [attributes[name] for name in names & attributes.keys()]
                pending += [*used, *(cell.cell_contents for cell in each.__closure__ or ())]
    return found


def _bind(real: Any, assign: Callable[[Any], None], restore: ExitStack) -> None:
    if (other := proxy_for(real)) is not real:
        assign(other)
        restore.callback(assign, real)


@contextmanager
def bind_proxies(function: Any, owner: Any) -> Iterator[None]:
    """Bind the proxies for one run. The function may use the methods and attributes of `owner`."""
    with _BINDING, ExitStack() as restore:
        for each, names in _reachable(function, owner).items():
            if names & _CLOCK - {*vars(owner), *each.__globals__}:
                refuse("it reads the clock: pass the date in as a column or a constant")
            namespace = each.__globals__
            for name in names & {"len", "type"} - namespace.keys():
                namespace[name] = proxy_for(getattr(builtins, name))
                restore.callback(namespace.pop, name)
            for name in names & namespace.keys():
                _bind(namespace[name], partial(namespace.__setitem__, name), restore)
            for cell in each.__closure__ or ():
                _bind(cell.cell_contents, partial(setattr, cell, "cell_contents"), restore)
        yield
