"""One verification, from making rows to the report."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..building import generate
from ..model import Model
from ..model.arrays import Bools
from ..model.errors import ExecutionError, OptionError
from ..model.files import PathLike, read_file
from ..model.inputs import Data
from ..model.regions import Regions
from ..model.wording import counted
from ..targets.options import Options, Target
from .comparison import Expectation, describe_answer
from .job import Job, Outcome
from .lowering import Lowering
from .report import Report
from .sample import Sample, draw_sample

Reference = Callable[[Job], Outcome]

_EXAMPLES = 3


class _Finding(NamedTuple):
    wrong: Bools
    got: Outcome
    wanted: Outcome


def verify(
    model: Model,
    target: str,
    *,
    against: object = None,
    data: Data | None = None,
    code: PathLike | None = None,
    url: str | None = None,
    device: str | None = None,
    probes: int | None = None,
    **options: Any,
) -> Report:
    """Execute the code for `target` on probe rows and `data`, and compare it with the model.

    `against` is the fitted object or the file that the model came from, to compare with its
    library too. `code` is a file to check in place of a fresh build. Other keywords are `build`'s.
    """
    reference = None
    if against is not None and against is not model:
        from .libraries import find_reference

        reference = find_reference(against, model, None)
    if isinstance(data, str | os.PathLike):
        from ..tables import read_for_model

        data = read_for_model(model, data)
    return check(
        model, Options.parse(target, **options), reference, data, code, url, device, probes
    )


def check(
    model: Model,
    options: Options,
    reference: Reference | None,
    data: Data | None,
    code: PathLike | None,
    url: str | None,
    device: str | None,
    probes: int | None,
) -> Report:
    """`verify`, with its options parsed and its reference found."""
    for flag, value, target in ("--url", url, Target.SQL), ("--device", device, Target.C):
        if value is not None and options.target is not target:
            raise OptionError(f"{flag} is for --target {target}")
    if code is None:
        # A device measures the flash that a build can only estimate.
        source = generate(model, replace(options, max_flash=None) if device else options).source
    else:
        source = read_file(code).decode("utf-8-sig", errors="replace")
    lowering = Lowering(model, options)
    regions = Regions(lowering.model.forest, lowering.model.features, options.is_single)
    sample = draw_sample(model, regions, data, probes)
    path = None if code is None else Path(code)
    job = Job(model, options, source, sample.rows, path, url, device, sample.texts)
    runner = import_module(f".runners.{'device' if device else options.target}", __package__)
    try:
        return _compare(job, runner.run(job), reference, lowering, regions, sample)
    except ExecutionError as error:
        return Report(str(options.target), failure=str(error))


def _compare(
    job: Job,
    outcomes: list[Outcome],
    reference: Reference | None,
    lowering: Lowering,
    regions: Regions,
    sample: Sample,
) -> Report:
    single = job.options.is_single
    expectation = Expectation(lowering.model, lowering.rows(job.rows))
    expected = expectation.outcome(job.options.reasons)
    answered = _answered(outcomes, expected)
    same_labels = lowering.keeps_labels()
    findings = [
        _Finding(expectation.differs(got, expected, single, same_labels), got, expected)
        for got in outcomes
    ]

    strayed, notes = lowering.losses(job.rows, sample.data_rows)
    if (counts := strayed & lowering.is_promised(len(job.rows), sample.data_rows)).any():
        original = Expectation(job.model, job.rows).outcome(reasons=False)
        original = replace(original, name="the model, which reaches another leaf in doubles")
        findings.append(_Finding(counts, outcomes[0], original))
    compared_with = "the model, by treecompile's evaluator"
    if reference is not None and job.options.leaf_bits is None:
        # A library gets the plainest spellings: blanks, marks and padding are ours to read.
        theirs = reference(replace(job, texts={}))
        compared_with = _name_reference(theirs, len(job.rows))
        rounds = single or job.model.source.float32_sums
        for got in outcomes:
            wrong = expectation.differs(got, theirs, rounds, same_labels=False)
            findings.append(_Finding(wrong & ~strayed, got, theirs))
    if not answered.all():
        notes.append(f"left out: {counted(int((~answered).sum()), 'row')} that it cannot be given")

    wrong_rows = np.flatnonzero(np.any([finding.wrong for finding in findings], axis=0))
    reached = expectation.visits > replace(expectation, rows=expectation.rows[~answered]).visits
    reachable = regions.reachable & lowering.model.forest.is_leaf
    return Report(
        target=str(job.options.target),
        reference=compared_with,
        ran=tuple(outcome.name for outcome in outcomes),
        probe_rows=int(answered[sample.data_rows :].sum()),
        data_rows=int(answered[: sample.data_rows].sum()),
        leaves_reached=int((reached & reachable).sum()),
        leaves_reachable=int(reachable.sum()),
        differences=len(wrong_rows),
        examples=tuple(_examples(sample, findings, wrong_rows[:_EXAMPLES].tolist())),
        notes=tuple(notes),
    )


def _answered(outcomes: list[Outcome], expected: Outcome) -> Bools:
    """The rows that were really scored. Code that says too little must not pass for right."""
    for part, what in (
        ("class_indices", "label"),
        ("rule_ids", "rule"),
        ("contributions", "reasons"),
    ):
        if getattr(expected, part) is not None and all(getattr(o, part) is None for o in outcomes):
            raise ExecutionError(f"the code gave no {what}")
    assert expected.outputs is not None
    answered = np.zeros(len(expected.outputs), dtype=bool)
    for outcome in outcomes:
        if outcome.outputs is not None or outcome.class_indices is not None:
            answered |= True if outcome.answered is None else outcome.answered
    if not answered.any():
        raise ExecutionError("the code scored no row")
    return answered


def _name_reference(library: Outcome, rows: int) -> str:
    taken = rows if library.answered is None else int(library.answered.sum())
    if taken == rows:
        return f"{library.name} and the model"
    return f"{library.name} on the {counted(taken, 'row')} that it accepts, and the model on all"


def _examples(sample: Sample, findings: list[_Finding], rows: list[int]) -> Iterator[str]:
    for row in rows:
        finding = next(finding for finding in findings if finding.wrong[row])
        answers = [describe_answer(sample.model, each, row) for each in finding[1:]]
        yield "\n".join([sample.describe(row), *answers])
