"""`treecompile evaluate`."""

import json
from typing import Annotated, Any

import typer

from ..model import Label, Model
from ..runtime import evaluate, label_of
from ..runtime.labelled import LabelOptions
from ..support.options import named
from ..support.wording import counted
from ..tables import ReadOptions
from .console import say, write_result
from .model_options import Opened, open_model
from .option_groups import flags_of, with_options
from .scoring_data import read_scoring_data
from .table_options import table_options


@with_options(opened=open_model, reading=table_options, keywords=flags_of(LabelOptions.declared()))
def command(
    opened: Opened,
    data: Annotated[str, typer.Argument(metavar="DATA", help="A table that has the label.")],
    reading: ReadOptions,
    keywords: dict[str, Any],
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score a model: accuracy, F1, AUC, log loss and the confusion matrix, or RMSE, MAE and R2.

    \b
    Example:
      treecompile evaluate model.json penguins.csv
    """
    label = label_of(opened.model, keywords.get("label"))
    opened, frame = read_scoring_data(opened, data, reading, label)
    scores = evaluate(opened.model, frame, label)
    if scores.unlabelled:
        say(f"note: left out {counted(scores.unlabelled, 'row')} without a label")
    for remark in scores.remarks:
        say(f"note: {remark}")
    if note := _threshold_note(opened.model, getattr(scores, "positive", None)):
        say(f"note: {note}")
    write_result((json.dumps(scores.as_dict()) if as_json else str(scores)) + "\n")


def _threshold_note(model: Model, positive: Label | None) -> str | None:
    """Warn if the rarer class, which the scores are for, is not the one that a threshold is for."""
    if positive is None or model.positive_class is not None:
        return None
    if positive == (other := model.classes[model.head.threshold_class]):
        return None
    return (
        f"these scores are for the rarer class, {positive!r}, but {named('threshold')} would be "
        f"for {other!r}: pass {named('positive', positive)} with it"
    )
