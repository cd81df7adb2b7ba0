"""The options of show and explain, and those that plot and report share with them."""

from dataclasses import dataclass

from ..analysis.reason_options import MethodOptions
from ..support.errors import OptionError
from ..support.options import SWITCH, OptionSet, named, option, whole


@dataclass(frozen=True)
class TreeOptions(OptionSet):
    tree: int = option(1, whole(1), "Which tree of an ensemble to show, counted from 1.")
    max_depth: int | None = option(None, whole(0), "Show the tree down to this depth.")


@dataclass(frozen=True)
class FullTreeOptions(TreeOptions):
    full: bool = option(False, SWITCH, "Show all of a big tree.")


@dataclass(frozen=True)
class ShowOptions(FullTreeOptions):
    tree: int | None = option(  # type: ignore[assignment]
        None, whole(1), "Which tree to show. [default: 1, or the scorecard of a small sum of trees]"
    )
    scorecard: bool = option(False, SWITCH, "List the points that each rule adds, for all trees.")
    rules: bool = option(False, SWITCH, "List an IF-THEN rule for each leaf instead of the tree.")
    json: bool = option(False, SWITCH, "Give the summary, and any rules, as JSON.")

    @property
    def is_of_one_tree(self) -> bool:
        return self.rules or self.tree is not None or self.max_depth is not None

    def check(self) -> None:
        if self.scorecard and self.is_of_one_tree:
            others = f"{named('tree')}, {named('rules')} or {named('max_depth')}"
            message = f"{named('scorecard')} shows all trees whole, so it cannot go with {others}"
            raise OptionError(message, "scorecard")


@dataclass(frozen=True)
class ExplainOptions(MethodOptions):
    row: int | None = option(None, whole(1), "The row to explain. 1 is the first below the header.")
    tree: int | None = option(
        None, whole(1), "The tree to follow. By default, the one that changes the score most."
    )
    json: bool = option(False, SWITCH, "Print every number, as JSON.")
