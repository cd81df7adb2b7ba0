"""Why one row gets its prediction: its path through a tree, and each column's contribution."""

import json
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..analysis.clauses import Clause, ClauseFormatter, format_category, format_name
from ..analysis.contributions import contributions
from ..analysis.ranking import ReasonRanking
from ..analysis.reason_options import Method
from ..analysis.reasons import baseline, node_scores, rules_at
from ..model import NONE, UNSEEN, ColumnType, Feature, Label, Link, Model, require_model
from ..model.dates import format_date
from ..model.evaluate import find_leaves
from ..model.features import feature_values
from ..model.inputs import Data, encode
from ..runtime import read_for_model
from ..support.arrays import Floats, Ints
from ..support.errors import OptionError
from ..support.files import PathLike
from ..support.frames import as_pandas
from ..support.options import named
from ..support.wording import aligned, counted, plain_number, printable
from .formatting import TEXT_DIGITS, class_name, class_phrase, formulas, number, percent
from .head import decision_text, output_text
from .nodes import caption_lines, prediction_of, score_names, summarize_nodes, tree_index
from .options import ExplainOptions
from .outline import branch_clauses, multiway_children

if TYPE_CHECKING:
    from .pictures import Picture

_MAX_COLUMNS = 30
_MAX_SCORES = 5

_FEW_DERIVED = 20  # with more, only those on the path are defined


class PathStep(NamedTuple):
    feature: str
    condition: str
    outcome: str
    """This is what the tree predicts at the node that the condition leads to."""
    size: str


class Reason(NamedTuple):
    column: str
    value: float
    """This is the column's contribution to the score of the prediction."""


