"""This module decides whether two answers are the same, up to rounding."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ..analysis.contributions import contributions
from ..analysis.ranking import ReasonRanking
from ..analysis.reason_options import ReasonOptions
from ..analysis.reasons import rule_texts
from ..model import Head, Model
from ..model.evaluate import add_leaves, find_leaves
from ..model.intervals import Interval
from ..support.arrays import Bools, Floats
from ..support.errors import ExecutionError
from ..targets.job import Outcome, explained_rows, spread

_RELATIVE = 1e-9
_EPSILON = {False: float(np.finfo(np.float64).eps), True: float(np.finfo(np.float32).eps)}
_TINY = {False: 1e-300, True: 1e-37}


class Expectation:
    """This holds the evaluator's answers for some rows, and how far rounding can move them."""

    def __init__(self, model: Model, rows: Floats, scores: Floats | None = None) -> None:
        """If `scores` are given, no tree is walked, and the tolerance is tighter."""
        self.model, self.rows = model, rows
        self.visits = np.zeros(model.forest.n_nodes, dtype=np.int64)
        """This counts the rows that end at each node."""
        if scores is None:
            sums = add_leaves(model.forest, model.features, rows, model.base, self.visits)
            scores = sums / model.divisor
        else:
            self._magnitudes = np.abs(scores)
        self.scores = scores
        self._largest_sums = model.largest_sums() / model.divisor

    def outcome(self, asked: ReasonOptions | None = None, gives_scores: bool = False) -> Outcome:
        model = self.model
        classes = model.class_indices(self.scores) if model.classes else None
        outcome = Outcome("the model", model.outputs(self.scores), classes)
        outcome = replace(outcome, scores=self.scores) if gives_scores else outcome
        if asked and (method := asked.needed_method(model)):
            rows = explained_rows(model, asked, len(self.rows))
            parts = spread(contributions(model, self.rows[rows], method), rows)
            outcome = replace(outcome, contributions=parts)
            if asked.top:
                columns, values = ReasonRanking(model, asked.top).rank(parts, classes)
                ranked = np.stack([np.where(np.isnan(values), np.nan, columns), values], axis=1)
                outcome = replace(outcome, ranked=ranked)
        if not (asked and asked.reasons and model.forest.n_trees == 1):
            return outcome
        nodes = find_leaves(model.forest, model.features, self.rows)[:, 0]
        leaves, texts = model.forest.leaves_before[nodes], rule_texts(model)
        return replace(outcome, rule_ids=leaves + 1, rule_texts=[texts[leaf] for leaf in leaves])

    def differs(self, got: Outcome, wanted: Outcome, single: bool, same_labels: bool) -> Bools:
        """Mark the rows for which both sides have an answer, and the answers differ.

        `single` says whether either side adds in float32. `same_labels` says whether both choose
        the label from the same sums, so that it must be equal even near a tie.
        """
        wrong = np.zeros(len(self.rows), dtype=bool)
        tolerance = self._score_tolerance(single)
        if got.outputs is not None and wanted.outputs is not None:
            allowed = self._output_tolerance(tolerance, single)
            wrong |= _differ(got, got.outputs, wanted.outputs, allowed)
        if got.class_indices is not None and wanted.class_indices is not None:
            relabelled = _differ(got, got.class_indices, wanted.class_indices, 0)
            if relabelled.any() and not (same_labels and self._has_exact_labels):
                relabelled &= ~self._is_near_tie(got, wanted, tolerance, single)
            wrong |= relabelled
        if got.scores is not None and wanted.scores is not None:
            wrong |= _differ(got, got.scores, wanted.scores, tolerance + _TINY[single])
        if got.rule_ids is not None and wanted.rule_ids is not None:
            wrong |= _differ(got, got.rule_ids, wanted.rule_ids, 0)
        if got.rule_texts is not None and wanted.rule_texts is not None:
            wrong |= [a != b for a, b in zip(got.rule_texts, wanted.rule_texts, strict=True)]
        if wanted.contributions is not None:
            wrong |= self._has_other_reasons(got, wanted, single)
        for answered in got.answered, wanted.answered:
            if answered is not None:
                wrong &= answered
        return wrong

    def _has_other_reasons(self, got: Outcome, wanted: Outcome, single: bool) -> Bools:
        """Compare contributions and their ranks. Columns that tie may come in either order."""
        assert wanted.contributions is not None
        model, parts = self.model, wanted.contributions
        steps = model.forest.n_trees + len(model.forest.levels)
        allowed = max(_RELATIVE, 4 * steps * _EPSILON[single]) * self._largest_sums
        wrong = np.zeros(len(parts), dtype=bool)
        if got.contributions is not None:
            wrong |= _differ(got, got.contributions, parts, allowed)
        if got.ranked is not None:
            columns, given = got.ranked.transpose(1, 0, 2)
            ranking, limit = ReasonRanking(model, columns.shape[1]), allowed.max()
            values, pushes = ranking.values_and_pushes(parts, wanted.class_indices)
            is_column = np.isin(columns, np.arange(len(model.columns)))
            named = np.arange(len(parts))[:, None], np.where(is_column, columns, 0).astype(int)
            best = np.pad(pushes.clip(min=0), [(0, 0), (0, ranking.top)])
            best = -np.sort(-best, axis=1)[:, : ranking.top]
            wrong |= _differ(got, pushes[named] * is_column, best, 2 * limit)
            wrong |= _differ(got, given, np.where(is_column, values[named], np.nan), limit)
            wrong |= (np.diff(np.sort(columns, axis=1)) == 0).any(axis=1)
        return np.asarray(wrong & ~np.isnan(parts[:, 0, 0]))

    @cached_property
    def _magnitudes(self) -> Floats:
        """Bound each row's partial sums. This is tighter than `_largest_sums`, but slower."""
        model = self.model
        forest = replace(model.forest, leaf_values=np.abs(model.forest.leaf_values))
        return replace(model, forest=forest, base=tuple(map(abs, model.base))).scores(self.rows)

    def _score_tolerance(self, single: bool) -> Floats:
        additions = np.bincount(self.model.forest.offsets).max() + 4
        sums = self._magnitudes if single else self._largest_sums
        return np.asarray(_RELATIVE * np.abs(self.scores) + additions * _EPSILON[single] * sums)

    def _output_tolerance(self, tolerance: Floats, single: bool) -> Floats:
        model, outputs = self.model, self.model.outputs(self.scores)
        scores, rounding = Interval.around(self.scores, tolerance), 8 * _EPSILON[single]
        low, high = model.computation.output_range(scores, 2 * _EPSILON[single])
        with np.errstate(invalid="ignore", over="ignore"):
            moved = np.fmax(high - outputs, outputs - low)
            moved = np.fmin(moved, 1) if model.classes and model.head != Head() else moved
            # A small probability may be computed as 1 - p, so it has the absolute error of 1.
            floor = rounding if model.classes else _TINY[single]
            allowed = moved + max(rounding, _RELATIVE) * np.abs(outputs) + floor
        return np.where(np.isfinite(allowed), allowed, 0)

    @property
    def _has_exact_labels(self) -> bool:
        """Say whether equal scores always give equal labels. Engines round `exp` differently."""
        computation = self.model.computation
        return computation.decides_on_scores or "exp" not in computation.operations

    def _is_near_tie(self, got: Outcome, wanted: Outcome, tolerance: Floats, single: bool) -> Bools:
        """Mark the rows where rounding could pick either label. An exact tie in doubles cannot."""
        assert got.class_indices is not None and wanted.class_indices is not None
        model, computation = self.model, self.model.computation
        pair = np.column_stack([got.class_indices, wanted.class_indices])
        is_class = ((pair >= 0) & (pair < len(model.classes))).all(axis=1)
        of_pair = partial(np.take_along_axis, indices=pair.clip(0, len(model.classes) - 1), axis=1)
        scores = Interval.around(self.scores, tolerance)
        low, high = map(of_pair, computation.rival_range(scores, 2 * _EPSILON[single]))
        is_near = low.max(axis=1) <= high.min(axis=1)
        if computation.decides_on_scores and "exp" in computation.operations:
            # Libraries label by probability, and two scores can round to the same one.
            outputs, threshold = model.outputs(self.scores), model.head.threshold
            if threshold is not None:
                outputs[:, 1 - model.head.threshold_class] = threshold
            distance = np.ptp(of_pair(outputs), axis=1)
            is_rounded = distance <= 2 * _EPSILON[single] * of_pair(outputs).max(axis=1)
            is_near |= is_rounded & (not computation.curves)  # a curve can be flat at the tie
        is_tied = np.ptp(of_pair(computation.rivals(self.scores)), axis=1) == 0
        return np.asarray(is_class & is_near & (single | ~is_tied))


