"""This predictor asks a fitted scikit-learn estimator or Pipeline.

It knows no step and no wrapper. It finds out what the object accepts by trying rows on it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ...importers import ImportOptions
from ...importers.documents import first_line
from ...model import Link, Model
from ...support.arrays import Bools, Floats, Ints
from ...support.errors import ModelError, ToolError
from ...support.wording import counted
from .predictor import LibraryAnswers, LibraryPredictor, is_unseen, with_column_names
from .typed_tables import CategoryDtype, TableForm

_HUGE = 1e30  # a larger number may overflow float32, at once or after scaling
_PIECES = 16
_TRIAL_ROWS = 200


class SklearnPredictor(LibraryPredictor):
    takes_columnar = True  # its steps compute in other types than for a pandas frame

    def __init__(self, source: Any, model: Model, options: ImportOptions | None) -> None:
        super().__init__(source, model, options)
        self.fitted, names = source, model.column_names
        if (width := getattr(source, "n_features_in_", len(names))) != len(names):
            raise ModelError(
                f"the model has {counted(len(names), 'feature')}, but the scikit-learn model "
                f"to compare it with has {width}"
            )
        self.names = list(getattr(source, "feature_names_in_", ()))

    def predict(self, table: Any) -> LibraryAnswers:
        if hasattr(table, "iloc") and self.names:
            is_reordered = set(self.names) == set(table.columns)
            table = table[self.names] if is_reordered else with_column_names(table, self.names)
        fitted = self.fitted
        # A step may change its input in place, so each call gets a copy.
        fresh = getattr(table, "copy", lambda: table)
        predicted = np.asarray(fitted.predict(fresh())).reshape(table.shape[0], -1)
        if self.model.head.link is Link.ISOLATION:
            anomaly = -fitted.score_samples(fresh())
            return LibraryAnswers(np.c_[anomaly, 1 - anomaly], predicted[:, 0], (-1, 1))
        if not hasattr(fitted, "predict_proba"):
            return LibraryAnswers(predicted.astype(np.float64))
        return LibraryAnswers(fitted.predict_proba(fresh()), predicted[:, 0], fitted.classes_)

    def on_rows(self, rows: Floats, like: Any) -> LibraryAnswers:
        form, plain = self._accepted_form(rows, like)
        if None in form.known_missing:
            form = self._with_none_columns(form, rows, plain)
        wanted = np.flatnonzero(~self._refused_rows(form, rows, plain))
        if not (parts := list(self._bisect(form, rows, wanted, _PIECES**2))):
            return LibraryAnswers(labels=(), rows=wanted[:0])
        outputs, labels, classes, answered = zip(*parts, strict=True)
        joined = None if labels[0] is None else np.concatenate(labels)
        return LibraryAnswers(np.concatenate(outputs), joined, classes[0], np.concatenate(answered))

    def _accepted_form(self, rows: Floats, like: Any) -> tuple[TableForm, Floats]:
        """Return the first table form in which the library accepts a plain row, and that row."""
        form, reason = TableForm.of(self.model, self.fitted, like), ""
        containers = (False, True) if like is None else (not hasattr(like, "iloc"),)
        dtypes = dict.fromkeys([form.category_dtype, *CategoryDtype])
        for plain, is_array, dtype in product(self._plain_rows(rows), containers, dtypes):
            form = replace(form, category_dtype=dtype, is_array=is_array)
            try:
                self.predict(form.table(plain[None]))
            except Exception as error:  # each library has errors of its own
                # The error for a frame is the useful one, since many steps cannot take an array.
                reason = reason if is_array and reason else first_line(error, 200)
            else:
                return form, plain
        raise ToolError(f"scikit-learn cannot score a plain row with this model: {reason}")

    def _plain_rows(self, rows: Floats) -> Iterator[Floats]:
        """Yield rows that any step should accept: known categories, and median numbers or ones."""
        features, some = self.model.features[: rows.shape[1]], rows[:_TRIAL_ROWS]
        usual = np.nan_to_num(np.nanmedian(np.where(np.abs(some) < _HUGE, some, np.nan), axis=0))
        for numbers in usual, np.ones(len(features)):
            pairs = zip(features, numbers, strict=True)
            yield np.array([next(iter(each.category_values), number) for each, number in pairs])

    def _with_none_columns(self, form: TableForm, rows: Floats, plain: Floats) -> TableForm:
        """Find the columns in which a step was fitted on None, which it tells apart from NaN."""
        for column in np.flatnonzero(np.isnan(rows).any(axis=0)).tolist():
            trials = rows[np.isnan(rows[:, column])][:_TRIAL_ROWS]
            is_odd = ~(np.abs(trials) < _HUGE) | self._unseen_cells(trials)
            trials = np.where(is_odd, plain, trials)
            trials[:, column] = np.nan
            other = replace(form, none_columns=form.none_columns | {column})
            form = max(form, other, key=lambda each: self._agreements(each, trials))
        return form

    def _agreements(self, form: TableForm, rows: Floats) -> int:
        with suppress(Exception):
            theirs = self.predict(form.table(rows)).outputs
            return int(np.isclose(theirs, self.model.outputs(self.model.scores(rows))).sum())
        return -1

    def _unseen_cells(self, rows: Floats) -> Bools:
        pairs = zip(self.model.features, rows.T, strict=False)
        return np.column_stack([is_unseen(x, cells) & bool(x.categories) for x, cells in pairs])

    def _refused_rows(self, form: TableForm, rows: Floats, plain: Floats) -> Bools:
        """Mark the rows with a kind of cell that makes the library raise, as trial rows show."""
        is_huge = np.abs(rows) > form.largest_numbers(_HUGE)
        is_new = self._unseen_cells(rows) & ~is_huge
        is_low = (rows < 0) & ~is_huge & ~is_new  # a logarithm or a root may refuse these
        is_refused = form.changes_missing(rows)
        for holds in is_huge, np.isnan(rows), is_new, is_low:
            # Each column gets one trial: a plain row with the largest such cell in that column.
            columns = np.flatnonzero(holds.any(axis=0))
            trials = np.arange(len(columns))
            largest = np.where(holds, np.abs(rows), -1)[:, columns].argmax(axis=0)
            trial_rows = np.tile(plain, (len(columns), 1))
            trial_rows[trials, columns] = rows[largest, columns]
            for part in self._bisect(form, trial_rows, trials, 1 if holds is is_huge else _PIECES):
                holds[:, columns[part.rows]] = False
            is_refused |= holds.any(axis=1)
        return is_refused

    def _bisect(
        self, form: TableForm, rows: Floats, wanted: Ints, pieces: int
    ) -> Iterator[LibraryAnswers]:
        """Yield the answers for the wanted rows, in batches.

        One bad row fails a whole call, so a batch that fails is halved, down to 1 / `pieces` of the
        rows.
        """
        pending = [wanted] if wanted.size else []
        while pending:
            batch = pending.pop()
            try:
                answers = self.predict(form.table(rows[batch]))
            except Exception:
                if len(batch) > max(len(wanted) / pieces, 1):
                    pending += np.array_split(batch, 2)
            else:
                yield answers._replace(rows=batch)
