import json
import math
import re

import numpy as np
import pandas as pd
import pytest

import treecompile as tc


def table(classes=0):
    rng = np.random.default_rng(classes)
    X = pd.DataFrame({"a": rng.integers(20, size=300) * 1.0, "c": rng.choice(list("pqrst"), 300)})
    X["a"] = X.a.mask(rng.random(300) < 0.1)
    y = np.sin(X.a.fillna(4) / 3) + X.c.isin(["p", "s"]) * (X.a > 6) + rng.normal(0, 0.3, 300)
    return X, pd.qcut(y, classes, labels=False) if classes else y


def holds(rule, row):
    """Read a rule as a person would."""

    def holds_one(clause):
        clause, _, also = clause.partition(" (or ")
        value = row["c" if clause.startswith("c ") else "a"]
        if clause.endswith(("is missing", "is present")):
            return pd.isna(value) == clause.endswith("missing")
        if pd.isna(value):
            return "missing" in also
        if not clause.startswith("c "):
            return eval(clause, {"a": value})
        if value == "new" and "unseen" in clause + also:
            return True
        is_listed = value in re.findall(r"\b[pqrst]\b", clause)
        return is_listed != bool(re.search("!=|not in", clause))

    return all(map(holds_one, rule.split(" AND ")))


def printed_groups(text, n_scores):
    card = text[text.index("Scorecard") :].split("\n", 2)[2]
    groups = [[x.split(None, n_scores) for x in part.splitlines()] for part in card.split("\n\n")]
    return [[(x[-1], np.array(x[:-1], dtype=float)) for x in group] for group in groups[:-1]]


@pytest.mark.parametrize("leaves", [2, 4])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_printed_points_add_up_to_the_score(classes, leaves):
    model = tc.train(*table(classes), algorithm="boosted", trees=12, max_leaf_nodes=leaves)
    text = tc.show(model)
    [(_, base)], *groups = printed_groups(text, model.n_scores)
    assert "rounded" not in text and (len(groups) == 2 if leaves == 2 else len(groups) > 2)
    numbers = [*np.arange(-1, 21, 1.5), math.nan]
    rows = [{"a": a, "c": c} for a in numbers for c in [*"pqrst", "new", None]]
    for row, score in zip(rows, model.predict_score(pd.DataFrame(rows)), strict=True):
        points = [[each for rule, each in group if holds(rule, row)] for group in groups]
        assert list(map(len, points)) == [1] * len(groups)
        np.testing.assert_allclose(base + np.sum(points, axis=(0, 1)), score, atol=1e-12)


def test_a_model_with_a_tree_for_each_class():
    ensemble = pytest.importorskip("sklearn.ensemble")
    X, y = table(3)
    X = X[["a"]].fillna(4)
    fitted = ensemble.GradientBoostingClassifier(n_estimators=3, max_depth=2).fit(X, y)
    model = tc.convert(fitted)
    assert "The points are rounded" in tc.show(model)
    card = json.loads(tc.show(model, scorecard=True, json=True))["scorecard"]
    (group,) = card["groups"]
    for row, scores in zip(X[:40].to_dict("records"), fitted.decision_function(X), strict=False):
        (points,) = (line["points"] for line in group if holds(line["rule"], row))
        np.testing.assert_allclose(np.add(card["base"], points), scores)


def test_when_a_scorecard_is_shown():
    small, large = (tc.train(*table(2), algorithm="boosted", trees=n) for n in (2, 30))
    assert re.search(r"Probability of 1 +2% +5% +12% +27% +50%", tc.show(small.with_positive(1)))
    assert re.search(r"Probability of 0 +98% +95% +88% +73% +50%", tc.show(small.with_positive(0)))
    assert "Tree 1 of 2" in tc.show(small, tree=1) and "Rule 1: IF" in tc.show(small, rules=True)
    assert "Scorecard" not in tc.show(large) and "Scorecard" in tc.show(large, scorecard=True)
    assert "Scorecard" not in tc.show(tc.train(*table(2), algorithm="forest", trees=2, max_depth=1))
    with pytest.raises(tc.OptionError, match="cannot go with tree"):
        tc.show(small, scorecard=True, tree=2)
