"""The options of show and explain, and those that plot and report share with them."""

from dataclasses import dataclass

from ..analysis.reason_options import MethodOptions
from ..support.options import SWITCH, OptionSet, option, whole


@dataclass(frozen=True)
class TreeOptions(OptionSet):
    tree: int = option(1, whole(1), "Which tree of an ensemble to show, counted from 1.")
    max_depth: int | None = option(None, whole(0), "Show the tree down to this depth.")


@dataclass(frozen=True)
class FullTreeOptions(TreeOptions):
    full: bool = option(False, SWITCH, "Show all of a big tree.")


@dataclass(frozen=True)
class ShowOptions(FullTreeOptions):
    rules: bool = option(False, SWITCH, "List an IF-THEN rule for each leaf instead of the tree.")
    json: bool = option(False, SWITCH, "Give the summary, and any rules, as JSON.")


@dataclass(frozen=True)
class ExplainOptions(MethodOptions):
    row: int | None = option(None, whole(1), "The row to explain. 1 is the first below the header.")
    tree: int | None = option(
        None, whole(1), "The tree to follow. By default, the one that changes the score most."
    )
    json: bool = option(False, SWITCH, "Print every number, as JSON.")
