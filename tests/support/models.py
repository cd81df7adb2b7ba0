"""Models that tests share: seeded random ones, and named shapes that strain a target."""

import itertools
from dataclasses import replace
from functools import cache, partial

import numpy as np

from treecompile.analysis.probes import probe_rows
from treecompile.analysis.regions import Regions
from treecompile.model import (
    Column,
    ColumnType,
    Draft,
    Feature,
    Formula,
    Head,
    Link,
    LookupTable,
    Model,
    Stats,
    assemble,
)
from treecompile.model.adjustments import TARGET_FUNCTIONS, Adjustment
from treecompile.model.cells import decode_column
from treecompile.model.expressions import call, column
from treecompile.model.head import Combination, Member
from treecompile.model.operations import lookup

AWKWARD = [
    "select", "two words", 'say "hi"', "it's", "back\\slash", "ends\\", "*/ x /*", "-- dash", "??/",
    "new\nline", "{{ 7*7 }}", "{% raw %}", "größe", "日本", "🍎", "🍌", "class", "row", "a-b",
    "a_b", "a b", "1st", "%s %d", "`tick`", "[x]", "$$", '"""', "None", "NULL", "007", "x",
    "score", "float", "=1+1", "<script>alert(1)</script>", "a;b", "tab\there", "?", ":name", "${x}",
]  # fmt: skip

PLAIN = [f"column_{number}" for number in range(40)]


def make_feature(name, type=ColumnType.NUMBER, categories=(), spans=(), missing_spans=(), **column):
    """The feature of a column, from the fields of both."""
    if type is ColumnType.NUMBER:
        return Feature(Column(name, **column), categories, spans, missing_spans)
    return Feature(Column(name, type, categories, **column))


def random_feature(rng, name, words):
    categories = tuple(rng.choice(words, rng.integers(2, 9), replace=False).tolist())
    match rng.integers(10):
        case 0 | 1:
            return make_feature(name, ColumnType.TEXT, categories)
        case 2:
            return make_feature(
                name, ColumnType.TEXT, categories, missing_tokens=("n/a",), trim=True
            )
        case 3:
            return make_feature(name, ColumnType.BOOLEAN, ("no", "yes"))
        case 4:
            return make_feature(name, categories=(-3, 0, 1, 2.5, 7, 1000))
        case 5:
            spans = tuple((k, float(np.nextafter(k + 1, 0))) for k in (0, 1, 2, 5))
            return make_feature(name, categories=(0, 1, 2, 5), spans=spans)
        case 6:
            return make_feature(name, missing_spans=((-999.0, -999.0), (-1e-35, 1e-35)))
    return make_feature(name)


def random_threshold(rng):
    if rng.random() < 0.1:
        return rng.choice([0.0, 1.0, 1e-35, -1e-35, 1e30, -999.0, 2.5, np.inf])
    return round(rng.normal() * 3, rng.choice([0, 2, 17]))


def random_tree(rng, features, leaves, width=1, offset=0, shares=False):
    """A tree grown at random leaves. Its tests are random too, so some nodes are unreachable."""
    count = 2 * leaves - 1
    values = rng.dirichlet(np.ones(width), count) if shares else rng.normal(size=(count, width))
    draft = Draft(
        left=np.full(count, -1),
        right=np.full(count, -1),
        feature=rng.integers(len(features), size=count),
        threshold=np.array([random_threshold(rng) for _ in range(count)]),
        missing_left=rng.random(count) < 0.5,
        values=values,
        categories={},
        offsets=offset,
        stats=Stats(rows=rng.integers(1, 50, count).astype(float)),
    )
    open_leaves, grown = [0], []
    for child in range(1, count, 2):
        node = open_leaves.pop(rng.integers(len(open_leaves)))
        draft.left[node], draft.right[node] = child, child + 1
        open_leaves += child, child + 1
        grown.append(node)
        feature = features[draft.feature[node]]
        if feature.categories and (feature.type is not ColumnType.NUMBER or rng.random() < 0.8):
            draft.categories[node] = np.flatnonzero(rng.random(len(feature.categories)) < 0.5)
    rows = draft.stats.rows
    for node in reversed(grown):
        rows[node] = rows[draft.left[node]] + rows[draft.right[node]]
    return draft


