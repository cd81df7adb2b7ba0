"""The options that choose how reasons are computed, wherever they are given."""

from dataclasses import dataclass
from enum import StrEnum

from ..model import Model
from ..support.options import OptionSet, choice, option, whole


class Method(StrEnum):
    SHAP = "shap"
    PATH = "path"


@dataclass(frozen=True)
class ReasonOptions(OptionSet):
    method: Method | None = option(
        None,
        choice(Method),
        "How a score is shared among the columns. By default shap, and path for a single tree.",
    )
    top: int | None = option(
        None, whole(1, 100), "Rank the N columns that push hardest toward the prediction."
    )

    def method_for(self, model: Model) -> Method:
        return self.method or (Method.SHAP if model.forest.n_trees > 1 else Method.PATH)
