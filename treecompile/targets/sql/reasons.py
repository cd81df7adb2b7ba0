"""An ensemble's contributions in SQL, and the ranking of them."""

from collections.abc import Sequence

from ...analysis.ranking import ReasonRanking
from ...analysis.reason_options import Method
from ...lowering.attribution import Attribution
from ...lowering.column_trees import column_models, lookup_size
from ...model import Model
from ...support.errors import UnsupportedError
from ...support.options import named
from .features import FeatureTests
from .nodes import NULL, Call, Literal, Node, case, infix
from .stages import Stages
from .sums import TreeSum, score_terms

MOST_LOOKUP_NUMBERS = 60_000
_MOST_RANKED_COLUMNS = 200


def contribution_sums(plan: Attribution, tests: FeatureTests) -> list[TreeSum]:
    """Return what each column that is read adds to each score."""
    if plan.method is Method.SHAP and lookup_size(plan) > MOST_LOOKUP_NUMBERS:
        raise UnsupportedError(
            f"SHAP in plain SQL needs lookups that double with each level of a tree, and this "
            f"model's would hold over {MOST_LOOKUP_NUMBERS:,} numbers: compute SHAP in native "
            f"code, with {named('form', 'extension')} or tc.compile(model).register, or take "
            f"path contributions with {named('method', Method.PATH)}",
            "method",
        )
    sums = []
    for column, model in zip(plan.model.used_columns, column_models(plan), strict=True):
        for score, base in enumerate(model.base):
            terms = score_terms(model.forest, tests, score)
            terms = [Literal(float(base)), *terms] if base or not terms else terms
            sums.append(TreeSum(f"part_{column + 1}_{score + 1}", terms))
    return sums


def top_reasons(
    model: Model, ranking: ReasonRanking, parts: Sequence[Node], predicted: Node, stages: Stages
) -> list[Node]:
    """Build each reason and its value, from the contributions and the predicted class's position.

    A column's rank is the count of those that beat it, so this needs no sorting and no join.
    """
    columns, size = model.used_columns, model.n_scores
    if len(columns) > _MOST_RANKED_COLUMNS:
        raise UnsupportedError(
            f"plain SQL can rank {_MOST_RANKED_COLUMNS} columns, and this model reads "
            f"{len(columns):,}: use {named('form', 'extension')} or tc.compile(model).register",
            "top",
        )
    weights = ranking.weights.tolist()
    if model.classes:
        stages.begin("classes")
        predicted = stages.define("predicted", predicted, "INTEGER")

    def by_class(choices: list[Node]) -> Node:
        if all(each == choices[0] for each in choices):
            return choices[0]
        return case(((Literal(at), x) for at, x in enumerate(choices[:-1])), choices[-1], predicted)

    values = list(parts)
    if ranking.has_weights:
        stages.begin("weighted")
        owns = (parts[place * size : (place + 1) * size] for place in range(len(columns)))
        values = [
            stages.define(f"value_{column + 1}", by_class([_weighted(own, x) for x in weights]))
            for column, own in zip(columns, owns, strict=True)
        ]

    # Adding a large number rounds a push in the same way on every engine.
    stages.begin("pushes")
    zero, pushes = Literal(2.0**52 / ranking.scale), []
    for column, value in zip(columns, values, strict=True):
        signed: list[Node] = [infix("+" if x > 0 else "-", zero, value) for x in ranking.signs]
        push = by_class(signed) if model.classes else infix("+", zero, Call("ABS", [value]))
        pushes.append(stages.define(f"push_{column + 1}", push))

    stages.begin("ranks")
    ranks = []
    for place, push in enumerate(pushes):
        beats = (
            infix(">=" if at < place else ">", x, push)
            for at, x in enumerate(pushes)
            if at != place
        )
        rank = infix("+", Literal(1), *(case([(x, Literal(1))], Literal(0)) for x in beats))
        rank = case([(infix(">", push, zero), rank)], Literal(0))
        ranks.append(stages.define(f"rank_{columns[place] + 1}", rank, "INTEGER"))

    names: list[Node] = [Literal(model.columns[at].name) for at in columns]
    return [
        case((infix("=", rank, Literal(place)), x) for rank, x in zip(ranks, results, strict=True))
        if ranks
        else NULL
        for place in range(1, ranking.top + 1)
        for results in (names, values)
    ]


def _weighted(parts: Sequence[Node], weights: Sequence[float]) -> Node:
    pairs = zip(parts, weights, strict=True)
    terms = [x if weight == 1 else infix("*", x, Literal(weight)) for x, weight in pairs if weight]
    return infix("+", *terms)
