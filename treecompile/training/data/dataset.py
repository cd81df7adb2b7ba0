"""Turning the user's table into what training needs: features, labels and weights."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...model import Column, ColumnType, Feature, Label
from ...model.labels import find_class
from ...runtime.predictions import rarer_class
from ...support.arrays import Floats, Ints
from ...support.errors import DataError, OptionError
from ...support.frames import as_frame, as_pandas
from ...support.names import find_column
from ...support.options import named
from ...tables import ReadOptions
from ...tables.columns import InferredTable, LeftOut
from ...tables.databases import is_url
from ...tables.inference import infer_frame
from ...tables.loading import load_table
from ...tables.recognition import are_dates
from ..option_types import Algorithm
from ..options import Options
from .dates import read_dates
from .labels import combine_weights, read_labels, read_weights

_RARE = 0.2  # one of two classes is rare if it has less than this share of the weight


@dataclass(frozen=True, eq=False)
class Dataset:
    features: tuple[Feature, ...]
    """The table's columns, and then any parts of dates."""
    columns: list[Floats]
    """The values of each feature, as the split search sees them."""
    target: str
    classes: tuple[Label, ...]
    """The classes of the label. A regression has none."""
    positive: int | None
    """The index of the class to find. With two classes, there always is one."""
    labels: Ints | Floats
    """Class indices, or the values to predict."""
    weights: Floats | None
    """Each row's own weight times its class's."""
    row_weights: Floats | None
    """Each row's own weight."""
    left_out: Mapping[str, str]
    """The reason for each column that is not used."""
    skipped: Mapping[str, int]
    """The number of rows that were left out, by the reason."""
    needs_every_column: bool = False
    """Whether the model must keep its columns, because they were given by name or by position."""
    hidden: Mapping[int, Floats] = field(default_factory=dict)
    """The cells of each date column that splits may use only through its parts."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def has_rare_class(self) -> bool:
        if len(self.classes) != 2:
            return False
        totals = np.bincount(self.labels, self.weights, 2)
        return bool(0 < totals.min() < _RARE * totals.sum())

    def weights_of(self, rows: Ints) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def take(self, rows: Ints) -> "Dataset":
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            labels=self.labels[rows],
            weights=None if self.weights is None else self.weights[rows],
            row_weights=None if self.row_weights is None else self.row_weights[rows],
            hidden={at: cells[rows] for at, cells in self.hidden.items()},
        )

    def hiding(self, hidden: list[int]) -> "Dataset":
        """Return a copy in which the split search sees these columns as empty."""
        empty = np.full(len(self), np.nan)
        columns = [empty if at in hidden else cells for at, cells in enumerate(self.columns)]
        return replace(self, columns=columns, hidden={at: self.columns[at] for at in hidden})

    def encoded(self, rows: Ints) -> Floats:
        """Return these rows as the matrix that a model scores. It has no derived features."""
        count = sum(isinstance(feature.source, Column) for feature in self.features)
        matrix = np.empty((count, len(rows)))
        for at, cells in enumerate(matrix):
            cells[:] = self.hidden.get(at, self.columns[at])[rows]
        return matrix.T


def prepare(
    data: Any, label: Any, weight: Any, options: Options, reading: ReadOptions | None = None
) -> Dataset:
    """Read the table. `label` and `weight` each name a column, or hold a value for each row."""
    if label is None:
        raise OptionError("training needs a label: the name of the column to predict", "label")
    reading = replace(reading or ReadOptions(), categorical=options.categorical)
    table, is_positional = _infer(data, reading)
    target, label_table = _column(table, label, "label")
    weight_name, weight_table = ("", None) if weight is None else _column(table, weight, "weight")
    roles = {target: "label"} if label_table is table else {}
    if weight_table is table and roles.setdefault(weight_name, "weight") != "weight":
        raise OptionError(f"column {target!r} cannot be both the label and the weight", "weight")

    categorical = tuple(find_column(name, table.cells) for name in options.categorical)
    options = replace(options, categorical=categorical)
    classes, labels, has_label = read_labels(target, label_table, options)
    given = weight_table and table.options.mask_tokens(weight_table.cells[weight_name])
    row_weights = None if given is None else read_weights(weight_name, given, has_label)
    weights = combine_weights(row_weights, classes, labels, has_label, options)
    is_kept = has_label if weights is None else has_label & (weights > 0)
    skipped = {"without a label": ~has_label, "of no weight": has_label & ~is_kept}
    is_file = isinstance(data, str | os.PathLike) and not is_url(data)
    features, left_out = _features(table, roles, options, is_positional, is_file)
    dataset = Dataset(
        features=tuple(features),
        columns=list(features.values()),
        target=target,
        classes=classes,
        positive=_positive(classes, labels[is_kept], options),
        labels=labels,
        weights=weights,
        row_weights=row_weights,
        left_out=left_out,
        needs_every_column=is_positional or bool(options.features),
        skipped={why: int(rows.sum()) for why, rows in skipped.items() if rows.any()},
    )
    return dataset if is_kept.all() else dataset.take(is_kept.nonzero()[0])


def _positive(classes: tuple[Label, ...], labels: Ints | Floats, options: Options) -> int | None:
    if options.threshold is not None and len(classes) != 2:
        message = f"is for two classes, and this label has {len(classes)}"
        raise OptionError(f"{named('threshold')} {message}", "threshold")
    if options.positive is not None:
        return find_class(classes, options.positive, "positive")
    return rarer_class(labels) if len(classes) == 2 else None


def _infer(data: Any, reading: ReadOptions) -> tuple[InferredTable, bool]:
    """Return the table, and whether its columns are known only by their positions."""
    if isinstance(data, str | os.PathLike):
        table, is_positional = load_table(data, reading), False
    else:
        reading.check_for_frame()
        frame = as_frame(data)
        keys: list[Any] = frame.columns.tolist()
        is_positional = keys == list(range(len(keys)))
        names = [f"x{key}" if is_positional and frame is not data else str(key) for key in keys]
        for name, count in Counter(names).most_common(1):
            if count > 1:
                raise DataError(f"the table has {count} columns named {name!r}")
        columns = (cells for _, cells in frame.items())
        table = infer_frame(dict(zip(names, columns, strict=True)), reading)
    if not len(next(iter(table.cells.values()), ())):
        raise DataError("the table has no rows")
    return table, is_positional


def _column(table: InferredTable, given: Any, role: str) -> tuple[str, InferredTable]:
    """Return the name and the table of the label or the weight. Separate values get a new table."""
    if isinstance(given, str | int):
        return find_column(str(given), table.cells), table
    given, n_rows = as_pandas(given), len(next(iter(table.cells.values())))
    if np.shape(given) != (n_rows,):
        raise DataError(
            f"the {role} must be a column's name or one value for each of the {n_rows:,} rows, "
            f"but its shape is {np.shape(given)}"
        )
    name = given.name if isinstance(getattr(given, "name", None), str) else role
    return name, infer_frame({name: pd.Series(given)}, table.options)


def _features(
    table: InferredTable,
    roles: Mapping[str, str],
    options: Options,
    is_positional: bool,
    is_file: bool,
) -> tuple[dict[Feature, Floats], dict[str, LeftOut]]:
    wanted = {find_column(name, table.cells) for name in options.features}
    dropped = {find_column(name, table.cells) for name in options.drop}
    if taken := sorted(wanted & roles.keys()):
        raise OptionError(
            f"column {taken[0]!r} is the {roles[taken[0]]}, not a feature", "features"
        )
    features, left_out = {}, {}
    for name, cells in table.cells.items():
        if name in roles or name in dropped or (wanted and name not in wanted):
            continue
        is_categorical = name in options.categorical or isinstance(cells.dtype, pd.CategoricalDtype)
        is_wanted = is_positional or name in wanted or name in options.categorical
        found = (inferred := table.column(name)).describe(is_categorical, is_wanted)
        if _holds_dates(found) and not is_categorical and options.algorithm is not Algorithm.ID3:
            found = read_dates(inferred, table.options, is_file) or found
        if found is LeftOut.EMPTY and is_positional:  # the later columns must keep their positions
            features[Feature(Column(name))] = np.full(len(cells), np.nan)
        elif isinstance(found, LeftOut):
            left_out[name] = found
        else:
            features[make_feature(*found, is_categorical, table.options)] = found[1]
    if not features:
        reasons = "".join(f"; {name!r} is left out ({why})" for name, why in left_out.items())
        raise DataError(f"the table has no column to learn from{reasons}")
    numeric = [feature.name for feature in features if not feature.categories]
    if numeric and options.algorithm is Algorithm.ID3:
        raise OptionError(
            f"ID3 splits only on categories, and column {numeric[0]!r} is numeric: pass "
            f"{named('categorical', numeric[0])}, or use C4.5 ({named('algorithm', 'c45')})",
            "algorithm",
        )
    return features, left_out


def _holds_dates(found: tuple[Column, Floats] | LeftOut) -> bool:
    """Return whether these are dates. If the user asked for them, they came as categories."""
    if isinstance(found, LeftOut):
        return found is LeftOut.DATE
    return found[0].type is ColumnType.TEXT and are_dates(list(found[0].categories))


def make_feature(
    column: Column, values: Floats, is_categorical: bool, reading: ReadOptions
) -> Feature:
    if column.type is not ColumnType.NUMBER:
        return Feature(column)
    # Adding zero turns -0.0 into 0.0.
    distinct = np.unique(values[np.isfinite(values)] + 0.0).tolist() if is_categorical else []
    categories = tuple(int(x) if x.is_integer() and abs(x) < 2**53 else x for x in distinct)
    return Feature(column, categories, missing_spans=tuple((x, x) for x in reading.missing_numbers))
