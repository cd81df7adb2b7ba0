"""Reading a table in batches, when a model's columns say what type each one has."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..model.cells import encode_column
from ..model.columns import UNSEEN, Column, ColumnType
from ..model.grammar import NUMBER_WORDS
from ..support.arrays import Bools, Floats
from ..support.errors import DataError, suggestion
from ..support.names import find_column, match_columns
from ..support.options import named
from ..support.wording import counted, plain_number
from .cells import Texts, pandas_tokens
from .dates import DateReader
from .layout import by_position
from .numbers import USUAL_TOKENS, read_either_way
from .oddities import ambiguity_error, without_totals, word_error
from .table import Batch, Table

# These become plain numbers such as "1", which read the same with either decimal separator.
_NUMBER_WORDS = {word: plain_number(value) for word, value in NUMBER_WORDS.items()}


class EncodedBatch(NamedTuple):
    rows: Floats
    """The encoded rows. A column that was not read is NaN."""
    texts: dict[int, Texts]
    """The columns that are not numeric, by their positions."""
    extra: dict[str, pd.Series]
    """Further columns, as they were saved."""


class ColumnReader:
    """Reads `columns` from a table. Those at the positions in `needed` must be present."""

    def __init__(self, table: Table, columns: Sequence[Column], needed: Collection[int]) -> None:
        self._table, self._options = table, table.options
        self._columns, self._needed = columns, set(needed)
        self._names = _find_columns([column.name for column in columns], needed, table.names)
        self._has_unseen: set[str] = set()
        self._has_zeros: set[str] = set()
        self._date_readers = {
            each.name: DateReader(
                {*each.missing_tokens, *table.options.missing},
                table.options.notify,
                each.date_order,
            )
            for at, each in enumerate(columns)
            if each.type is ColumnType.DATE and at in self._needed
        }
        self._pandas_tokens = set() if table.copy_column else pandas_tokens(columns)
        self._rows_before = 0
        self.batch: Batch | None = None
        """The batch that was read last."""

    def batches(self, extra: Sequence[str], reads_all: bool = False) -> Iterator[EncodedBatch]:
        """Read the needed columns (with `reads_all`, all that are there) and the `extra` ones."""
        extra_names = {name: find_column(name, self._table.names) for name in extra}
        names = {at: name for at, name in self._names.items() if reads_all or at in self._needed}
        as_text = {x for at, x in names.items() if self._columns[at].type is not ColumnType.NUMBER}
        as_text.update(extra_names.values())
        # If the table has only the model's columns, an empty row has all of them missing. In any
        # other table, an empty row was left behind by a spreadsheet.
        for batch in self._table.batches(len(self._names) == len(self._table.names)):
            self.batch = batch
            cells = batch.read(list(dict.fromkeys([*names.values(), *as_text])), as_text)
            encoded, texts = np.full((len(self._columns), batch.n_rows), np.nan), {}
            for at, name in names.items():
                if (column := self._columns[at]).type is ColumnType.NUMBER:
                    encoded[at] = self._read_numbers(column, name, cells[name])
                    continue
                texts[at] = self._read_texts(column, name, cells[name])
                if at in self._needed:
                    encoded[at] = self._encode_texts(column, texts[at])
            yield EncodedBatch(encoded.T, texts, {x: cells[y] for x, y in extra_names.items()})
            self._rows_before += batch.n_rows

    def read_all(self, label: str | None, class_names: Collection[str]) -> pd.DataFrame:
        """Read the whole table: the model's columns in their order, and then the label.

        A numeric column comes as float64. Any other comes as the file's text, with its spaces and
        tokens, so that whatever scores it must apply the Column's own rules. With a label, a last
        row of totals is left out, as it is in training.
        """
        parts = []
        for rows, texts, extra in self.batches([] if label is None else [label], reads_all=True):
            part: dict[str, Any] = {}
            for at, column in enumerate(self._columns):
                is_number = column.type is ColumnType.NUMBER
                part[column.name] = rows[:, at] if is_number else _objects(texts.get(at), len(rows))
            for name, cells in extra.items():
                labels = self._read_labels(Texts.of(name, cells, self._rows_before), class_names)
                part.setdefault(name, _objects(labels, len(rows)))
            parts.append(pd.DataFrame(part))
        if self.batch is None:
            raise DataError("the table has a header, but no rows")
        frame = pd.concat(parts, ignore_index=True)
        if label is None:
            return frame
        unread = self.batch.read(list(set(self._table.names) - set(self._names.values())), ())
        last = [cells.iloc[-1] for cells in unread.values()]
        columns = {x: frame[x] for x in frame.columns}
        return pd.DataFrame(without_totals(columns, self._options, self._table.separators, last))

    def _read_numbers(self, column: Column, name: str, cells: pd.Series) -> Floats:
        if cells.dtype.kind in "fiub":
            self._table.check_separator(name, values := cells.to_numpy(dtype=np.float64))
        else:
            texts = Texts.of(name, cells, self._rows_before)
            plain = [_NUMBER_WORDS.get(text.lower(), text) for text in texts.trimmed]
            tokens = {*column.missing_tokens, *self._options.missing}
            numbers = read_either_way(plain, self._table.separators, tokens)
            if numbers.is_word.any():
                raise word_error(texts, numbers)
            if error := ambiguity_error(texts, numbers):
                raise error
            self._table.report_format(texts, numbers)
            self._table.check_separator(name, numbers.values, numbers.decimal)
            values = numbers.values[texts.positions]
        missing = list(self._options.missing_numbers)
        return np.where(np.isin(values, missing), np.nan, values) if missing else values

    def _read_texts(self, column: Column, name: str, cells: pd.Series) -> Texts:
        texts = Texts.of(column.name, cells, self._rows_before)
        if column.name in self._date_readers:
            return self._date_readers[column.name].read(texts)
        distinct = texts.distinct
        if name in self._table.padded and not column.is_trimmed:
            pairs = zip(distinct, encode_column(column, distinct).tolist(), strict=True)
            distinct = [text if code >= 0 else text.strip(" ") for text, code in pairs]
            if distinct != texts.distinct:
                self._options.notify(
                    "trimmed the spaces around cells; the model was trained without any, "
                    "so its generated code does not trim them"
                )
        if tokens := set(self._options.missing):
            distinct = ["" if text.strip(" ") in tokens else text for text in distinct]
        if found := self._pandas_tokens.intersection(distinct).difference(column.missing_tokens):
            self._options.notify(
                f"read {min(found)!r} among words as missing, as pandas does; generated code "
                "takes it as unseen, unless the model was made from a file that has it"
            )
            distinct = ["" if text in found else text for text in distinct]
        return replace(texts, distinct=distinct)

    def _encode_texts(self, column: Column, texts: Texts) -> Floats:
        codes = encode_column(column, texts.objects())
        if not set(column.padded_codes.values()).isdisjoint(texts.trimmed):
            self._has_zeros.add(column.name)
        if (is_unseen := codes == UNSEEN).any():
            texts.refuse_bytes()
            _refuse_decoded_categories(column, texts, is_unseen)
            if column.type is ColumnType.TEXT and column.name not in self._has_zeros:
                _refuse_parsed_categories(column, texts, is_unseen)
            if column.name not in self._has_unseen:
                self._has_unseen.add(column.name)
                row, text = texts.first(is_unseen)
                self._options.notify(
                    f"column {column.name!r} has values that the model does not list, such as "
                    f"{text!a} in row {row}; they are scored as unseen"
                )
        return codes[texts.positions]

    def _read_labels(self, texts: Texts, class_names: Collection[str]) -> Texts:
        """Trim the labels and empty their tokens. Undo number formats, unless classes are text."""
        labels, missing = texts.trimmed, self._options.missing
        if not class_names:
            numbers = read_either_way(labels, self._table.separators, missing)
            if error := ambiguity_error(texts, numbers):
                raise error
            if numbers.example is not None and not numbers.is_word.any():
                self._table.report_format(texts, numbers)
                labels = list(map(plain_number, numbers.values.tolist()))
            is_token = np.isin(numbers.values, list(self._options.missing_numbers))
            labels = np.where(is_token, "", np.array(labels, object)).tolist()
        tokens = {x for x in labels if x.lower() in USUAL_TOKENS and x not in class_names}
        return replace(texts, distinct=["" if x in tokens or x in missing else x for x in labels])


def _objects(texts: Texts | None, n_rows: int) -> pd.Series:
    cells = [None] * n_rows if texts is None else texts.objects()[texts.positions]
    return pd.Series(cells, dtype=object)


def _refuse_decoded_categories(column: Column, texts: Texts, is_unseen: Bools) -> None:
    """Refuse the text "a" for a model that was fitted on the bytes b"a"."""
    if known := {text for text in column.categories if text.startswith(("b'", 'b"'))}:
        for text in compress(texts.distinct, is_unseen):
            if (category := str(text.encode(errors="replace"))) in known:
                raise DataError(
                    f"column {column.name!r} has the text {text!r}, but its category is the bytes "
                    f"{category}: decode the column, and train the model again"
                )


def _refuse_parsed_categories(column: Column, texts: Texts, is_unseen: Bools) -> None:
    """Refuse categories that a program has saved as numbers: 007 as 7, or 7 as 7.0."""
    original = column.padded_codes | {f"{text}.0": text for text in column.whole_codes}
    if (is_changed := is_unseen & [text in original for text in texts.trimmed]).any():
        row, text = texts.first(is_changed)
        raise DataError(
            f"column {column.name!r} has {text!r} in row {row}, but its category is "
            f"{original[text.strip(' ')]!r}: save the column as text, so that it does not change"
        )


def _find_columns(wanted: list[str], needed: Collection[int], names: list[str]) -> dict[int, str]:
    """Return the table's name for each wanted column that it has, by the column's position."""
    found = match_columns(wanted, names)
    absent = [wanted[at] for at in needed if wanted[at] not in found]
    if not found and names == list(map(by_position, range(len(names)))):
        if len(names) == len(wanted):
            return dict(enumerate(names))
        if absent:
            raise DataError(
                f"the model has {counted(len(wanted), 'column')} and the table has "
                f"{counted(len(names), 'unnamed column')}: use {named('columns')} to name them",
                "columns",
            )
    if absent:
        others = f" (nor {counted(len(absent) - 1, 'other')})" if absent[1:] else ""
        spare = [name for name in names if name not in found.values()]
        raise DataError(
            f"the table has no column {absent[0]!r}{others}, which the model needs: "
            + suggestion(absent[0], spare or names)
        )
    return {at: found[name] for at, name in enumerate(wanted) if name in found}