def random_model(
    seed, trees=3, leaves=12, scores=1, classes=0, link=Link.IDENTITY, vector=False,
    averaged=False, n_features=8, names=AWKWARD, numeric=False,
):  # fmt: skip
    """`vector` gives each leaf every score; otherwise the trees take the scores in turn."""
    rng = np.random.default_rng(seed)
    columns = rng.permutation(names).tolist() + [f"extra_{i}" for i in range(n_features)]
    features = tuple(
        make_feature(name) if numeric else random_feature(rng, name, names)
        for name in columns[:n_features]
    )
    shares = bool(classes) and vector and link is Link.IDENTITY
    drafts = [
        random_tree(rng, features, leaves, scores, 0, shares)
        if vector
        else random_tree(rng, features, leaves, 1, tree % scores)
        for tree in range(trees)
    ]
    return Model(
        features,
        assemble(drafts),
        base=(0.0,) * scores if shares else tuple(rng.normal(size=scores).tolist()),
        classes=tuple(rng.choice(names, classes, replace=False).tolist()),
        head=Head(link),
        divisor=trees if averaged else 1,
    )


def chain(depth, goes_on="right"):
    """One tree with a leaf hanging off every level, all of them reachable."""
    splits = np.arange(depth)
    onward, leaves = np.append(splits[1:], 2 * depth), depth + splits
    left, right = (leaves, onward) if goes_on == "right" else (onward, leaves)
    pad = partial(np.pad, pad_width=(0, depth + 1), constant_values=-1)
    draft = Draft(
        left=pad(left),
        right=pad(right),
        feature=pad(splits % 2),
        threshold=pad((splits + 0.1) * (1 if goes_on == "right" else -1)),
        missing_left=pad(splits % 7) == 3,
        values=np.arange(2 * depth + 1.0)[:, None] / 3,
    )
    return Model((make_feature("x"), make_feature("y")), assemble([draft]), base=(0.0,))


def stump(features, test, missing_left=False):
    """Predicts 1 on the left of a threshold or a list of codes on the first feature, else 2."""
    draft = Draft(
        left=np.array([1, -1, -1]),
        right=np.array([2, -1, -1]),
        feature=np.zeros(3, dtype=int),
        threshold=np.full(3, np.nan if isinstance(test, list) else test),
        missing_left=np.full(3, missing_left),
        values=np.array([[0.0], [1.0], [2.0]]),
        categories={0: test} if isinstance(test, list) else {},
    )
    return Model(tuple(features), assemble([draft]), base=(0.0,))


def reading_all(features):
    """A stump on each of the features, so that generated code holds all their categories."""
    stumps = [Draft.of(stump([x], 0.5 if x.is_number else [0]).forest) for x in features]
    drafts = [replace(each, feature=np.full(3, at)) for at, each in enumerate(stumps)]
    return Model(tuple(features), assemble(drafts), base=(0.0,))


def table_for(*models):
    """Rows that reach every leaf of each model, as the user's cells."""
    import pandas as pd

    parts = []
    for model in models:
        rows = probe_rows(Regions(model.forest, model.features), 400)
        parts.append({x.name: decode_column(x, rows[:, at]) for at, x in enumerate(model.columns)})
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def with_leaves(model, change, **changes):
    forest = replace(model.forest, leaf_values=change(model.forest.leaf_values))
    return replace(model, forest=forest, **changes)


def _tied(**changes):
    model = random_model(20, trees=4, classes=2, link=Link.SIGMOID)
    return with_leaves(model, np.sign, base=(0.0,), **changes)


def _tied_votes():
    model = random_model(21, trees=4, scores=3, classes=3, vector=True, averaged=True)
    return with_leaves(model, lambda shares: np.eye(3)[shares.argmax(axis=1)], classes=(30, 10, 20))


def _calibrated_folds():
    isotonic = Adjustment("isotonic", ((0.1, 0.3, 0.35, 0.6, 0.9, 0.0, 0.25, 0.5, 0.5, 1.0),))
    sigmoid = Adjustment("sigmoid", ((-1.5, 0.25),))
    members = (
        Member("fold_1", 1, Head(Link.SIGMOID, adjustments=(isotonic,))),
        Member("it's */", 1, Head(adjustments=(sigmoid,)), weight=2.5, divisor=2),
        Member("fold_3", 1, Head(Link.SIGMOID, adjustments=(isotonic,))),
    )
    return replace(random_model(24, 6, scores=3), classes=("no", "yes"), head=Head(members=members))


