"""A computation as named values, each computed once, in steps that become a query's CTEs."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .dialect import Dialect
from .names import Names
from .spelling import quote


@dataclass(eq=False)
class Value:
    sql: str
    """How later expressions refer to it."""
    definition: str = ""
    type: str = ""
    step: int = -1
    """The step that computes it; -1 if `sql` is the whole of it."""
    last_use: int = -1


@dataclass
class Step:
    name: str
    is_costly: bool = False
    """Whether the engine must be kept from repeating it at each use of its values."""
    values: list[Value] = field(default_factory=list)


class Steps:
    """With `inline`, there are no steps: each use of a value repeats its definition."""

    def __init__(self, dialect: Dialect, names: Names, inline: bool) -> None:
        self.dialect = dialect
        self.names = names
        self.inline = inline
        self.steps: list[Step] = []

    def begin(self, name: str, is_costly: bool = False) -> None:
        """Start a step, whose values can use those of any earlier one."""
        if self.steps and not self.steps[-1].values:
            self.steps.pop()
        self.steps.append(Step(name, is_costly))

    def define(
        self,
        name: str,
        definition: str,
        uses: Iterable[Value] = (),
        type: str | None = None,
        is_users_name: bool = False,
    ) -> Value:
        """Add a value to the current step. It is a double, unless `type` says otherwise."""
        if self.inline:
            return Value(f"({definition})")
        self.use(uses)
        name = self.names.claim(name)
        sql = quote(name, self.dialect) if is_users_name else name
        value = Value(sql, definition, type or self.dialect.double_type, len(self.steps) - 1)
        self.steps[-1].values.append(value)
        return value

    def use(self, values: Iterable[Value]) -> None:
        """Note that the current step reads these."""
        for value in values:
            value.last_use = len(self.steps) - 1

    def carried_through(self, step: int) -> list[Value]:
        """Values of earlier steps that a later one still needs."""
        return [v for each in self.steps[:step] for v in each.values if v.last_use > step]
