"""`treecompile evaluate`."""

import json
from typing import Annotated, Any

import typer

from ..runtime import evaluate, label_of
from ..runtime.labelled import LabelOptions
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
    if others := getattr(scores, "classes", [])[len(opened.model.classes) :]:
        say(f"note: the model never predicts {', '.join(map(repr, others))}")
    for remark in getattr(scores, "remarks", []):
        say(f"note: {remark}")
    write_result((json.dumps(scores.as_dict()) if as_json else str(scores)) + "\n")
