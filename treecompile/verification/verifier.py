"""The verifier builds or reads code, runs it, and compares its answers with the right ones."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, overload

from ..lowering.layout import Layout
from ..model import Model, require_model
from ..model.inputs import Data
from ..model.json_writer import fingerprint
from ..support.errors import DataError, ExecutionError, FileError, OptionError, TreecompileError
from ..support.files import PathLike, read_source, write_file
from ..support.options import named
from ..support.wording import counted
from ..targets import TARGETS, generate, options_to_verify, targets_taking
from ..targets.c import COptions
from ..targets.record import Record, is_stale, main_file
from ..targets.sql import SqlOptions
from ..targets.target import MAKEFILE, BuildOptions
from .data import GivenData
from .libraries import Reference, find_reference
from .real_table import with_real_rows
from .report import Report, Reports
from .trial import Trial


@overload
def verify(model: Model, target: str, **keywords: Any) -> Report: ...
@overload
def verify(model: Model, target: list[str] | tuple[str, ...] = (), **keywords: Any) -> Reports: ...
def verify(
    model: Model,
    target: str | Sequence[str] = (),
    *,
    against: object = None,
    data: Data | None = None,
    code: PathLike | None = None,
    probes: int | None = None,
    **options: Any,
) -> Report | Reports:
    """Execute the code for `target` on probe rows and `data`, and compare it with the model.

    Given a list of targets, or none, it returns one report for each target. `against` is the fitted
    object or the file that the model came from; the code is then compared with that library too.
    `code` is a file to check in place of a fresh build. The other keywords are those of `build`,
    and `url` or `device`, which choose where the code runs.
    """
    require_model(model)
    is_one = not isinstance(target, list | tuple)
    builds = builds_to_verify([target] if is_one else target, code, options)
    given = None if data is None else GivenData.of(model, data)
    verifier = Verifier(model, find_reference(against, model), given, probes)
    reports = Reports(verifier.check_each(builds, code))
    return reports[0] if is_one and len(reports) == 1 else reports


def builds_to_verify(
    targets: Sequence[Any], code: PathLike | None, given: Mapping[str, Any]
) -> list[BuildOptions]:
    """Return the options of each target. A target gets only the options that apply to it."""
    if code is not None and len(set(targets)) > 1:
        raise OptionError(f"{named('code')} is in one language: give one {named('target')}", "code")
    builds = []
    for target in targets or [None]:
        owners = {key: set(targets_taking(key)) for key in given}
        own = {
            key: value
            for key, value in given.items()
            if target in owners[key] or not any(each in owners[key] for each in targets)
        }
        builds += [each for each in options_to_verify(target, code, own) if each not in builds]
    return builds


@dataclass(eq=False)
class Verifier:
    """A verifier checks one model's code for any number of targets."""

    model: Model
    reference: Reference | None = None
    data: GivenData | None = None
    probes: int | None = None
    progress: Callable[[str], None] = lambda status: None
    _trials: dict[object, Trial] = field(default_factory=dict, init=False)

    def check_each(self, builds: list[BuildOptions], code: PathLike | None) -> Iterator[Report]:
        """Yield one report for each build. A target that cannot run does not stop the others."""
        for options in builds:
            try:
                yield self._check(options, code)
            except TreecompileError as error:
                if len(builds) == 1 or isinstance(error, FileError) or error.option == "probes":
                    raise
                yield Report(options.target, obstacle=str(error))

    def _check(self, options: BuildOptions, code: PathLike | None) -> Report:
        """Verify the file `code`, or else a fresh build."""
        if code is None:
            self.progress(f"{options.target}: building")
            to_build = options
            if isinstance(options, COptions) and options.device and options.optimize is Layout.SIZE:
                to_build = replace(options, max_flash=None)  # the device measures it
            if isinstance(options, SqlOptions):
                with suppress(DataError):  # probes need no real table
                    options = options.settled(self.model)
                to_build = replace(options, url=None)
            if options.is_folder:
                return self._run_folder(options, to_build)
            return self.run(options, generate(self.model, to_build).source)
        report = self.run(options, source := read_source(path := main_file(code)), path)
        if report.ok and (stale := self._stale_companion(options, path)):
            report = replace(report, failure=f"{stale} is from another build: build it again")
        record, own = Record.read(source), fingerprint(self.model)
        if record and record.fingerprint != own:
            note = f"the file was built from model {record.fingerprint}, and this is model {own}"
            return replace(report, notes=(note, *report.notes))
        return report

    def _stale_companion(self, options: BuildOptions, path: Path) -> Path | None:
        """Return a header or declaration file beside the code that is from another build.

        Callers take types and category codes from such a file, but running the code does not test
        it.
        """
        if not TARGETS[options.target].is_called_by_row:
            return None
        with suppress(TreecompileError):  # a file can be right even where we cannot build one
            for beside, fresh in generate(self.model, options, path).companions.items():
                if beside.exists() and is_stale(read_source(beside), fresh):
                    return beside
        return None

    def _run_folder(self, options: BuildOptions, to_build: BuildOptions) -> Report:
        with tempfile.TemporaryDirectory(prefix="treecompile-") as folder:
            generated = generate(self.model, to_build, makefile := Path(folder, MAKEFILE))
            for path, text in {makefile: generated.source, **generated.companions}.items():
                write_file(path, text)
            return self.run(options, generated.source, makefile)

    def run(self, options: BuildOptions, source: str, path: Path | None = None) -> Report:
        """Verify the code `source`. If the code is deployed, `path` is its file."""
        # Targets in double precision must all give the same answers, so they share one trial.
        key = (
            options
            if options.is_single or options.whole_numbers
            else (options.reasons, options.method, options.top, options.threshold, options.outputs)
        )
        if key not in self._trials:
            model = self.model.with_threshold(options.threshold)
            reference = self.reference and replace(self.reference, model=model)
            self._trials[key] = Trial(
                model, options, reference, self.data, self.probes, self.progress
            )
        trial, target = self._trials[key], options.target
        self.progress(f"{target}: running on {counted(len(trial.sample.rows), 'row')}")
        try:
            report = trial.compare(target, TARGETS[target].run(trial.job(options, source, path)))
        except ExecutionError as error:
            return Report(target, failure=str(error))
        except OSError as error:
            raise FileError(f"cannot use a temporary folder: {error.strerror}") from error
        if not (isinstance(options, SqlOptions) and options.from_table):
            return report
        self.progress(f"{target}: running on the rows of {options.table!r}")
        return with_real_rows(report, trial, options, source)