def _differ(owner: Outcome, got: np.ndarray, wanted: np.ndarray, allowed: Floats | float) -> Bools:
    if got.shape != wanted.shape:
        raise ExecutionError(f"{owner.name} gave answers of shape {got.shape}, not {wanted.shape}")
    with np.errstate(invalid="ignore"):
        is_close = (got == wanted) | (np.abs(got - wanted) <= allowed)
    is_close |= np.isnan(got) & np.isnan(wanted)
    return np.asarray(~is_close.reshape(len(got), -1).all(axis=1))


def describe_answer(model: Model, outcome: Outcome, row: int) -> str:
    parts = []
    if outcome.class_indices is not None:
        index = outcome.class_indices[row]
        parts.append(repr(model.classes[index]) if 0 <= index < len(model.classes) else "no class")
    if outcome.outputs is not None:
        parts.append(str(outcome.outputs[row].tolist()))
    if outcome.scores is not None:
        parts.append(f"scores {outcome.scores[row].tolist()}")
    if outcome.rule_ids is not None:
        parts.append(f"rule {outcome.rule_ids[row]}")
    if outcome.rule_texts is not None:
        parts.append(repr(outcome.rule_texts[row]))
    if outcome.ranked is not None:
        names, pairs = dict(enumerate(model.column_names)), outcome.ranked[row].T.tolist()
        parts.append(f"reasons {[(names.get(at), x) for at, x in pairs if not np.isnan(at)]}")
    if outcome.contributions is not None:
        parts.append(f"contributions {outcome.contributions[row].tolist()}")
    return f"{outcome.name}: {' '.join(parts)}"
