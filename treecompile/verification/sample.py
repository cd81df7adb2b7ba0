"""A sample has the rows to verify: the user's data, probes written as text, and plain probes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..analysis.probes import Probes, draw_probes
from ..analysis.probes.head import head_probes
from ..analysis.regions import Regions
from ..model import ColumnType, Model
from ..model.cells import decode_column, encode_column
from ..support.arrays import Bools, Floats
from ..support.errors import OptionError
from ..support.options import named
from ..support.wording import plain_number
from .data import GivenData
from .texts import invalid_texts, numbers_as_text, varied_words, word_variants

_VALUE_BUDGET = 100_000_000  # rows times features
_WRITTEN_CELLS, _WRITTEN_WORDS, _INVALID_ROWS = 1_000_000, 4, 100
_ATTEMPTS = 6


@dataclass(frozen=True, eq=False)
class Sample:
    model: Model
    rows: Floats
    texts: dict[str, NDArray[Any]]
    originals: dict[str, NDArray[Any]]
    """The code gets these cells in place of `rows`. `Job` describes this field and `texts`."""
    invalid: dict[int, tuple[str, str]]
    """This maps a row to a column and a text that the code must refuse. `rows` has NaN there."""
    data_rows: int
    probes: Probes
    """The probes are at the end of `rows`."""

    def with_invalid_cells(self) -> dict[str, NDArray[Any]]:
        originals = {name: cells.copy() for name, cells in self.originals.items()}
        for row, (name, text) in self.invalid.items():
            originals[name][row] = text
        return originals

    def splits_checked(self, answered: Bools) -> int:
        return self.probes.splits_checked(answered[len(self.rows) - len(self.probes.rows) :])

    def text_probes_last(self, rows: Bools) -> list[int]:
        """Return the indices of the marked rows. Probes written as text come last."""
        found, end = np.flatnonzero(rows), len(next(iter(self.originals.values())))
        return sorted(found.tolist(), key=range(self.data_rows, end).__contains__)

    def describe(self, row: int) -> str:
        cells = []
        for name, value in zip(self.model.column_names, self.rows[row].tolist(), strict=True):
            cell = self.texts[name][row] if name in self.texts else value
            if row < len(self.originals[name]):
                cell = self.originals[name][row]
            if isinstance(cell, float):
                cells.append(f"{name}={plain_number(cell) if cell == cell else None}")
            else:
                cells.append(f"{name}={cell!r}")
        origin = f"data row {row + 1}" if row < self.data_rows else "probe row"
        return f"{origin}: {', '.join(cells)}"


def draw_sample(
    model: Model,
    regions: Regions,
    data: GivenData | None,
    limit: int | None,
    progress: Callable[[float], None],
) -> Sample:
    if limit is None:
        limit = max(_VALUE_BUDGET // len(model.features), 1000)
    elif limit < 1:
        raise OptionError(f"{named('probes')} must be at least 1", "probes")
    rng, share = np.random.default_rng(0), limit // 16
    probes = draw_probes(regions, limit - 3 * share, progress)
    near_edges = head_probes(model, probes.rows, share)
    invalid_rows, invalid = _invalid_cells(model, probes, min(share // 2, _INVALID_ROWS), rng)
    room = min(2 * share - len(invalid), _WRITTEN_CELLS // len(model.columns))
    written, words = _rows_to_write(model, probes, room, rng)
    given = data or GivenData(written[:0], {})
    n_data, n_written = len(given.rows), len(written) + len(invalid_rows)
    rows = np.vstack([given.rows, written, invalid_rows, near_edges, probes.rows])

    texts, originals = {}, {}
    for index, (column, values) in enumerate(zip(model.columns, rows.T, strict=True)):
        held = given.cells.get(column.name, np.full(n_data, None))
        cells = decode_column(column, values)
        if column.is_ordered:
            own = numbers_as_text(column, values[n_data:][:n_written])
        else:
            is_text = [isinstance(cell, str) and "\0" not in cell for cell in held]
            cells[:n_data] = np.where(is_text, held, cells[:n_data])
            cells[n_data:] = varied_words(column, values[n_data:], rng)
            own = cells[n_data:][:n_written]
            for row, word in words.get(index, {}).items():
                own[row] = word
        originals[column.name] = np.append(held, own)
        if column.type is not ColumnType.NUMBER:
            texts[column.name] = cells
    numbered = enumerate(invalid, n_data + len(written))
    by_row = {row: (model.columns[index].name, text) for row, (index, text) in numbered}
    return Sample(model, rows, texts, originals, by_row, n_data, probes)


def _rows_to_write(
    model: Model, probes: Probes, limit: int, rng: np.random.Generator
) -> tuple[Floats, dict[int, dict[int, str]]]:
    """Return rows whose answer depends on a column, once for each way to write its cell.

    The second result has the word to put in each text cell, by column and then by row.
    """
    batches, count, words = [probes.rows[:0]], 0, {}
    for index in rng.permutation(model.used_columns).tolist():
        column = model.columns[index]
        examples = probes.examples.get(index, rng.choice(probes.rows, 3))
        if column.is_ordered:
            # We use several rows, as in one row the effects of a misread token could cancel out.
            blanked = rng.choice(probes.rows, _ATTEMPTS if column.missing_tokens else 0)
            blanked[:, index] = np.nan
            examples = np.vstack([examples, blanked])
            rows = np.repeat(examples, len(column.missing_texts) + 2, axis=0)[: limit - count]
        else:
            forms = word_variants(column, _WRITTEN_WORDS)[: limit - count]
            rows = np.resize(examples, (len(forms), len(model.columns)))
            rows[:, index] = encode_column(column, forms)
            words[index] = dict(enumerate(forms.tolist(), count))
        batches.append(rows)
        if (count := count + len(rows)) == limit:
            break
    return np.vstack(batches), words


def _invalid_cells(
    model: Model, probes: Probes, limit: int, rng: np.random.Generator
) -> tuple[Floats, list[tuple[int, str]]]:
    """Return rows, and for each one a column and a text that is invalid in that column.

    Code may read a cell only when it needs it, so each row's answer depends on that cell.
    """
    used = [index for index in model.used_columns if invalid_texts(model.columns[index])]
    columns = rng.permutation(np.array(used, dtype=np.int64))[:limit].tolist()
    attempts = np.empty((len(columns), _ATTEMPTS, _ATTEMPTS, len(model.columns)))
    for index, rows in zip(columns, attempts, strict=True):
        some = np.vstack(
            [probes.examples.get(index, rows[0, :0]), rng.choice(probes.rows, _ATTEMPTS)]
        )
        rows[:] = some[:_ATTEMPTS, None]
        rows[:, 1:, index] = rng.choice(probes.rows[:, index], (_ATTEMPTS, _ATTEMPTS - 1))
    outputs = model.outputs(model.scores(attempts.reshape(-1, len(model.columns))))
    outputs = outputs.reshape(len(columns), _ATTEMPTS, _ATTEMPTS, model.n_outputs)
    matters = (outputs.min(axis=2) < outputs.max(axis=2)).any(axis=2)

    invalid_rows, invalid = [attempts[:0, 0, 0]], []
    # Every column gets one row before any column gets a second.
    for attempt, at in np.argwhere(matters.T)[:limit].tolist():
        index, row = columns[at], attempts[at, attempt, :1]
        row[0, index], texts = np.nan, invalid_texts(model.columns[index])
        invalid_rows.append(row)
        invalid.append((index, texts[(attempt + at) % len(texts)]))
    return np.vstack(invalid_rows), invalid
