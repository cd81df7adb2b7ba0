"""A trial holds rows with their right answers, and compares the code's answers with them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..analysis.regions import Regions
from ..model import Model
from ..support.arrays import Bools
from ..support.errors import ExecutionError
from ..support.wording import counted
from ..targets import TARGETS
from ..targets.job import Job, Outcome, explained_rows
from ..targets.target import BuildOptions
from .comparison import Expectation, describe_answer
from .data import GivenData
from .declarations import check_declarations
from .libraries import Reference
from .libraries.reference import concatenate_outcomes
from .precision import Rounding
from .report import Report
from .sample import draw_sample

_EXAMPLES = 3


class _Mismatch(NamedTuple):
    rows: Bools
    describe: Callable[[int], list[str]]
    """This function returns the lines that show both answers for a row."""


class Trial:
    """A trial computes the right answers once, and uses them for any number of targets."""

    def __init__(
        self,
        model: Model,
        options: BuildOptions,
        reference: Reference | None,
        data: GivenData | None,
        probes: int | None,
        progress: Callable[[str], None],
    ) -> None:
        self.model, self.options, self._data, self._progress = model, options, data, progress
        self.rounding = rounding = Rounding(model, options)
        if data is not None:
            rounding.check_inputs(data.rows)
        self.regions = Regions(
            rounding.model.forest, rounding.model.features, options.is_single, options.whole_numbers
        )
        self.sample = draw_sample(
            model, self.regions, data, probes, lambda share: progress(f"making probes: {share:.0%}")
        )
        self.reference = None if rounding.rounds_leaves else reference
        progress(f"scoring {counted(len(self.sample.rows), 'row')} with the model")
        self._expectation = Expectation(rounding.model, rounding.rows(self.sample.rows))
        self._expected = self._expectation.outcome(options, options.gives_scores(model))

    def job(self, options: BuildOptions, source: str, path: Path | None) -> Job[Any]:
        sample, by_row = self.sample, TARGETS[options.target].is_called_by_row
        originals = sample.with_invalid_cells() if by_row else sample.originals
        return Job(
            self.model,
            options,
            source,
            sample.rows,
            path,
            sample.texts,
            originals,
            sample.data_rows,
        )

    @cached_property
    def _library(self) -> Outcome | None:
        if (reference := self.reference) is None:
            return None
        rows, original = self.sample.rows, self._data.for_library() if self._data else None
        self._progress(f"scoring {counted(len(rows), 'row')} with {reference.name}")
        if original is None:
            return reference.on_rows(rows)
        probes = reference.on_rows(rows[self.sample.data_rows :], like=original)
        return concatenate_outcomes(reference.on_data(original), probes)

    def compare(self, target: str, outcomes: list[Outcome]) -> Report:
        sample, expectation = self.sample, self._expectation
        by_row = TARGETS[target].is_called_by_row
        if by_row:
            check_declarations(outcomes[0].declared, self.rounding.model, self.options)
        answered = _answered(outcomes, self._expected, self.options)
        errors = {row: message for each in outcomes for row, message in each.errors.items()}
        rerouted, notes = self.rounding.losses(sample.rows, sample.data_rows)

        is_refused = self._row_mask(errors)
        found = [self._refusals(errors, by_row)]
        relabelled = []
        for mismatch, has_other_label in self._mismatches(outcomes, rerouted):
            found.append(mismatch._replace(rows=mismatch.rows & ~is_refused))
            relabelled.append(mismatch._replace(rows=has_other_label & ~is_refused))
        is_wrong = np.any([each.rows for each in found], axis=0)
        is_tie = np.any([each.rows for each in relabelled], axis=0) & ~is_wrong
        examples = self._examples(is_wrong, found)
        examples += [f"near tie, {each}" for each in self._examples(is_tie, relabelled)]

        # A leaf does not count if only rows that were left out reach it.
        unanswered = Expectation(expectation.model, expectation.rows[~answered])
        reachable, is_leaf = self.regions.reachable, self.rounding.model.forest.is_leaf
        report = Report(
            target=target,
            reference=_reference_name(self._library, len(sample.rows)),
            ran=tuple(outcome.name for outcome in outcomes),
            probe_rows=int(answered[sample.data_rows :].sum()),
            data_rows=int(answered[: sample.data_rows].sum()),
            splits_checked=sample.splits_checked(answered),
            splits_reachable=int((reachable & ~is_leaf).sum()),
            leaves_reached=int((reachable & (expectation.visits > unanswered.visits)).sum()),
            leaves_reachable=int((reachable & is_leaf).sum()),
            differences=int(is_wrong.sum()),
            near_ties=int(is_tie.sum()),
            examples=tuple(examples),
        )
        return replace(report, notes=(*notes, *self._notes(report, answered, is_refused)))

    def _notes(self, report: Report, answered: Bools, is_refused: Bools) -> Iterator[str]:
        if self._library is not None:
            yield from self._library.notes
        if not (explained := explained_rows(self.model, self.options, len(answered))).all():
            yield f"SHAP values were checked on {explained.sum():,} of the rows, drawn at random"
        if left_out := int((~answered).sum()):
            yield f"left out: {counted(left_out, 'row')} with a value that the target cannot hold"
        if refused := int(is_refused[: self.sample.data_rows].sum()):
            yield (
                f"the code refuses {counted(refused, 'row')} of the data as the table holds them: "
                "give it plain numbers and empty cells, as tc.read_table does, and ISO 8601 dates"
            )
        has_formulas = max(self.model.forest.used_features, default=0) >= len(self.model.columns)
        if has_formulas and report.coverage < 1:
            yield (
                "a path through derived features counts as reachable even if no row can take it, "
                "so the share is a lower bound; real rows may reach splits that probes miss"
            )

    def _row_mask(self, rows: Any) -> Bools:
        return np.isin(np.arange(len(self.sample.rows)), list(rows))

    def _refusals(self, errors: dict[int, str], by_row: bool) -> _Mismatch:
        """Find the rows that are wrongly refused or accepted. Only invalid cells may be refused."""
        invalid = self.sample.invalid if by_row else {}

        def describe(row: int) -> list[str]:
            if row in invalid:
                return ["but with {}={!r}, which the code must refuse".format(*invalid[row])]
            return [f"refused: {errors[row]}", describe_answer(self.model, self._expected, row)]

        return _Mismatch(self._row_mask(errors.keys() ^ invalid.keys()), describe)

    def _mismatches(
        self, outcomes: list[Outcome], rerouted: Bools
    ) -> Iterator[tuple[_Mismatch, Bools]]:
        """Yield each comparison's wrong rows, and all of its rows that have another label.

        `rerouted` marks the rows that single precision sends to another leaf.
        """
        single, rows = self.options.is_single, self.sample.rows
        pairs = [(got, self._expected, single, self.rounding.keeps_labels) for got in outcomes]
        if (theirs := self._library) is not None:
            theirs = replace(theirs, answered=_has_answer(theirs, len(rows)) & ~rerouted)
            rounds = single or self.model.source.float32_sums
            pairs += [(got, theirs, rounds, False) for got in outcomes]
        for got, wanted, rounds, same_labels in pairs:
            wrong = self._expectation.differs(got, wanted, rounds, same_labels)
            yield self._mismatch(wrong, got, wanted), _relabelled(got, wanted, len(rows))

        # If the source rounds to float32, every row must keep its leaves. Otherwise only the data's
        # rows and whole numbers must.
        must_stay = self.rounding.misplaces_whole_numbers(rows)
        must_stay[: self.sample.data_rows] = True
        if (broken := rerouted & (must_stay | self.rounding.original.tests_float32)).any():
            original = Expectation(self.model, rows).outcome()
            original = replace(original, name="the model, which reaches another leaf in doubles")
            yield self._mismatch(broken, outcomes[0], original), broken

    def _mismatch(self, rows: Bools, *answers: Outcome) -> _Mismatch:
        return _Mismatch(rows, lambda row: [describe_answer(self.model, x, row) for x in answers])

    def _examples(self, rows: Bools, mismatches: list[_Mismatch]) -> list[str]:
        examples = []
        for row in self.sample.text_probes_last(rows)[:_EXAMPLES]:
            mismatch = next(each for each in mismatches if each.rows[row])
            examples.append("\n".join([self.sample.describe(row), *mismatch.describe(row)]))
        return examples


def _has_answer(outcome: Outcome, count: int) -> Bools:
    return np.ones(count, dtype=bool) if outcome.answered is None else outcome.answered


def _relabelled(got: Outcome, wanted: Outcome, count: int) -> Bools:
    if got.class_indices is None or wanted.class_indices is None:
        return np.zeros(count, dtype=bool)
    is_compared = _has_answer(got, count) & _has_answer(wanted, count)
    return np.asarray(is_compared & (got.class_indices != wanted.class_indices))


def _answered(outcomes: list[Outcome], expected: Outcome, options: BuildOptions) -> Bools:
    """Return which rows the code scored. Raise if it left out a part of the answer."""
    parts = {"ranked": "top reasons"} if options.top else {}
    if options.reasons:
        parts |= {"contributions": "reasons"} if expected.rule_ids is None else {"rule_ids": "rule"}
    for part, what in parts.items():
        if all(getattr(outcome, part) is None for outcome in outcomes):
            raise ExecutionError(f"the code gave no {what}")
    assert expected.outputs is not None
    answered = np.zeros(len(expected.outputs), dtype=bool)
    for outcome in outcomes:
        if outcome.outputs is not None or outcome.class_indices is not None:
            answered |= _has_answer(outcome, len(answered))
    if not answered.any():
        raise ExecutionError("the code scored no row")
    return answered


def _reference_name(library: Outcome | None, rows: int) -> str:
    if library is None:
        return "the model, by treecompile's evaluator"
    if (taken := int(_has_answer(library, rows).sum())) == rows:
        return f"{library.name} and the model"
    return f"{library.name} on the {counted(taken, 'row')} that it accepts, and the model on all"
