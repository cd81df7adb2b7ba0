"""Inferring each column's type and missing tokens from its cells.

A file's formatting is undone. A frame's cells are taken as they are, because a model will later be
given cells like them.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from ..model.cells import encode_column
from ..model.columns import Column
from ..model.grammar import BOOLEAN_VALUES
from ..support.errors import DataError
from ..support.names import match_columns
from ..support.options import named
from .cells import Texts, distinct_words
from .columns import InferredColumn, InferredTable
from .numbers import USUAL_TOKENS, Numbers, find_units, read_either_way
from .oddities import number_error, refuse_repeated_header, report_lookalikes, report_stray_zeros
from .options import ReadOptions
from .recognition import boolean_pair, have_leading_zeros
from .table import Table
from .tags import Tags, Token, read_tags, tagged_nan, text_type

_SURE_TOKENS = frozenset({"?", "#N/A", "<NA>", "\\N"})
"""These mean missing even among words."""
_DOUBTFUL_TOKENS = frozenset({"na", "n/a", "n.a.", "nan", "null"})
_ABBREVIATION = re.compile("(?!NO$|YES$)[A-Z]{2,3}")


def infer_frame(cells: dict[str, pd.Series], options: ReadOptions) -> InferredTable:
    tags = {name: read_tags(column) for name, column in cells.items()}
    tagged = {token.text for each in tags.values() for token in each.tokens if token.is_named}
    categorical = set(match_columns(options.categorical, cells).values())
    options = replace(options, missing=(*options.missing, *sorted(tagged)), categorical=categorical)
    return InferredTable(cells, options, lambda x: _from_frame(x, cells[x], tags[x], options))


def _from_frame(name: str, cells: pd.Series, tags: Tags, options: ReadOptions) -> InferredColumn:
    tokens = {token.text for token in tags.tokens}
    is_category = isinstance(cells.dtype, pd.CategoricalDtype)
    if (cells.cat.categories if is_category else cells).dtype.kind != "O":
        return _numeric(name, cells, tokens, options)
    texts, error = Texts.of(name, cells), None
    is_categorical = is_category or name in options.categorical
    separators = ".," if tags.may_have_thousands else ""
    numbers = None if is_categorical else _read(texts, separators, options)
    if numbers and not (error := number_error(texts, numbers)) and not numbers.is_word.any():
        if numbers.example is None:
            tokens |= set(numbers.tokens.values())
            values = encode_column(Column(name, missing_tokens=tuple(tokens)), cells)
            return _numeric(name, pd.Series(values), tokens, options)
        error = DataError(
            f"column {name!r} holds numbers in a format such as {texts.distinct[numbers.example]!r}"
            f": convert them, as read_table does, or pass {named('categorical', name)}"
        )
    if tags.is_trimmed:
        texts = replace(texts, distinct=texts.trimmed)
    if tokens or options.missing:
        # A token that the reader found is a category if the user has since put it into a cell.
        tokens = tokens.difference(texts.distinct) | options.missing_words
        tokens |= {text for text in texts.distinct if text and text.strip(" ") in options.missing}
    return InferredColumn(name, cells, tokens, texts, tags.is_trimmed, error=error)


def infer_file(saved: dict[str, pd.Series], table: Table) -> dict[str, InferredColumn]:
    texts = {name: Texts.of(name, each) for name, each in saved.items() if each.dtype.kind == "O"}
    if len(texts) == len(saved):
        refuse_repeated_header(texts)
    found = {name: _from_text(each, table) for name, each in texts.items()}
    found |= {name: _from_parsed(name, saved[name], table) for name in saved if name not in texts}
    numeric = {name: each for name, each in found.items() if isinstance(each, InferredColumn)}
    errors = {name: each for name, each in found.items() if isinstance(each, DataError)}
    # Text columns come second, because the tokens among numbers show what NA means among words.
    tokens = {token for column in numeric.values() for token in column.tokens}
    return {
        name: numeric.get(name) or _words(cells, texts[name], errors.get(name), tokens, table)
        for name, cells in saved.items()
    }


def _read(texts: Texts, separators: Collection[str], options: ReadOptions) -> Numbers | None:
    """Read the texts as numbers, or return None if they are clearly something else."""
    start = texts.distinct[:50]
    are_words = len(start) == 50 and read_either_way(start, (), options.missing).is_word.sum() >= 40
    if are_words or have_leading_zeros(texts.trimmed):
        return None
    numbers = read_either_way(texts.distinct, separators, options.missing)
    # A column of nothing but tokens may hold a category such as "-".
    return None if numbers.tokens and np.isnan(numbers.values).all() else numbers


def _from_parsed(name: str, cells: pd.Series, table: Table) -> InferredColumn:
    """Infer a column that came with a type: numbers, or the booleans and dates of Parquet."""
    tokens = set()
    if cells.dtype.kind == "f":
        table.check_separator(name, values := cells.to_numpy())
        if (token := table.missing_token.strip(" ")) and (is_missing := np.isnan(values)).any():
            tokens.add(token)
            cells = pd.Series(np.where(is_missing, _nan(token, table.options), values), copy=False)
    _report_none(name, tokens, table.options)
    return _numeric(name, cells, tokens, table.options)


def _from_text(texts: Texts, table: Table) -> InferredColumn | DataError | None:
    """Return a numeric column, or the error that prevents one, or None if it holds words."""
    name, options = texts.name, table.options
    if name in options.categorical and _loses_categories(texts, options):
        return None
    if (numbers := _read(texts, table.separators, options)) is None:
        return None
    if (error := number_error(texts, numbers)) or numbers.is_word.any():
        return error
    table.report_format(texts, numbers)
    table.check_separator(name, values := numbers.values, numbers.decimal)
    for position, token in numbers.tokens.items():
        values[position] = _nan(token, options)
    is_whole = (values == np.floor(values)).all() and np.abs(values).max() < 2**53
    cells = pd.Series(values.astype(np.int64 if is_whole else float)[texts.positions], copy=False)
    _report_none(name, tokens := set(numbers.tokens.values()), options)
    unit = "".join(find_units(texts.distinct, numbers))
    return replace(_numeric(name, cells, tokens, options), unit=unit)


def _numeric(name: str, cells: pd.Series, tokens: set[str], options: ReadOptions) -> InferredColumn:
    for number, token in options.missing_numbers.items():
        if (is_token := cells.isin([number]).to_numpy(bool)).any() and cells.dtype.kind != "b":
            values = cells.to_numpy(dtype=np.float64)
            cells = pd.Series(np.where(is_token, _nan(token, options), values), copy=False)
    return InferredColumn(name, cells, tokens.difference(options.missing) | options.missing_words)


def _token(text: str, options: ReadOptions) -> Token:
    plain = text.replace(",", ".")  # a frame does not know that "-99,9" had a decimal comma
    return Token(plain if plain in options.missing else text, text in options.missing)


def _nan(text: str, options: ReadOptions) -> float:
    return tagged_nan(_token(text, options))


def _nones(words: Collection[str], options: ReadOptions) -> list[str]:
    """Find "None" among words. Beside 1 and 2 it may be a real answer, unless named as missing."""
    return sorted(word for word in words if word.lower() == "none" and word not in options.missing)


def _report_none(name: str, tokens: Collection[str], options: ReadOptions) -> None:
    for token in _nones(tokens, options):
        remedy = named("categorical", name)
        options.notify(f"read {token!r} among numbers as missing; {remedy} keeps it")


def _loses_categories(texts: Texts, options: ReadOptions) -> bool:
    """Return whether parsing would drop "None", or merge 1.1 with 1.10. 1 and 1.0 may merge."""
    words = distinct_words(texts.trimmed)
    values = read_either_way(words).values.tolist()
    pairs = {(x, word.removesuffix(".0")) for x, word in zip(values, words, strict=True) if x == x}
    return bool(_nones(words, options)) or len(dict(pairs)) < len(pairs)


def _words(
    cells: pd.Series, texts: Texts, error: DataError | None, among_numbers: set[str], table: Table
) -> InferredColumn:
    name, options, distinct = texts.name, table.options, texts.trimmed
    if texts.has_bytes:
        return InferredColumn(name, cells, texts=texts)
    tokens = _tokens_among_words(name, set(distinct), among_numbers, options)
    words = distinct_words(distinct, tokens)
    if pair := boolean_pair(words):
        same = {word: pair[int(BOOLEAN_VALUES[word.lower()])] for word in words}
        distinct = [same.get(text, text) for text in distinct]
    else:
        report_stray_zeros(name, words, options)
        report_lookalikes(name, words, len(cells), options)

    trim = name in table.padded or texts.trimmed != texts.distinct
    found = frozenset(_token(token, options) for token in tokens)
    tagged = text_type(Tags(found, trim, error is not None and "," in table.separators))
    if tagged is not str:
        nans = {"": np.nan} | {token: _nan(token, options) for token in tokens}
        objects = np.array([nans[x] if x in nans else tagged(x) for x in distinct], dtype=object)
        cells = pd.Series(objects[texts.positions], dtype=object, copy=False)
    elif distinct != texts.distinct or cells.dtype == object or "" in distinct:
        cells = pd.Series(pd.Series([x or None for x in distinct]).array.take(texts.positions))
    tokens |= options.missing_words
    return InferredColumn(name, cells, tokens, replace(texts, distinct=distinct), trim, error=error)


def _tokens_among_words(
    name: str, words: set[str], among_numbers: set[str], options: ReadOptions
) -> set[str]:
    """Return the texts that mean missing in a column of words.

    A text such as NA is a category, with two exceptions. It is missing if the other values are true
    and false. It is also missing if numeric columns use it, this column has no other way to say
    missing, and its other values are not abbreviations such as EU.
    """
    tokens = words & {*_SURE_TOKENS, *options.missing}
    suspects = {word for word in words if word.lower() in USUAL_TOKENS} - tokens
    others = words - tokens - suspects - {""}
    for word in sorted(word for word in suspects if word.lower() in _DOUBTFUL_TOKENS):
        n_short = sum(map(bool, map(_ABBREVIATION.fullmatch, others))) if word == "NA" else 0
        is_abbreviation = 5 * n_short > len(others)
        is_only_token = "" not in words and len(suspects) == 1
        is_boolean = set(map(str.lower, others)) == {"true", "false"}
        if is_boolean or (word in among_numbers and is_only_token and not is_abbreviation):
            tokens.add(word)
            where = "true and false" if is_boolean else "the numbers"
            options.notify(f"read {word!r} in {name!r} as missing, because it is among {where}")
        elif word in among_numbers or not is_abbreviation:
            options.notify(
                f"kept {word!r} in {name!r} as a category; if it means missing, "
                f"pass {named('missing', [word])}"
            )
    return tokens - {""}
