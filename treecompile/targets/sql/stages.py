"""A computation as named values, in stages that become a query's CTEs."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .dialect import SqlDialect
from .names import NameScope
from .nodes import Identifier, Literal, Node, walk


class Definition(NamedTuple):
    name: Identifier
    value: Node
    type: str


@dataclass
class Stage:
    name: str
    is_fenced: bool = False
    """Whether the engine must be kept from computing its values again at each use."""
    definitions: list[Definition] = field(default_factory=list)


class Stages:
    """The stages of a statement. The first reads the inputs.

    If `is_inline`, nothing is named, and each use of a value repeats its whole expression.
    """

    def __init__(self, dialect: SqlDialect, names: NameScope, is_inline: bool) -> None:
        self.dialect = dialect
        self.names = names
        self.is_inline = is_inline
        self.all = [Stage("inputs")]
        self._current = 0
        self._stage_of: dict[Identifier, int] = {}

    def begin(self, name: str, is_fenced: bool = True) -> None:
        """Start a stage, whose values can use those of any earlier one."""
        self._current = len(self.all)
        self.all.append(Stage(name, is_fenced))

    def define(self, name: str | Identifier, value: Node, type: str = "") -> Node:
        """Add a value to the stage that began last. It is a double, unless it has a `type`."""
        wanted = Identifier(name) if isinstance(name, str) else name
        return self._add(self._current, wanted, value, type)

    def derive(self, name: Identifier, value: Node, stage: Stage, type: str = "") -> Node:
        """Add a small value to the first later stage that can compute it, or to a new `stage`."""
        if self.is_inline or isinstance(value, Identifier | Literal):
            return value
        used = [self._stage_of.get(each, 0) for each in walk(value) if isinstance(each, Identifier)]
        if (index := max([self._current, *used]) + 1) == len(self.all):
            self.all.append(stage)
        self.all[index].is_fenced |= stage.is_fenced
        return self._add(index, name, value, type)

    def _add(self, index: int, wanted: Identifier, value: Node, type: str) -> Node:
        if self.is_inline:
            return value
        name = Identifier(self.names.claim(wanted.name), wanted.is_quoted)
        self._stage_of[name] = index
        self.all[index].definitions.append(Definition(name, value, type))
        return name
