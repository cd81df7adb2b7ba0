"""These ONNX operators change each element by itself: casts, scalers, imputers and encoders."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.arrays import Bools
from ...support.errors import UnsupportedError
from ...support.limits import MAX_FEATURES, check_limit
from ..documents import WHOLE_NUMBER, Document
from ..folding.transforms import (
    DOUBLE,
    SINGLE,
    TO_FLOAT32,
    CodeMap,
    Encode,
    FillMissing,
    FlagMissing,
    Monotone,
    Transform,
    Values,
    as_key,
    compute,
)
from .graph import REMEDY, element_type

Row = list[Transform]
"""The elements of a value in the graph."""

TEXT = np.dtype(object)
TRUNCATION = Monotone(np.trunc, DOUBLE)
_DIGITS = np.dtype(str)  # the type of a whole number that was cast to text
_MATCHES_NAN_SINCE = 4  # the version of ai.onnx.ml
_LABEL_KINDS = {"string": (TEXT, b"_Unused"), "int64": (np.dtype("i8"), -1), "float": (SINGLE, 0.0)}


def cast(row: Row, dtype: np.dtype[Any]) -> Row:
    return [_cast(each, dtype) for each in row]


def _cast(transform: Transform, dtype: np.dtype[Any]) -> Transform:
    before = transform.dtype
    if dtype == before or (before, dtype) == (_DIGITS, TEXT):
        return transform
    if dtype == TEXT and before.kind in "iu":
        return replace(transform, dtype=_DIGITS)
    if before.kind in "fiub" and dtype == SINGLE:
        return transform.then(TO_FLOAT32, dtype)
    if before.kind in "fiub" and dtype == DOUBLE:
        return replace(transform, dtype=dtype)
    if before.kind == "f" and dtype == np.int64:
        return transform.then(TRUNCATION, dtype)
    if before.kind in "iub" and dtype.kind in "iub" and _keeps_values(transform, dtype):
        return replace(transform, dtype=dtype)
    names = ["text" if each.kind in "OU" else each.name for each in (before, dtype)]
    raise UnsupportedError(f"a Cast from {' to '.join(names)} is not supported: {REMEDY}")


def _keeps_values(transform: Transform, dtype: np.dtype[Any]) -> bool:
    if transform.operations and isinstance(last := transform.operations[-1], CodeMap):
        return bool((last.outputs.astype(dtype) == last.outputs).all())
    return np.can_cast(transform.dtype, dtype)


def as_floats(row: Row) -> Row:
    """An operator that is given integers computes in float32."""
    return row if row[0].dtype == DOUBLE else cast(row, SINGLE)


def _combine(row: Row, operation: np.ufunc, constant: Any) -> Row:
    operand = np.broadcast_to(constant, (1, len(row)))[0]
    is_scale = operation in (np.multiply, np.divide)
    if not np.isfinite(operand).all() or (is_scale and not operand.all()):
        raise UnsupportedError(f"an input has a scale of zero, or one that is not finite: {REMEDY}")
    return compute(row, row[0].dtype, operation, operand)


def _scaler(attributes: Document, row: Row) -> Row:
    offset, scale = (np.float32(attributes[key]) for key in ("offset", "scale"))
    return cast(_combine(_combine(as_floats(row), np.subtract, offset), np.multiply, scale), SINGLE)


def _arithmetic(operation: np.ufunc, _: Document, row: Row, constant: NDArray[Any]) -> Row | None:
    is_plain = constant.dtype.kind == "f" and constant.dtype == row[0].dtype
    return _combine(row, operation, constant) if is_plain else None


def _exceeds(values: Values, threshold: Any) -> Values:
    return np.where(np.isnan(values), values, values > threshold)


def _binarizer(attributes: Document, row: Row) -> Row:
    return compute(row, row[0].dtype, _exceeds, np.float32(attributes.get("threshold", 0)))


class _FillListed(FillMissing):
    """This fill replaces only the values that it lists. NaN passes through it."""

    def is_missing(self, values: Values) -> Bools:
        return np.array([value in self.specials for value in values.tolist()], dtype=bool)


def _imputer(attributes: Document, row: Row) -> Row:
    kind = "float" if row[0].dtype.kind == "f" else "int64"
    replaced = as_key(attributes.get(f"replaced_value_{kind}", 0))
    values = np.broadcast_to(attributes[f"imputed_value_{kind}s"], len(row)).tolist()
    fill = _FillListed if kind == "float" and replaced is not math.nan else FillMissing
    return [each.then(fill((replaced,), value)) for each, value in zip(row, values, strict=True)]


def _where(_: Document, flags: Row, fill: NDArray[Any], others: NDArray[Any]) -> Row | None:
    """Read an imputer of text. Converters write it as a LabelEncoder of flags, and a Where."""
    if fill.size != 1 or not isinstance(value := _plain(fill.item()), str):
        return None
    results: Row = []
    for flag, other in zip(flags, others.flat, strict=True):
        match flag.operations[-2:]:
            case (Encode() as encode, CodeMap() as code_map) if isinstance(other, Transform):
                is_of_other = flag.before(-2) == Transform(other.column, other.operations)
            case _:
                return None
        if not is_of_other or code_map.apply(np.array([encode.unseen])).any():
            return None
        texts = tuple(key for key, code in encode.codes.items() if code_map.outputs[code])
        kind = FillMissing if "" in texts else _FillListed
        results.append(other.then(kind(texts, value)))
    return results


def _encoded(transform: Transform, keys: Iterable[Hashable]) -> Transform:
    """Encode a value as the position of its first equal key, or else as the number of keys."""
    codes: dict[Hashable, int] = {}
    for code, key in enumerate(listed := list(keys)):
        if transform.dtype != _DIGITS:
            codes.setdefault(key, code)
        elif WHOLE_NUMBER.fullmatch(str(key)):
            codes.setdefault(int(str(key)), code)
    if "nan" in codes:  # converters and onnxruntime both write a missing text as "nan"
        codes[math.nan] = codes["nan"]
    return transform.then(Encode(codes, len(listed)))


def one_hot(attributes: Document, row: Row) -> Row:
    """An unseen category sets no output, also where onnxruntime is told to raise on it."""
    keys = list(map(_plain, attributes.get("cats_strings") or attributes["cats_int64s"]))
    check_limit(len(keys) * len(row), MAX_FEATURES, "features")
    flags = [CodeMap(len(keys) + 1, np.array([code]), np.ones(1)) for code in range(len(keys))]
    whole = cast(row, np.dtype("i8")) if row[0].dtype.kind == "f" else row
    return [
        x.then(flag, SINGLE) for x in (_encoded(each, keys) for each in whole) for flag in flags
    ]


def label_table(attributes: Document) -> tuple[dict[Hashable, Any], Any, np.dtype[Any]]:
    """Return a LabelEncoder's value for each key, its default value, and the type of those."""
    if "classes_strings" in attributes:  # version 1
        keys = attributes["classes_strings"]
        attributes = {**attributes, "keys_strings": keys, "values_int64s": range(len(keys))}
    keys = next(attributes[key] for key in (*attributes, "keys") if key.startswith("keys"))
    kind = next((each for each in _LABEL_KINDS if f"values_{each}s" in attributes), None)
    values = attributes["values_tensor" if kind is None else f"values_{kind}s"]
    kind = kind or {"O": "string", "f": "float"}.get(values.dtype.kind, "int64")
    dtype, default = _LABEL_KINDS[kind]
    default = np.ravel(attributes.get("default_tensor", attributes.get(f"default_{kind}", default)))
    table: dict[Hashable, Any] = {}
    for key, value in zip(keys, values, strict=True):
        table.setdefault(_plain(key), _plain(value))
    return table, _plain(default[0]), getattr(values, "dtype", dtype)


