"""Models and options that between them reach every part of the typed languages' templates."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from tests.conformance.cells import CASES
from tests.support.models import (
    AWKWARD,
    PLAIN,
    SHAPES,
    every_target_function,
    make_feature,
    random_model,
    reading_all,
    shape,
    stump,
    with_dates_and_lookups,
    with_formulas,
)
from treecompile.model import ColumnType, Feature, Formula, Source
from treecompile.model.expressions import call, column

HOSTILE = " ".join(
    [*AWKWARD, "\\u000a int broken;", "\u2028\u202e\x85\x7f\x01 ''", "\U000e0001 \\"]
)
RESERVED = """class type self Input encode to_string ToString x input math fn func int_value int
    billLength bill_length BILL-LENGTH a_1_2 a12 features count value""".split()  # noqa: SIM905


def _hostile():
    features = [make_feature(HOSTILE, ColumnType.TEXT, (HOSTILE, "b"), missing_tokens=("\\u0022",))]
    model = replace(stump(features, [0]), base=(-1.5,), classes=(HOSTILE, "a\n;"))
    return replace(model, targets=(HOSTILE,), source=Source(HOSTILE))


def _constants():
    """Go computes constants exactly and has no -0.0, and gofmt spaces each depth differently."""
    a, b = column(0), column(1)
    expressions = [
        a + call("subtract", call("add", 0.1, 0.2), 0.3) * 1e17,
        call("maximum", 0.0, a / b - -1.5) + 1.0 / (a * -0.0),
        call("fill", a - -1.0, 3.141592653589793) - b / (a - b / 3.0) / 0.0,
        call("float32", a * b + 0.1) - call("minimum", a, b) * (a - (b + 1.0)),
    ]
    formulas = [Feature(Formula(f"formula {at}", x)) for at, x in enumerate(expressions)]
    model = reading_all(list(map(make_feature, "abcdef")))
    return replace(model, features=(*model.features[:2], *formulas))


def _many_categories():
    words = tuple(f"{word} {at}" for at in range(80) for word in AWKWARD)
    return stump([make_feature("word", ColumnType.TEXT, words)], list(range(0, len(words), 3)))


def _overlapping_spans():
    spans = {"spans": ((-np.inf, 0.5), (1.0, 9.0)), "missing_spans": ((-1.0, 1.0), (4.0, 4.0))}
    return stump([make_feature("a", categories=(0, 5), **spans)], [1])


_LARGE = ("2000_trees", "1000_deep", "1000_deep_leftward", "deep_forest")
_ONE_TREE = ("one_leaf", "classification_tree", "regression_tree")
_reserved = partial(random_model, 0, 2, 200, n_features=len(RESERVED), names=RESERVED)
_OTHERS = {
    "hostile": (_hostile, {"reasons": True, "outputs": ["probability_a\n;", "score"]}),
    "reserved": (_reserved, {"optimize": "readable"}),
    "constants": (_constants, {}),
    "categories": (_many_categories, {}),
    "spans": (_overlapping_spans, {}),
    "functions": (every_target_function, {"outputs": "score"}),
    "formulas": (with_formulas, {}),
    "lookups": (partial(with_dates_and_lookups, 1), {}),
    "blocks": (partial(random_model, 1, 560, 3, scores=2, n_features=2, names=PLAIN), {}),
    "sums": (partial(random_model, 2, 210, 2, scores=2, vector=True), {"optimize": "readable"}),
    "walk": (partial(random_model, 4, 140, 3, scores=2, names=PLAIN), {"optimize": "size"}),
    "branches_by_class": (partial(random_model, 5, 4, 300, scores=2, n_features=30), {}),
    "long_words": (partial(random_model, 3, 4, 150, n_features=30, numeric=True), {}),
    "terse_forest": (partial(shape, "forest"), {}),
    "terse_lookups": (partial(with_dates_and_lookups, 1), {}),
    "terse": (partial(shape, "regression_tree"), {"optimize": "speed"}),
}


@cache
def catalogue():
    """Return each case's model and options, by a name that also serves as the `name` option."""
    cases = {name: (shape(name), {}) for name in SHAPES if name not in _LARGE}
    for name in "forest", "multiclass_boosting", "binary_boosting":
        for layout in "readable", "size":
            cases[f"{name}_{layout}"] = shape(name), {"optimize": layout}
    for name, layout in zip(_ONE_TREE, ("size", "readable", "size"), strict=True):
        cases[f"{name}_reasons"] = shape(name), {"optimize": layout, "reasons": True}
    for name in "number", "number_with_tokens", "text", "boolean":
        cases[f"{name}_cells"] = CASES[name].model, {"optimize": "size"}
    cases["deep"], cases["branches"] = (shape("1000_deep"), {}), (shape("deep_forest"), {})
    return cases | {name: (make(), options) for name, (make, options) in _OTHERS.items()}
