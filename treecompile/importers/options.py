"""The options tell an importer what the model itself does not record."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

from ..model import Label
from ..support.errors import OptionError
from ..support.names import restore_names
from ..support.options import (
    CLASS,
    PROBABILITY,
    SWITCH,
    THRESHOLD_HELP,
    OptionSet,
    OptionType,
    accepting,
    choice,
    named,
    number,
    option,
)
from .documents import as_python
from .formats import ModelFormat
from .given import has_column_names, is_sparse, read_given


class Rounds(StrEnum):
    BEST = "best"
    ALL = "all"


def _list_of(convert: Callable[[Any], Any], parse: Callable[[str], list[Any]]) -> OptionType:
    def is_list(value: Any) -> bool:
        return isinstance(value, Iterable) and not (isinstance(value, str) and value)

    check = accepting("a list", is_list, lambda values: tuple(map(convert, values)))
    return OptionType(check, str, "A,B,...", parse)


def _parse_names(line: str) -> list[str]:
    """The command takes one line of CSV, so that a name with a comma can be quoted."""
    return next(csv.reader(line.splitlines(keepends=True), skipinitialspace=True), [])


def _parse_labels(line: str) -> list[Any]:
    names = _parse_names(line)
    are_integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names)
    return [int(name) if are_integers else name for name in names]


_NAMES = _list_of(str, _parse_names)


@dataclass(frozen=True)
class ImportOptions(OptionSet):
    """The keywords of `load` and `convert`. `formats` limits an option to some libraries."""

    data: Any = option(
        None,
        OptionType(lambda data: data, str, "DATA"),
        "The training table: it gives names of columns and categories, and checks the import.",
    )
    label: str | None = option(
        None, OptionType(str, metavar="COLUMN"), "The column that the model predicts."
    )
    feature_names: tuple[str, ...] | None = option(
        None, _NAMES, "Names for the model's columns, in its order."
    )
    classes: tuple[Label, ...] | None = option(
        None, _list_of(as_python, _parse_labels), "Labels for the model's classes, in its order."
    )
    category_columns: tuple[str, ...] | None = option(
        None,
        _NAMES,
        "LightGBM, XGBoost: the columns that were pandas categories.",
        formats=(ModelFormat.LIGHTGBM, ModelFormat.XGBOOST),
    )
    missing_value: float | None = option(
        None,
        number("a number", lambda _: True, "NUMBER"),
        "XGBoost: the number given as `missing=`, which files omit.",
        formats=(ModelFormat.XGBOOST,),
    )
    rounds: Rounds | None = option(
        None,
        choice(Rounds),
        "XGBoost: the rounds to keep after early stopping. By default, best for a wrapper's "
        "file and all for a Booster's.",
        formats=(ModelFormat.XGBOOST,),
    )
    positive: Label | None = option(None, CLASS, "The class that metrics and a threshold are for.")
    threshold: float | None = option(None, PROBABILITY, THRESHOLD_HELP)
    trust_pickle: bool = option(False, SWITCH, "Load a pickle or joblib file. That runs its code.")

    data_key: str = "data"
    """The name of `data` in messages. In most commands, `--data` is the table to score."""
    given: Any = None
    """The caller's own object for `data`, or None for a file. `data` itself is a pandas frame."""
    knows_sparsity: bool = False
    """Whether `data`, or the steps before the model, show if it gets a sparse matrix."""
    signature_names: tuple[str, ...] = ()
    """The columns that an MLflow folder lists."""
    signature_dtypes: tuple[str, ...] = ()
    """The NumPy type of each of those columns, or one type for all."""

    @classmethod
    def parse(cls, **keywords: Any) -> Self:
        options = super().parse(**keywords)
        if options.data is None:
            return options
        table, given = read_given(options.data)
        return replace(options, data=table, given=given, knows_sparsity=given is not None)

    def with_table(self, table: Any) -> Self:
        """Replace `data` with a frame that gives names and categories, but not types."""
        return replace(self, data=table, given=None)

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.given)

    @property
    def has_column_names(self) -> bool:
        """Whether `data` is a table, and not an array or a sparse matrix."""
        return self.data is not None and (self.given is None or has_column_names(self.given))

    def cells_of(self, names: Sequence[str]) -> list[Any]:
        """Return the cells in `data` of each of a model's columns, or None for an absent column."""
        columns = self.data_columns
        if not self.has_column_names:
            return [columns.get(str(index)) for index in range(len(names))]
        is_renamed = len(self.feature_names or ()) == len(names)
        wanted = (is_renamed and self.feature_names) or names
        return [columns.get(name) for name in restore_names(wanted, columns)]

    @cached_property
    def data_columns(self) -> dict[str, Any]:
        """The cells of `data` by column name, without the label."""
        items = () if self.data is None else self.data.items()
        return {str(name): cells for name, cells in items if str(name) != self.label}

    def check_for(self, form: ModelFormat) -> None:
        """Refuse an option that would have no effect on a model of this format."""
        for key, declared in self.declared().items():
            formats = declared.facts.get("formats", ModelFormat)
            if getattr(self, key) is not None and form not in formats:
                sources = " or ".join(formats)
                raise OptionError(f"{named(key)} is only for importing from {sources}", key)