def _calibrated_classes():
    isotonic = Adjustment("isotonic", ((0.2, 0.5, 0.0, 1.0), (0.4, 0.0), (0.6, 0.9, 0.0, 0.75)))
    members = (
        Member("fold_1", 3, Head(Link.SOFTMAX, adjustments=(isotonic,))),
        Member(
            "fold_2", 3, Head(Link.SOFTMAX, adjustments=(Adjustment("temperature", ((0.7,),)),))
        ),
    )
    return replace(random_model(25, 6, scores=6), classes=(1, 2, 3), head=Head(members=members))


def _transformed_median():
    members = tuple(Member(f"tree_{at}", 1, Head(), weight=1 + at**2 / 7) for at in range(4))
    inverse = (Adjustment("inverse_yeo_johnson", ((0.4,),)), Adjustment("add", ((-3.0,),)))
    head = Head(members=members, combination=Combination.MEDIAN, adjustments=inverse)
    return replace(random_model(26, 4, scores=4), head=head)


def every_target_function():
    """One output for each function. Scores reach beyond the domains, where the answer is NaN."""
    parameters = dict.fromkeys(["exp", "sinh", "logistic", "normal_cdf"], ())
    parameters["quantile"] = (-1.0, 0.0, 2.0, 5.0, 5.0, 7.5)
    adjustments = (Adjustment(x, (parameters.get(x, (-0.7,)),)) for x in TARGET_FUNCTIONS)
    members = tuple(Member(x.function, 1, Head(adjustments=(x,))) for x in adjustments)
    model = random_model(4, len(members), scores=len(members), names=PLAIN, numeric=True)
    return replace(model, head=Head(members=members, combination=Combination.SIDE_BY_SIDE))


