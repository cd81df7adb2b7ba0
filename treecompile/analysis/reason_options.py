"""The options that ask for reasons, and the columns that they add to a table."""

from dataclasses import dataclass
from enum import StrEnum

from ..model import Model
from ..support.errors import OptionError
from ..support.options import SWITCH, OptionSet, choice, named, option, whole

MOST_REASONS = 100


class Method(StrEnum):
    SHAP = "shap"
    PATH = "path"


@dataclass(frozen=True)
class MethodOptions(OptionSet):
    method: Method | None = option(
        None,
        choice(Method),
        "How to compute each column's contribution. [default: shap, or path for a single tree]",
    )
    top: int | None = option(
        None, whole(1, MOST_REASONS), "Rank the N columns that push hardest toward the prediction."
    )

    def method_for(self, model: Model) -> Method:
        return self.method or (Method.SHAP if model.forest.n_trees > 1 else Method.PATH)


@dataclass(frozen=True)
class ReasonOptions(MethodOptions):
    reasons: bool = option(
        False, SWITCH, "Also give a single tree's rule, or an ensemble's contributions by column."
    )

    def needed_method(self, model: Model) -> Method | None:
        """Return the method of the contributions, or None if these options need none."""
        if self.method and not (self.reasons or self.top):
            remedy = f"add {named('reasons', True)} or {named('top')}"
            raise OptionError(f"{named('method')} says how to compute reasons: {remedy}", "method")
        is_needed = self.top or (self.reasons and model.forest.n_trees > 1)
        return self.method_for(model) if is_needed else None

    def reason_names(self, model: Model) -> list[str]:
        """Return the names of the columns that `reasons` adds, and then of those for `top`."""
        names = []
        if self.reasons and model.forest.n_trees == 1:
            names = ["rule_id", "rule"]
        elif self.reasons:
            used = (model.columns[at].name for at in model.used_columns)
            stems = ["baseline", *(f"contribution_{name}" for name in used)]
            names = [f"{x}_{end}" if end else x for x in stems for end in model.score_names]
        places = range(1, (self.top or 0) + 1)
        return names + [f"reason_{place}{end}" for place in places for end in ("", "_value")]