@dataclass(frozen=True, repr=False)
class Explanation:
    """`baseline` plus all `contributions` is `scores`. Each of them has a number for each score."""

    model: Model
    prints_json: bool
    row: int
    prediction: Label | list[float]
    outputs: list[float]
    values: dict[str, str]
    """This holds the row's value for each column that is read, and for each derived feature."""
    tree: int
    """This is the tree that `path` and `rule` are in, counted from 1."""
    path: list[PathStep]
    rule_id: int
    rule: str
    scores: list[float]
    baseline: list[float] | None
    """This and the contributions are None for a single tree without node statistics."""
    contributions: dict[str, list[float]] | None
    """This has an entry for each of the model's columns."""
    method: Method
    reasons: list[Reason] | None
    """With `top`, these are the columns that push hardest toward the prediction."""

    def as_document(self) -> dict[str, Any]:
        """Return the explanation as data for JSON."""
        document = {key: x for key, x in vars(self).items() if key not in ("model", "prints_json")}
        document["outputs"] = dict(zip(self.model.output_names, self.outputs, strict=True))
        document["reasons"] = self.reasons and [reason._asdict() for reason in self.reasons]
        return document | {"path": [step._asdict() for step in self.path]}

    def plot(self, path: PathLike | None = None) -> "Picture":
        """Draw the contributions as a waterfall, and save it if there is a `path`."""
        from .pictures.effects import waterfall
        from .pictures.picture import Picture

        picture = Picture("waterfall", waterfall(self))
        if path is not None:
            picture.save(path)
        return picture

    def __repr__(self) -> str:
        if self.prints_json:
            return json.dumps(self.as_document(), indent=2)
        answer = ", ".join(number(value, 6) for value in self.outputs)
        if classes := self.model.classes:
            at = classes.index(self.prediction)
            measure = f"probability {percent(self.outputs[at], 1)}"
            if self.model.head.link is Link.ISOLATION:
                measure = f"anomaly score {number(self.outputs[0])}"
            answer = f"{class_name(classes[at])} ({measure})"
            answer += f"\nThe label is {rule}." if (rule := decision_text(self.model)) else ""
        sections = self._top_lines(), self._derived_lines(), self._path_lines(), self._score_lines()
        return "\n\n".join([f"Row {self.row:,}: {answer}", *map("\n".join, filter(None, sections))])

    def _top_lines(self) -> list[str]:
        if not self.reasons:
            return [] if self.reasons is None else ["No column pushes toward this prediction."]
        rows = [("Reasons", "Value", "Contribution")]
        for place, (name, value) in enumerate(self.reasons, 1):
            rows.append((f"  {place}. {printable(name)}", self.values[name], f"{value:+,.4g}"))
        lines, classes = aligned(rows, right=[2]), self.model.classes
        if classes and self.reasons[0].value < 0:
            first, second = map(class_phrase, classes)
            lines.append(f"Scores count toward {second}, so reasons for {first} are negative.")
        return lines

    def _derived_lines(self) -> list[str]:
        derived = {name: text for name, text in formulas(self.model).items() if name in self.values}
        shown = derived if len(derived) <= _FEW_DERIVED else {step.feature for step in self.path}
        lines = [
            "  " + " = ".join([*dict.fromkeys([format_name(name), formula]), self.values[name]])
            for name, formula in derived.items()
            if name in shown
        ]
        return (
            ["Derived features, whose columns share their contributions", *lines] if lines else []
        )

    def _path_lines(self) -> list[str]:
        rows = [("Path", "Value", "Predicts", "From")]
        rows += [(f"  {x.condition}", self.values[x.feature], x.outcome, x.size) for x in self.path]
        table = aligned(rows, right=[3]) if self.path else []
        if caption := caption_lines(self.model, self.tree - 1):  # a rule decides nothing here
            return [*caption, *table]
        return [*table, f"Rule {self.rule_id}: {self.rule}"]

    def _scores_by_interest(self) -> tuple[str, Ints]:
        """Return the highest scores or, if there are members, the predicted class's."""
        model = self.model
        if not model.head.members:
            return "the highest", np.argsort(np.negative(self.scores), kind="stable")
        if not model.classes:
            return "some", np.arange(model.n_scores)
        weights = ReasonRanking(model, 1).weights[model.classes.index(self.prediction)]
        return "some", np.flatnonzero(weights)

    def _score_lines(self) -> list[str]:
        model = self.model
        if self.baseline is None or self.contributions is None:
            return ["There are no contributions: the model records no training rows or cover."]
        shown, footnotes = np.arange(model.n_scores), []
        names = [f"class {name}" if model.is_binary else name for name in score_names(model)]
        if model.head.link is not Link.IDENTITY or not model.head.is_plain:
            output = "probability" if model.classes else "prediction"
            if len(model.classes) == 2 and (model.is_binary or model.head.members):
                owner = model.classes[model.head.link is not Link.ISOLATION]
                output += f" of class {class_name(owner)}"
            text = output_text(model, "its score" if model.head.members else "the score")
            footnotes.append(f"The {output} is the {text.removeprefix('the ')}.")
        if model.n_scores > _MAX_SCORES:
            which, order = self._scores_by_interest()
            shown, remedy = order[:_MAX_SCORES], f"{named('json', True)} gives all"
            footnotes.append(f"These are {which} of {model.n_scores:,} scores; {remedy}.")

        parts = np.array(list(self.contributions.values()))[:, shown]
        size = np.abs(parts).sum(axis=1)
        order = np.argsort(-size, kind="stable")[: np.count_nonzero(size)]
        lines = [("baseline", "", np.array(self.baseline)[shown], "")]
        for index in order[:_MAX_COLUMNS].tolist():
            name = model.columns[index].name
            lines.append((printable(name), self.values[name], parts[index], "+"))
        if (rest := order[_MAX_COLUMNS:]).size:
            lines.append((counted(rest.size, "other column"), "", parts[rest].sum(axis=0), "+"))
        lines.append(("score", "", np.array(self.scores)[shown], ""))

        # The largest number gets four or five digits, and the others get the same decimal places.
        largest = max(np.abs(line[2]).max() for line in lines)
        places = max(4 - math.floor(math.log10(largest or 1) + 0.5), 0)
        title = "Contributions (SHAP)" if self.method is Method.SHAP else "Contributions"
        rows = [[title, "Value", *(names[score] for score in shown)]]
        for name, value, amounts, sign in lines:
            rows.append([f"  {name}", value, *(f"{each:{sign}z,.{places}f}" for each in amounts)])
        return aligned(rows, right=range(2, len(rows[0]))) + footnotes


