"""The names of the columns that a model can answer with, and choosing among them."""

from collections.abc import Iterable

from ..support.errors import OptionError, suggestion
from ..support.options import COLUMNS, named
from .model import Model

OUTPUTS = COLUMNS._replace(metavar="NAME")


def answer_names(model: Model) -> list[str]:
    """Return the names of the label, if the model has classes, and then of the outputs."""
    return ["prediction", *model.output_names] if model.classes else model.output_names


def expand_outputs(model: Model, wanted: Iterable[str]) -> list[str]:
    """Check the names of the wanted outputs, and expand "score" to all the score columns."""
    scores = model.score_columns
    meanings = {name: [name] for name in (*answer_names(model), *scores)} | {"score": scores}
    for name in (name for name in wanted if name not in meanings):
        problem = f"{name!r} is not an output (see {named('outputs')})"
        raise OptionError(f"{problem}: {suggestion(name, meanings)}", "outputs")
    return list(dict.fromkeys(each for name in wanted for each in meanings[name]))
