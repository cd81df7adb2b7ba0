import operator
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

import treecompile as tc
from tests.support.models import PLAIN, chain, random_model, shape
from tests.support.strategies import models
from treecompile.analysis.clauses import Clause, ClauseFormatter, format_category, format_name
from treecompile.analysis.contributions import contributions
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.reason_options import Method
from treecompile.analysis.reasons import baseline, rule_texts, rules_at
from treecompile.analysis.regions import Regions
from treecompile.model import ColumnType, Stats
from treecompile.model.evaluate import find_leaves

COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
CLAUSE = re.compile(
    r"(?:(\S+) (<=?) )?(column_\d+) (.+?)(?: except \{(.*)\})?(?: \((or .*)\))?",
)


def probes(model, limit=2000):
    return probe_rows(Regions(model.forest, model.features), limit)


def holds(rule, model, rows):
    """Where a rule's text is true, read as a person would, with no look at the tree."""
    result = np.ones(len(rows), dtype=bool)
    for clause in rule.split(" AND ") if rule != "always" else []:
        low, low_sign, name, test, excepted, also = CLAUSE.fullmatch(clause).groups("")
        index = model.feature_names.index(name)
        feature = model.features[index]
        values = feature.read(rows[:, index])
        is_missing = np.isnan(values)
        is_unseen = ~is_missing & ~np.isin(values, feature.category_values)

        def among(words, feature=feature, values=values):
            encode = float if feature.type is ColumnType.NUMBER else feature.categories.index
            return np.isin(values, [encode(w) for w in words.strip("{}").split(", ") if w])

        sign, operand = test.replace("not in", "!=").split(" ", 1)
        if sign == "is":
            states = {"missing": is_missing, "present": ~is_missing, "unseen": is_unseen}
            passes = states.get(operand, np.zeros_like(result))
        elif sign in COMPARE:
            passes = COMPARE[sign](values, float(operand)) & ~among(excepted)
            passes &= COMPARE[low_sign](float(low), values) if low else True
        else:
            passes = ~is_missing & (among(operand) != (sign == "!="))
        result &= passes | (is_missing & ("missing" in also)) | (is_unseen & ("unseen" in also))
    return result


@pytest.mark.parametrize("seed", range(40))
def test_a_rule_is_true_of_exactly_the_rows_that_reach_its_leaf(seed):
    model = random_model(seed, trees=1, leaves=1 + seed, n_features=1 + seed % 5, names=PLAIN)
    rows, forest = probes(model), model.forest
    reached = forest.leaves_before[find_leaves(forest, model.features, rows)[:, 0]]
    for leaf, rule in enumerate(rule_texts(model)):
        assert np.array_equal(holds(rule, model, rows), reached == leaf), rule


def test_rules_of_a_float32_library_are_short_and_true_of_its_data():
    trees = pytest.importorskip("sklearn.tree")
    rng = np.random.default_rng(0)
    X = rng.integers(0, 40, (300, 2)) / 10
    fitted = trees.DecisionTreeRegressor(max_depth=5).fit(X, rng.normal(size=300))
    model = tc.convert(fitted, feature_names=PLAIN[:2])
    rows = rng.integers(0, 400, (20_000, 2)) / 100
    reached = model.forest.leaves_before[find_leaves(model.forest, model.features, rows)[:, 0]]
    for leaf, rule in enumerate(rule_texts(model)):
        assert np.array_equal(holds(rule, model, rows), reached == leaf), rule
        assert not re.search(r"\d{9}", rule)


def test_conditions_on_one_column_merge(weather):
    assert rule_texts(weather) == [
        "outlook = sunny AND humidity <= 70",
        "outlook = sunny AND 70 < humidity <= 82.5 (or missing)",
        "outlook = sunny AND humidity > 82.5",
        "outlook = overcast",
        "outlook = rainy (or unseen or missing)",
    ]
    assert rule_texts(shape("one_leaf")) == ["always"]
    assert max(map(len, rule_texts(chain(1000)))) < 100


def test_a_threshold_is_printed_from_its_shorter_side(weather):
    below = Clause(at_most=float(np.nextafter(2.45, 0)), missing=False)
    assert ClauseFormatter(weather).text(1, below) == "humidity < 2.45"
    assert (
        ClauseFormatter(weather, digits=4)
        .text(1, Clause(above=1 / 3))
        .startswith("humidity > 0.3333 ")
    )


def test_names_that_could_be_misread_are_quoted():
    assert [format_category(x) for x in ("a b", "a, b", "", "<0", "x AND y", 2.0)] == [
        "a b", '"a, b"', '""', '"<0"', '"x AND y"', "2",
    ]  # fmt: skip
    assert [format_name(x) for x in ("width (cm)", "a\nb", "a<b")] == [
        "width (cm)", '"a\\nb"', '"a<b"',
    ]  # fmt: skip


@given(models())
def test_chosen_rules_are_those_of_the_whole_list(model):
    leaves = np.flatnonzero(model.forest.is_leaf)
    assert rules_at(model, leaves[1::3]) == rule_texts(model)[1::3]


@given(models())
def test_contributions_add_up_to_the_scores(model):
    rows = probes(model, 200)
    for method in Method:
        total = baseline(model) + contributions(model, rows, method).sum(axis=1)
        np.testing.assert_allclose(total, model.scores(rows), atol=1e-12)


def test_contributions_past_one_block_of_rows():
    model = shape("multiclass_boosting")
    rows = probes(model, 100)[:50]
    repeated = contributions(model, np.tile(rows, (100, 1)), Method.PATH)
    np.testing.assert_allclose(repeated[-50:], contributions(model, rows, Method.PATH), atol=1e-12)


@pytest.mark.parametrize("classes", [2, 3])
def test_contributions_equal_xgboosts_path_contributions(classes):
    xgboost = pytest.importorskip("xgboost")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 4))
    y = (X[:, 0] + X[:, 1] * X[:, 2]).round().astype(int) % classes
    X[rng.random(X.shape) < 0.1] = np.nan
    fitted = xgboost.XGBClassifier(n_estimators=10, n_jobs=1).fit(X, y)
    theirs = fitted.get_booster().predict(
        xgboost.DMatrix(X), pred_contribs=True, approx_contribs=True
    )
    theirs = theirs.reshape(400, -1, 5).transpose(0, 2, 1)
    model = tc.convert(fitted)
    np.testing.assert_allclose(contributions(model, X, Method.PATH), theirs[:, :4], atol=1e-5)
    np.testing.assert_allclose(baseline(model), theirs[0, 4], atol=1e-5)


@pytest.mark.parametrize("target", ["python", "sql", "c"])
def test_an_ensemble_without_statistics_is_refused_by_name(target):
    model = shape("binary_boosting")
    bare = replace(model, forest=replace(model.forest, stats=Stats()))
    with pytest.raises(tc.UnsupportedError, match="rows or cover"):
        tc.build(bare, target, reasons=True)
