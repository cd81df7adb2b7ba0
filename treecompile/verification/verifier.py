"""Building or reading code, running it, and having its answers judged."""

from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from .. import tables
from ..building import generate
from ..model import Model, require_model
from ..model.errors import ExecutionError, OptionError
from ..model.files import PathLike, read_file
from ..model.inputs import Data
from ..targets.options import Options, Target
from .job import Job
from .libraries import find_reference
from .report import Report
from .trial import Reference, Trial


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
    require_model(model)
    parsed = Options.parse(target, **options)
    rows = None if data is None else tables.read_for_model(model, data)
    verifier = Verifier(model, find_reference(against, model, None), rows, probes)
    return verifier.check(parsed, code, url, device)


@dataclass(eq=False)
class Verifier:
    """Verifies one model's code for any number of targets."""

    model: Model
    reference: Reference | None = None
    data: Data | None = None
    probes: int | None = None
    _trials: dict[object, Trial] = field(default_factory=dict, init=False)

    def check(
        self,
        options: Options,
        code: PathLike | None = None,
        url: str | None = None,
        device: str | None = None,
    ) -> Report:
        """Verify the file `code`, or else a fresh build."""
        for flag, value, target in ("--url", url, Target.SQL), ("--device", device, Target.C):
            if value is not None and options.target is not target:
                raise OptionError(f"{flag} is for --target {target}")
        if code is not None:
            source = read_file(code).decode("utf-8-sig", errors="replace")
            return self.run(options, source, Path(code), url, device)
        # A device measures the flash that a build can only estimate.
        built = generate(self.model, replace(options, max_flash=None) if device else options)
        return self.run(options, built.source, None, url, device)

    def run(
        self,
        options: Options,
        source: str,
        path: Path | None = None,
        url: str | None = None,
        device: str | None = None,
    ) -> Report:
        """Verify this text. `path` is where it is deployed, if it is."""
        trial = self._trial(options)
        sample = trial.sample
        job = Job(self.model, options, source, sample.rows, path, url, device, sample.texts)
        runner = import_module(f".runners.{'device' if device else options.target}", __package__)
        try:
            return trial.judge(str(options.target), runner.run(job))
        except ExecutionError as error:
            return Report(str(options.target), failure=str(error))

    def _trial(self, options: Options) -> Trial:
        # In double precision, every target owes the same answers.
        key = options if options.is_single else options.reasons
        if key not in self._trials:
            self._trials[key] = Trial(self.model, options, self.reference, self.data, self.probes)
        return self._trials[key]