def _label_encoder(attributes: Document, row: Row) -> Row | None:
    table, default, dtype = label_table(attributes)
    if dtype == TEXT or any(isinstance(x, str) != (row[0].dtype.kind in "OU") for x in table):
        return None
    if attributes["version"] < _MATCHES_NAN_SINCE:
        table.pop(math.nan, None)
    outputs = np.array([*table.values(), default], dtype=np.float64)
    code_map = CodeMap(len(outputs), np.arange(len(outputs)), outputs)
    return [_encoded(each, table).then(code_map, dtype) for each in row]


def _plain(value: Any) -> Hashable:
    return value.decode() if isinstance(value, bytes) else as_key(value)


ELEMENTWISE: dict[str, Callable[..., Row | None]] = {
    "Add": partial(_arithmetic, np.add),
    "Binarizer": _binarizer,
    "Cast": lambda attributes, row: cast(row, element_type(attributes["to"])),
    "Div": partial(_arithmetic, np.divide),
    "Imputer": _imputer,
    "IsNaN": lambda _, row: [each.then(FlagMissing((math.nan,)), np.bool_) for each in row],
    "LabelEncoder": _label_encoder,
    "Mul": partial(_arithmetic, np.multiply),
    "Scaler": _scaler,
    "Sub": partial(_arithmetic, np.subtract),
    "Where": _where,
}
"""Each function takes a node's attributes and inputs. It returns None if it cannot read them."""
