"""What a target is: its options, its file suffixes, its printer and its runner."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from ..analysis.reason_options import ReasonOptions
from ..lowering.layout import Layout
from ..model import Model
from ..model.outputs import OUTPUTS, expand_outputs
from ..support.errors import OptionError
from ..support.options import PROBABILITY, THRESHOLD_HELP, OptionSet, choice, named, option, text

if TYPE_CHECKING:
    from ..lowering.precision import Promise
    from ..lowering.program import Program
    from .job import Job, Outcome

MAKEFILE = "Makefile"

IDENTIFIER = text(
    "NAME",
    "an identifier of up to 48 ASCII letters, digits and underscores that starts with a letter",
    re.compile(r"[A-Za-z][A-Za-z0-9_]{0,47}").fullmatch,
)


@dataclass(frozen=True)
class _FirstOptions(OptionSet):
    """These come before the options for reasons, in the help and in a record."""

    name: str = option("model", IDENTIFIER, "The name, or the prefix of names, in the code.")
    optimize: Layout = option(
        Layout.AUTO, choice(Layout), "auto is readable for one tree, and speed for an ensemble."
    )


@dataclass(frozen=True)
class BuildOptions(ReasonOptions, _FirstOptions):
    """The options that every target takes. A target's own subclass adds the rest.

    An option that is declared with `for_running=True` is for `verify`, and not for `build`.
    Generated files record all the others, except those that are declared with `is_secret=True`.
    """

    target: ClassVar[str]
    has_latency_layout: ClassVar[bool] = False

    outputs: tuple[str, ...] | None = option(
        None,
        OUTPUTS,
        "In SQL, a column to return: prediction, probability_CLASS or score. Repeats. "
        "In other targets, 'score' adds a function for the raw score.",
    )
    threshold: float | None = option(None, PROBABILITY, THRESHOLD_HELP)

    def check(self) -> None:
        if self.optimize is Layout.LATENCY and not self.has_latency_layout:
            latency, speed = named("optimize", Layout.LATENCY), named("optimize", Layout.SPEED)
            raise OptionError(f"{latency} is for C: for {self.target}, use {speed}", "optimize")

    def gives_scores(self, model: Model) -> bool:
        """Whether `outputs` asks for a raw score."""
        return not set(expand_outputs(model, self.outputs or ())).isdisjoint(model.score_columns)

    def settled(self, model: Model) -> Self:
        """These options, completed by what they say to look up, such as a table's types."""
        return self

    @property
    def is_single(self) -> bool:
        """Whether the code takes and gives floats, and not doubles."""
        return False

    @property
    def whole_numbers(self) -> range | None:
        """The values that an input can have, if the code takes integers."""
        return None

    @property
    def subpackage(self) -> str:
        """The package under `targets` that has the printer and the runner."""
        return self.target

    @property
    def is_folder(self) -> bool:
        """Whether the code is a folder. Its source is then its MAKEFILE."""
        return False


@dataclass(frozen=True)
class Generated:
    source: str
    companions: Mapping[Path, str] = field(default_factory=dict)
    """Other files that belong beside the source, such as a C header."""
    notes: tuple[str, ...] = ()
    """What the user should be told about this code, such as its size."""
    comments: Mapping[Path | None, str] = field(default_factory=dict)
    """What starts a comment, in each file that is not in the target's language."""


@dataclass(frozen=True)
class Target:
    """One language. Its package has a `printer` and a `runner`, which are imported on first use."""

    language: str
    options: type[BuildOptions]
    suffixes: tuple[str, ...]
    comment: str = "//"
    """What starts a comment that runs to the end of its line."""
    is_default: bool = False
    """Whether `verify` and `report` include it when no target is named."""
    is_called_by_row: bool = True
    """Whether callers pass rows. Such code declares its names, and can refuse a single row."""
    has_contributions: bool = False
    """Whether its code can compute contributions. Any target can give a single tree's rule."""

    def print(self, program: "Program", options: BuildOptions, path: Path | None) -> Generated:
        """`path` is where the source will be saved. Without it, the source stands alone."""
        printer = import_module(f".{options.subpackage}.printer", __package__)
        generated: Generated = printer.print_program(program, options, path)
        return generated

    def promise(self, program: "Program", options: BuildOptions) -> "Promise":
        """What the code computes. Only a target that has single precision is asked."""
        printer = import_module(f".{options.subpackage}.printer", __package__)
        promise: Promise = printer.promise(program, options)
        return promise

    def run(self, job: "Job[BuildOptions]") -> list["Outcome"]:
        """Execute the job's code on its rows, in each way that a user can call it."""
        runner = import_module(f".{job.options.subpackage}.runner", __package__)
        outcomes: list[Outcome] = runner.run(job)
        return outcomes
