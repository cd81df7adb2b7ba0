"""The SQL functions of an extension: their names, their arguments, and the C that each returns."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import product
from typing import NamedTuple

from ....analysis.reasons import baseline
from ....model import Model
from ....support.errors import UnsupportedError
from ....support.options import named
from ...c.literals import DOUBLE, identifiers
from .. import SqlOptions
from ..dialects import DIALECTS
from ..names import NameScope
from . import MOST_ARGUMENTS

_UNSAFE = re.compile(r"[^\w <>=+.,%()-]")  # others mean something in a script or a Makefile


class ResultType(StrEnum):
    NUMBER = "number"
    WHOLE = "whole"
    BOOLEAN = "boolean"
    TEXT = "text"


class CachedArray(NamedTuple):
    """A function of model.h that fills an array, which several SQL functions then share."""

    name: str
    function: str
    size: str


OUTPUTS = CachedArray("outputs", "model_predict", "MODEL_N_OUTPUTS")
SCORES = CachedArray("scores", "model_predict_score", "MODEL_N_SCORES")
CONTRIBUTIONS = CachedArray("contributions", "model_explain", "MODEL_N_CONTRIBUTIONS")
RANKED = CachedArray("ranked", "rank", "2 * MODEL_N_REASONS")


class Result(NamedTuple):
    type: ResultType
    value: str
    """A C expression of the row `x`."""
    array: CachedArray | None = None
    is_null: str | None = None
    """A C condition, under which the function returns NULL."""


class SqlFunction(NamedTuple):
    output: str
    """The column of a query that it stands for."""
    name: str
    """The name in SQL. It is in lower case, so a plain name needs no quotes on PostgreSQL."""
    symbol: str
    """Its name in C."""
    result: Result
    is_renamed: bool
    """Whether the name differs from the output's by more than letter case."""


def functions(model: Model, options: SqlOptions) -> list[SqlFunction]:
    results, scope = _results(model, options), NameScope(DIALECTS[options.dialect])
    wanted = {x: options.name + f"_{x}" * (x != "prediction") for x in results}
    # Engines fold only ASCII letters. A name that needs no change gets the first choice.
    plain = {x: _UNSAFE.sub("_", name).encode().lower().decode() for x, name in wanted.items()}
    ranked = sorted(results, key=lambda x: not plain[x].endswith(x) and x != "prediction")
    names = {output: scope.claim(plain[output]) for output in ranked}
    return [
        SqlFunction(x, names[x], f"sql_{symbol.lower()}", results[x], names[x] != wanted[x].lower())
        for x, symbol in zip(results, identifiers(results), strict=True)
    ]


def _results(model: Model, options: SqlOptions) -> dict[str, Result]:
    results = {}
    if model.classes:
        results["prediction"] = Result(label_type(model), "labels[model_classify(x)]")
    results |= {name: _element(OUTPUTS, at) for at, name in enumerate(model.output_names)}
    if options.gives_scores(model):
        results |= {name: _element(SCORES, at) for at, name in enumerate(model.score_columns)}
    return results | dict(zip(options.reason_names(model), _reasons(model, options), strict=True))


def _reasons(model: Model, options: SqlOptions) -> Iterator[Result]:
    """Yield the results in the order of `reason_names`."""
    if options.reasons and model.forest.n_trees == 1:
        yield Result(ResultType.WHOLE, "model_rule(x)")
        yield Result(ResultType.TEXT, "model_rule_text(model_rule(x))")
    elif options.reasons:
        yield from (Result(ResultType.NUMBER, x) for x in DOUBLE.literals(baseline(model)))
        for column, score in product(model.used_columns, range(model.n_scores)):
            yield _element(CONTRIBUTIONS, column * model.n_scores + score)
    for place in range(0, 2 * (options.top or 0), 2):
        found, value = _element(RANKED, place).value, _element(RANKED, place + 1)
        yield Result(ResultType.TEXT, f"columns[(int){found}].name", RANKED, f"isnan({found})")
        yield value._replace(is_null=f"isnan({found})")


def _element(array: CachedArray, at: int) -> Result:
    return Result(ResultType.NUMBER, f"{array.name}(x)[{at}]", array)


def label_type(model: Model) -> ResultType:
    first = model.classes[0]
    if type(first) is int and any(abs(int(label)) >= 2**63 for label in model.classes):
        raise UnsupportedError("a class does not fit a 64-bit integer: name the classes by text")
    types = {str: ResultType.TEXT, bool: ResultType.BOOLEAN, int: ResultType.WHOLE}
    return next((x for kind, x in types.items() if isinstance(first, kind)), ResultType.NUMBER)


def argument_lists(model: Model, read: Sequence[int], options: SqlOptions) -> list[tuple[int, ...]]:
    """A call passes every column, or only those that the model reads. The count tells which."""
    most, every = MOST_ARGUMENTS[options.dialect], tuple(range(len(model.columns)))
    lists = [x for x in dict.fromkeys([every, tuple(read)]) if 0 < len(x) <= most]
    if not lists:
        raise UnsupportedError(
            f"a function in {DIALECTS[options.dialect].engines} takes at most {most} arguments, "
            f"and this model needs {len(read or every):,}: "
            f"use {named('form', 'view')}",
            "form",
        )
    return lists