def with_formulas(trees=6):
    """Derived features of every operation, on columns that are often zero or missing."""
    debt, income, age = map(column, range(3))
    formulas = {
        "burden": debt / (income + 1.0),
        "ratio": debt / income,
        "spread": call("maximum", debt - age, 0.0) * call("fill", income * 0.1, -2.5),
        "least": call("minimum", age, debt - (income - age * age)),
    }
    features = (
        *map(make_feature, ["debt", "income", "age", "unused"]),
        make_feature("region", ColumnType.TEXT, ("north", "south")),
        *(Feature(Formula(name, expression)) for name, expression in formulas.items()),
        Feature(Formula("banded", age + 0.5), (0, 1), ((0.0, 0.75), (1.0, 1.5)), ((-1.0, -0.5),)),
    )
    rng = np.random.default_rng(0)
    drafts = [random_tree(rng, features, 60 // trees + 10) for _ in range(trees)]
    for draft in drafts:
        draft.feature[(draft.feature == 2) | (draft.feature == 3)] = 0  # only formulas read the age
    return Model(features, assemble(drafts), base=(0.5,))


def with_dates_and_lookups(trees=6):
    """Every part of a date, every comparison, and lookups by one key and by several."""
    debt, size, opened, closed, region, paid = map(column, range(6))
    nan, rng = np.nan, np.random.default_rng(1)
    rate = LookupTable(np.c_[[0, 2, nan]], np.c_[[0.5, np.inf, -2, nan]])
    is_north = lookup(LookupTable(np.c_[[0.0]], np.c_[[1.0, 0.0]]), region)
    keys = np.array(list(itertools.product([0, 1, 2, nan], [-1, 0, 2.5, nan], [0, 1], [0, 1])))
    risk = LookupTable(rng.permutation(keys)[:40], rng.integers(-3, 4, (41, 2)) / 2)
    by_all = region, size, paid, call("greater", debt, 0.5)
    by_month = LookupTable(np.array([[1.0, 0], [2, 1], [12, 0]]), np.c_[[-1, 1.5, 2, 0]])
    formulas = {
        **{part: call(part, opened) - middle for part, middle in DATE_MIDDLES.items()},
        "age": call("days_between", opened, closed),
        "due": call("month", call("fill", closed, 1.7e15)) - 6.0,
        "since": call("days_between", 1709251200e6, closed),
        "cost": lookup(rate, region) * debt,
        "risk": lookup(risk, *by_all),
        "count": lookup(risk, *by_all, position=1),
        "season": lookup(by_month, call("month", opened), is_north),
        "late": call("where", call("less", opened, closed), call("floor", debt), call("missing")),
        "flags": call("equal", debt, size) + 2.0 * call("less_equal", debt, 0.0),
    }
    features = (
        *map(make_feature, ["debt", "size"]),
        *(Feature(Column(name, ColumnType.DATE)) for name in ("opened", "closed")),
        make_feature("region", ColumnType.TEXT, ("north", "it's", "south")),
        make_feature("paid", ColumnType.BOOLEAN, ("no", "yes")),
        *(Feature(Formula(name, expression)) for name, expression in formulas.items()),
    )
    plain = [make_feature(x.name) if x.type is ColumnType.DATE else x for x in features]
    drafts = [random_tree(rng, plain, 120 // trees + 10) for _ in range(trees)]
    for draft in drafts:
        on_dates = np.isin(draft.feature, [2, 3])
        draft.threshold[on_dates] = 1709251200e6 + rng.choice([-1, 0, 3e10 + 0.5], on_dates.sum())
    return Model(features, assemble(drafts), base=(0.5,))


DATE_MIDDLES = {"year": 2024.0, "quarter": 2.0, "month": 3.0, "day": 29.0, "weekday": 4.0}
DATE_MIDDLES |= {"day_of_year": 60.0, "hour": 1.0, "minute": 1.0}

_tree = partial(random_model, trees=1, leaves=40)

_SHAPES = {
    "one_leaf": partial(random_model, 1, trees=1, leaves=1),
    "one_leaf_classifier": partial(_tree, 1, leaves=1, scores=2, classes=2, vector=True),
    "only_one_leaf_trees": partial(random_model, 1, trees=3, leaves=1),
    "regression_tree": partial(_tree, 2),
    "classification_tree": partial(_tree, 3, scores=3, classes=3, vector=True),
    "multi_output_tree": partial(_tree, 4, scores=2, vector=True),
    "one_boosted_tree": partial(_tree, 5, classes=2, link=Link.SIGMOID),
    "forest": partial(random_model, 6, 7, 30, scores=3, classes=3, vector=True, averaged=True),
    "deep_forest": partial(random_model, 7, 3, 600, averaged=True),
    "binary_boosting": partial(random_model, 8, 20, classes=2, link=Link.SIGMOID),
    "multiclass_boosting": partial(random_model, 9, 12, scores=4, classes=4, link=Link.SOFTMAX),
    "one_versus_all": partial(random_model, 10, 6, scores=3, classes=3, link=Link.SIGMOID),
    "isolation": partial(random_model, 27, classes=2, link=Link.ISOLATION),
    "hinge": partial(random_model, 11, classes=2, link=Link.STEP),
    "score_without_a_tree": partial(random_model, 12, trees=2, scores=3),
    "poisson": partial(random_model, 13, link=Link.EXP),
    "softplus": partial(random_model, 14, link=Link.SOFTPLUS),
    "signed_square": partial(random_model, 15, link=Link.SIGNED_SQUARE),
    "quantiles": partial(random_model, 16, 6, scores=3, link=Link.SORTED),
    "expectiles": partial(random_model, 17, 6, scores=3, link=Link.EXPECTILES),
    "mean_variance": partial(random_model, 18, scores=2, vector=True, link=Link.MEAN_VARIANCE),
    "extreme_scores": lambda: with_leaves(shape("binary_boosting"), lambda values: values * 1e3),
    "extreme_classes": lambda: with_leaves(shape("multiclass_boosting"), lambda v: v * 1e3),
    "ties_to_first": partial(_tied, classes=(0, 1)),
    "ties_to_second": partial(
        _tied, classes=(False, True), head=Head(Link.SIGMOID, second_wins_tie=True)
    ),
    "moved_cutoff": partial(_tied, classes=(0.5, 1.5), head=Head(Link.SIGMOID, cutoff=2.0)),
    "tied_votes": _tied_votes,
    "boosting_with_threshold": lambda: shape("binary_boosting").with_threshold(0.3),
    "forest_with_threshold": lambda: random_model(
        22, 5, scores=2, classes=2, vector=True, averaged=True
    ).with_threshold(0.4),
    "softmax_with_threshold": lambda: random_model(
        23, 4, scores=2, classes=2, link=Link.SOFTMAX
    ).with_threshold(0.8),
    "calibrated_folds": _calibrated_folds,
    "calibrated_classes": _calibrated_classes,
    "transformed_median": _transformed_median,
    "1000_deep": partial(chain, 1000),
    "1000_deep_leftward": partial(chain, 1000, "left"),
    "2000_trees": partial(random_model, 19, 2000, 2, n_features=4, numeric=True),
}

SHAPES = list(_SHAPES)


@cache
def shape(name):
    return _SHAPES[name]()
