"""What every layout shares: the header, the derived features, the head and the text parser.

A layout's template extends c/source.c.j2. Its `scoring` block defines this function, which adds
the leaves to the base and divides by the divisor:

    static void NAME_scores(const NAME_value *x, SCORE *scores)
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...lowering.program import Program
from ...model import ColumnType, Feature, Model
from ...support.wording import listing
from ..rendering import render
from ..target import Generated
from . import COptions
from .expressions import Assignment, assignments, c_syntax
from .formulas import Formulas
from .literals import DOUBLE, FLOAT, CArray, FloatType, comment, enum_constants, quoted
from .words import WordLists

_LISTED = 6
_DERIVED_BLOCK_VALUES = 8192  # 64 KB of stack


class EnumConstant(NamedTuple):
    name: str
    remark: str


@dataclass(frozen=True, eq=False)
class Interface:
    """A Program's names, types and expressions in C. Templates know it as `api`."""

    program: Program
    options: COptions
    score: FloatType = DOUBLE
    """The type of the scores and of the head's arithmetic. Code in FLOAT does not use libm."""

    def render(self, template: str, header: Path | None, **context: object) -> Generated:
        """Render a template that extends c/source.c.j2, and the header if it has a path."""
        name = self.options.name
        shared = {"api": self, "model": self.model, "name": name, "NAME": name.upper()}
        source = render(template, header_name=header and header.name, **shared, **context)
        return Generated(source, {header: render("c/header.h.j2", **shared)} if header else {})

    @property
    def model(self) -> Model:
        return self.program.model

    @property
    def summary(self) -> str:
        return comment(self.program.summary)

    @property
    def unit_note(self) -> str:
        return comment(self.program.unit_note)

    @property
    def scores_summary(self) -> str:
        return comment(self.program.scores_summary)

    @property
    def value(self) -> FloatType:
        """The type of the outputs, and of the inputs unless those are integers."""
        return FLOAT if self.program.single else DOUBLE

    @property
    def input(self) -> str:
        """The name of the inputs' type."""
        return f"{self.options.name}_{'input' if self.options.inputs else 'value'}"

    @property
    def missing(self) -> str:
        """The input that stands for a missing value."""
        name = self.options.name
        return f"{name.upper()}_MISSING" if self.options.inputs else f"({name}_value)NAN"

    @cached_property
    def features(self) -> list[EnumConstant]:
        model, prefix = self.model, self.options.name
        names = enum_constants(prefix, "FEATURE", model.column_names)
        names += enum_constants(prefix, "DERIVED", model.feature_names[len(names) :])
        return list(map(EnumConstant, names, map(_remark, model.features)))

    @cached_property
    def outputs(self) -> list[EnumConstant]:
        """A constant for each class, or for each of several named outputs."""
        model = self.model
        labels = list(map(str, model.classes or (model.targets if model.n_outputs > 1 else ())))
        names = enum_constants(self.options.name, "CLASS" if model.classes else "OUTPUT", labels)
        return list(map(EnumConstant, names, map(quoted, labels)))

    def columns_where(self, field: str, value: object) -> list[str]:
        """Return the constants of the columns that have this value in one of their fields."""
        pairs = zip(self.features, self.model.columns, strict=False)
        return [constant.name for constant, column in pairs if getattr(column, field) == value]

    @cached_property
    def words(self) -> WordLists:
        return WordLists(self.model.columns)

    def spans(self, feature: Feature) -> CArray:
        """Return the low end, the high end and the category of each span."""
        return CArray.of_floats(np.c_[feature.spans, feature.category_values], self.value)

    @cached_property
    def formulas(self) -> Formulas | None:
        if not self.program.formulas:
            return None
        return Formulas(self.program.derivation, self.options.name, [x.name for x in self.features])

    @property
    def row(self) -> str:
        """The parameter of a public function that takes one row. `derive()` turns it into x."""
        return f"const {self.input} *{'input' if self.options.widens_inputs else 'x'}"

    @property
    def batch_signature(self) -> str:
        """The signature of the function that a layout's `batch` block defines."""
        return self.batch("predict", "out")

    def batch(self, function: str, results: str) -> str:
        """Return the signature of a function over rows. `widened_batch` wraps one on doubles."""
        name, ending = self.options.name, f"*rows, size_t n, {self.options.name}_value *{results})"
        if self.options.widens_inputs:
            return f"static void {name}_{function}_widened(const double {ending}"
        return f"void {name}_{function}_batch(const {self.input} {ending}"

    @property
    def row_size(self) -> str:
        """The length of the row that the trees read."""
        return f"{self.options.name.upper()}_N_{'ALL_' if self.formulas else ''}FEATURES"

    @property
    def derived_rows(self) -> int:
        """How many rows of a batch are widened, or get their derived features, at a time."""
        return max(_DERIVED_BLOCK_VALUES // len(self.model.features), 1)

    @property
    def sums_fit_outputs(self) -> bool:
        """Whether a batch can keep its sums in the caller's array of outputs."""
        return not self.program.single and self.model.n_scores <= self.model.n_outputs

    @property
    def keeps_products(self) -> bool:
        """Whether the head multiplies through a function, so that its rounding is the source's."""
        return not self.program.decides_on_scores and self.score is DOUBLE

    @cached_property
    def _head_steps(self) -> list[Assignment]:
        name, steps = self.options.name, self.program.head
        calls = {"interpolate": f"{name}_interpolate({{0}}, {name.upper()}_CURVE({{1}}))"}
        if self.keeps_products:
            calls["multiply"] = f"{name}_product({{}}, {{}})"
        printer = c_syntax(self.score, f"{name}_" if self.score is FLOAT else "", **calls)
        return assignments({**steps, "best": self.program.decision}, printer)

    @property
    def head(self) -> list[Assignment]:
        return self._head_steps[:-1]

    @property
    def decision(self) -> Assignment:
        return self._head_steps[-1]

    @property
    def curves(self) -> list[CArray]:
        return [CArray.of_floats(np.c_[each], self.score) for each in self.model.computation.curves]


def _remark(feature: Feature) -> str:
    if feature.is_number:
        return quoted(feature.name)
    if feature.type is ColumnType.DATE:
        return f"{quoted(feature.name)}: microseconds since 1970, with no time zone"
    if feature.type is ColumnType.BOOLEAN:
        return f"{quoted(feature.name)}: 0 false, 1 true"
    shown = [f"{code} {quoted(str(text))}" for code, text in enumerate(feature.categories)]
    return f"{quoted(feature.name)}: {listing(shown, _LISTED)}"
