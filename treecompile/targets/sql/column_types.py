"""The SQL types of the table's columns, which are settled when the SQL is built."""

import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

from ...model import Column, ColumnType, Model
from ...support.errors import OptionError, suggestion
from ...support.options import OptionType, named


class TypeFamily(StrEnum):
    """SQL types that are read in the same way. Each value is a pattern for their names."""

    TEXT = (
        r"n?(var)?char2?|(tiny|medium|long|n|ci)?text|(fixed)?string|bpchar|character( varying)?"
        r"|enum\d*|uuid|uniqueidentifier|clob"
    )
    BOOLEAN = r"bool(ean)?|bit"
    INTEGER = r"u?(tiny|small|medium|big|huge|byte)?int(eger|\d+)?|long|(small|big)?serial|year"
    DECIMAL = r"(big)?(decimal|numeric)|number|(small)?money"
    FLOAT = r"double( precision)?|float\d*|real"
    DATE = r"date(32)?|(small)?datetime(2|64|offset)?|timestamp(_?[a-z]{1,3}| with.* time zone)?"


class DeclaredType(NamedTuple):
    """A column's type, by the name that a user or the engine's catalog gives it."""

    sql: str
    """The type as it was written. It is empty if nobody declared one: the model's is assumed."""
    family: TypeFamily
    name: str = ""
    """The name of the type in lower case, without its size or other details."""
    size: int | None = None
    scale: int | None = None
    """The digits after the decimal point, if the type states them."""
    is_enforced: bool = False
    """Whether the column is in a STRICT table. Any other SQLite column can hold any type."""

    @classmethod
    def parse(cls, sql: str) -> "DeclaredType":
        bare = re.sub(r"(nullable|lowcardinality)\(| unsigned| zerofill|[)]", "", sql.lower())
        bare, is_enforced = re.subn(r" strict$", "", bare.strip())
        bare = re.sub(r"(?<=timestamp) ?\(\d+|(?<=datetime64)\(.*", "", bare)
        if found := re.fullmatch(r"([\w ]+?) *(?:\((?:(\d+)|max|'.*)(?:, *(\d+))?)?", bare):
            name, size = found[1], int(found[2]) if found[2] else None
            for family in (each for each in TypeFamily if re.fullmatch(each, name)):
                scale = int(found[3] or 0) if family is TypeFamily.DECIMAL and size else None
                if scale == 0 or (name == "bit" and size not in (None, 1)):
                    family = TypeFamily.INTEGER
                return cls(sql, family, name, size, scale, bool(is_enforced))
        raise ValueError(_WANTED, f"; {sql!r} is not a text, boolean, numeric or date type")

    @property
    def is_padded(self) -> bool:
        return self.name in ("char", "nchar", "character", "bpchar")

    @property
    def may_be_float32(self) -> bool:
        """Whether it may have single precision. REAL and FLOAT are doubles only in some engines."""
        is_double = self.is_enforced or re.fullmatch(r"double.*|float(8|64)", self.name)
        return self.family is TypeFamily.FLOAT and not is_double

    def holding(self, number: float) -> float | Decimal:
        """Convert a number to what a driver returns for it from a column of this type."""
        if self.scale and math.isfinite(number) and round(number, self.scale) == number:
            return Decimal(f"{Decimal(str(number)):.{self.scale}f}")
        return float(number) if self.family is TypeFamily.FLOAT else number


def unpadded_texts(column: Column, type: DeclaredType) -> dict[str, str]:
    """Map text without its padding to the category or missing token that a CHAR(n) cell means.

    Where two categories differ only in their padding, the one of n characters is chosen.
    """
    texts = *column.missing_texts, *column.categories
    ranked = sorted(texts, key=lambda text: (len(text) == type.size, not text.endswith(" ")))
    return {text.rstrip(" "): text for text in ranked}


def without_padding(column: Column, type: DeclaredType, cells: Iterable[Any]) -> list[Any]:
    """Give the cells of a CHAR(n) column the padding that the model's categories have."""
    texts = unpadded_texts(column, type)
    return [x if x is None else texts.get(bare := x.rstrip(" "), bare) for x in cells]


def _declarations(value: Any) -> dict[str, DeclaredType]:
    if not isinstance(value, Mapping) or not all(isinstance(x, str) for x in value.values()):
        raise ValueError(_WANTED)
    return {str(name): DeclaredType.parse(sql) for name, sql in value.items()}


def _from_command(arguments: list[str]) -> Any:
    pairs = [argument.rsplit("=", 1) for argument in arguments]
    return dict(pairs) if all(len(pair) == 2 for pair in pairs) else arguments


def _to_command(types: Mapping[str, DeclaredType]) -> list[str]:
    return [f"{name}={type.sql}" for name, type in types.items()]


_WANTED = "columns with their SQL types, such as age=TEXT"
DECLARATIONS = OptionType(_declarations, list[str], "COLUMN=SQLTYPE", _from_command, _to_command)


def column_types(model: Model, declared: Mapping[str, DeclaredType] | None) -> list[DeclaredType]:
    """Return the SQL type of each column. A boolean is read by its text, which suits any type."""
    declared, names = declared or {}, model.column_names
    for name in (name for name in declared if name not in names):
        problem = f"{named('types')} names {name!r}, which is not a column of the model"
        raise OptionError(f"{problem}: {suggestion(name, names)}", "types")
    families = {ColumnType.NUMBER: TypeFamily.FLOAT, ColumnType.DATE: TypeFamily.DATE}
    return [
        declared.get(column.name, DeclaredType("", families.get(column.type, TypeFamily.TEXT)))
        for column in model.columns
    ]