def explain(model: Model, data: Data, row: int | None = None, **options: Any) -> Explanation:
    """Explain one `row`, counted from 1, of a table or a file. `data` can also be a single row.

    For an ensemble, `tree` chooses the tree whose path is shown. By default it is the tree that
    changes this row's scores most. `method` is "shap" or "path", and `top` ranks that many reasons.
    With `json=True`, the explanation prints as JSON.
    """
    require_model(model)
    view, forest = ExplainOptions.parse(row=row, **options), model.forest
    encoded = _encoded_row(model, data, view.row)
    leaves = find_leaves(forest, model.features, encoded)[0]
    tree = _strongest_tree(model, leaves) if view.tree is None else tree_index(model, view.tree)
    scores = model.scores(encoded)
    outputs = model.outputs(scores)[0].tolist()
    winners = model.class_indices(scores) if model.classes else None
    start = parts = reasons = None
    if forest.n_trees > 1 or forest.stats.cover is not None or view.top or view.method:
        start = baseline(model).tolist()
        amounts = contributions(model, encoded, view.method_for(model))
        parts = dict(zip(model.column_names, amounts[0].tolist(), strict=True))
        if view.top:
            columns, top_values = ReasonRanking(model, view.top).rank(amounts, winners)
            ranked = zip(columns[0].tolist(), top_values[0].tolist(), strict=True)
            reasons = [Reason(model.columns[at].name, x) for at, x in ranked if at != NONE]
    values = {model.features[x].name: _value_text(model, x, encoded) for x in model.needed_features}
    return Explanation(
        model=model,
        prints_json=view.json,
        row=view.row or 1,
        prediction=prediction_of(model, outputs, None if winners is None else winners[0]),
        outputs=outputs,
        values=values,
        tree=tree + 1,
        path=_path(model, tree, leaves.item(tree)),
        rule_id=forest.leaves_before.item(leaves[tree]) + 1,
        rule=rules_at(model, leaves[tree : tree + 1])[0],
        scores=scores[0].tolist(),
        baseline=start,
        contributions=parts,
        method=view.method_for(model),
        reasons=reasons,
    )


def _encoded_row(model: Model, data: Data, row: int | None) -> Floats:
    data = read_for_model(model, as_pandas(data))
    if hasattr(data, "to_frame"):  # a Series
        data = data.to_frame().T
    elif isinstance(data, Mapping):
        if all(np.ndim(cell) == 0 for cell in data.values()):
            data = {name: [cell] for name, cell in data.items()}
    elif isinstance(data, Collection) and not hasattr(data, "columns"):
        data = [data] if len(data) and np.ndim(next(iter(data))) == 0 else data
    encoded = encode(model.columns, data, model.used_columns)
    size = f"the data has {counted(len(encoded), 'row')}"
    if row is None and len(encoded) != 1:
        raise OptionError(f"{size}: choose one with {named('row')}", "row")
    if row is not None and row > len(encoded):
        raise OptionError(f"there is no row {row}: {size}", "row")
    return encoded[(row or 1) - 1 :][:1]


def _strongest_tree(model: Model, leaves: Ints) -> int:
    """Return the tree whose leaf is farthest from that tree's mean."""
    if model.forest.n_trees == 1:
        return 0
    means = node_scores(model)
    return int(np.abs(means[leaves] - means[model.forest.roots]).sum(axis=1).argmax())


def _value_text(model: Model, index: int, encoded: Floats) -> str:
    feature, value = model.features[index], feature_values(model.features, index, encoded).item()
    if math.isnan(value):
        return "(missing)"
    if feature.type is ColumnType.DATE:
        return format_date(value)
    if feature.is_number:  # show the user's own number, not the category of its span
        plain = (*model.features[:index], Feature(feature.source))
        return plain_number(feature_values(plain, index, encoded).item())
    return "(unseen)" if value == UNSEEN else format_category(feature.categories[int(value)])


def _path(model: Model, tree: int, leaf: int) -> list[PathStep]:
    forest, formatter = model.forest, ClauseFormatter(model, TEXT_DIGITS, max_categories=3)
    node = forest.starts.item(tree)
    clauses: dict[int, Clause] = {}
    steps: dict[int, tuple[str, str]] = {}
    while (feature := forest.feature.item(node)) != NONE:
        children = multiway_children(forest, node)
        branches = branch_clauses(forest, node, children, clauses.get(feature, Clause()))
        node = max(child for child in children if child <= leaf)
        clauses[feature] = branches[node]
        condition = formatter.phrase(feature, branches[node]).about(formatter.names[feature])
        steps[node] = model.features[feature].name, condition
    summaries = summarize_nodes(model, tree, np.array(list(steps), dtype=np.int64))
    pairs = zip(steps.values(), summaries, strict=True)
    return [PathStep(*step, summary.headline, summary.size) for step, summary in pairs]
