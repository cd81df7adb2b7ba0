"""A reference gets a source library's answers, for the caller's data or for encoded rows."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...importers import ImportOptions, import_source
from ...importers.documents import first_line
from ...importers.given import has_column_names, is_columnar, is_sparse
from ...model import Feature, Model
from ...model.inputs import encode
from ...support.arrays import Floats
from ...support.errors import DataError, ToolError, TreecompileError
from ...support.frames import as_frame
from ...support.names import restore_names
from ...targets.job import Outcome
from .predictor import LibraryAnswers, LibraryPredictor


@dataclass(frozen=True, eq=False)
class Reference:
    name: str
    """This is the library's name and version."""
    predictor_class: type[LibraryPredictor]
    source: Any
    model: Model
    options: ImportOptions | None

    @cached_property
    def _predictor(self) -> LibraryPredictor:
        with self._reporting("open the model"):
            return self.predictor_class(self.source, self.model, self.options)

    def on_rows(self, rows: Floats, like: Any = None) -> Outcome:
        """Return the answers for encoded rows, such as probes or the rows of a file.

        Encoded rows have no types. They get the types of training, as far as the model or the
        caller's data `like` shows them.
        """
        own = None if like is None else self._own_columns(like)
        try:
            with self._reporting("score the model's rows"):
                return self._outcome(self._predictor.on_rows(rows, own), len(rows))
        except ToolError:
            if not (restored := self._dropped_features()):
                raise
        features, rows = list(self.model.features), rows.copy()
        for index, feature in restored.items():
            features[index], rows[:, index] = feature, feature.category_values[0]
        whole = replace(self.model, features=tuple(features))
        return replace(self, model=whole).on_rows(rows, like)

    def _dropped_features(self) -> dict[int, Feature]:
        """Return the source's features for the unused columns, whose categories were not saved.

        No answer depends on such a column, but the library may refuse a value that it never saw.
        """
        model, used = self.model, set(self.model.used_columns)
        with suppress(TreecompileError):
            whole = import_source(self.source, self.options or ImportOptions())
            return {
                at: whole.features[at].with_source(name=model.columns[at].name)
                for at in range(min(len(model.columns), len(whole.columns)))
                if at not in used
                and whole.features[at].categories
                and not model.features[at].categories
            }
        return {}

    def on_data(self, data: Any) -> Outcome:
        """Return the answers for the caller's data, with its own types, categories and sparsity.

        If the library refuses some rows, it gets the others. If it refuses the data as a whole,
        such as text where it needs pandas categories, it gets the values typed as in training.
        """
        predictor, table = self._predictor, self._own_columns(data)
        with self._reporting("score the data"):
            forms = [] if table is None else [table]
            if forms and is_columnar(data) and predictor.takes_columnar:
                forms.insert(0, data.select(list(table.columns)))
            reason = "it lacks a column"
            for each in forms:
                try:
                    return self._outcome(predictor.predict(each), each.shape[0])
                except Exception as error:  # each library has errors of its own
                    reason = first_line(error, 100)
            rows = encode_all(self.model, data)
            typed = self.on_rows(rows, data)
            with suppress(Exception):
                accepted = np.flatnonzero(np.asarray(typed.answered))
                answers = predictor.predict(take_rows(table, accepted))
                return self._outcome(answers._replace(rows=accepted), len(rows))
        note = (
            f"{self.name} refuses the data as it is ({reason}), so it was asked about "
            "treecompile's reading of the data"
        )
        return replace(typed, notes=(note,))

    def _own_columns(self, data: Any) -> Any:
        """Return the model's columns in order, as a pandas frame, or None if one is absent."""
        if not has_column_names(data) and data.ndim == 2:
            return data
        frame, names = as_frame(data), self.model.column_names
        place_of = {str(label): place for place, label in enumerate(frame.columns)}
        if set(names := restore_names(names, place_of)) <= place_of.keys():
            return frame.iloc[:, [place_of[name] for name in names]]
        return frame if list(frame.columns) == list(range(len(names))) else None

    @contextmanager
    def _reporting(self, work: str) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                yield
        except TreecompileError:
            raise
        except Exception as error:  # each library has errors of its own
            raise ToolError(f"{self.name} cannot {work}: {first_line(error, 200)}") from error

    def _outcome(self, answers: LibraryAnswers, n_rows: int) -> Outcome:
        model, answered = self.model, np.zeros(n_rows, dtype=bool)
        answered[answers.rows] = True
        shape = (answered.sum(), -1 if answered.any() else model.n_outputs)
        given = np.asarray(answers.outputs, dtype=np.float64).reshape(shape)
        if len(model.classes) == 2 and given.shape[1] == 1:
            given = np.hstack([1 - given, given])
        outputs = np.full((n_rows, given.shape[1]), np.nan)
        outputs[answers.rows] = given
        indices = None
        if model.source.threshold_changed and model.head.threshold is not None:
            indices = (outputs[:, -1] >= model.head.threshold).astype(int)
        elif answers.labels is not None and model.classes:
            index_of = {str(label): index for index, label in enumerate(answers.classes)}
            indices = np.full(n_rows, -1)
            indices[answers.rows] = [index_of.get(str(x), -1) for x in np.ravel(answers.labels)]
        return Outcome(self.name, outputs, indices, answered)


def concatenate_outcomes(*parts: Any) -> Outcome:
    """Concatenate a library's answers. A part whose rows were all refused may have no labels."""
    labels = [
        np.full(len(each.answered), -1) if each.class_indices is None else each.class_indices
        for each in parts
    ]
    has_labels = any(each.class_indices is not None for each in parts)
    return Outcome(
        parts[0].name,
        np.vstack([each.outputs for each in parts]),
        np.concatenate(labels) if has_labels else None,
        np.concatenate([each.answered for each in parts]),
        notes=tuple(note for each in parts for note in each.notes),
    )


def encode_all(model: Model, data: Any) -> Floats:
    """Encode the data. A library reads unused columns too, so they are kept if they are valid."""
    table = dense(data)
    with suppress(DataError):
        return encode(model.columns, table)
    return model.reader.encode(table)


def dense(data: Any) -> Any:
    """Turn a sparse matrix into an array. Return other data as it is."""
    return data.toarray() if is_sparse(data) else data


def take_rows(table: Any, rows: Any) -> Any:
    """Select rows of a pandas frame, an array or a sparse matrix."""
    return table.tocsr()[rows] if is_sparse(table) else getattr(table, "iloc", table)[rows]
