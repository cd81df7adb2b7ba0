"""The report and the charts of an ensemble, against the figures of LightGBM and scikit-learn."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.support.models import SHAPES, shape, table_for, with_dates_and_lookups
from treecompile.explanation.pictures.curves import calibration_bins
from treecompile.explanation.pictures.scene import Dots, Line, to_svg
from treecompile.explanation.reporting.evidence import gather_evidence
from treecompile.model import Stats


@cache
def loans():
    lightgbm = pytest.importorskip("lightgbm")
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"late": rng.integers(0, 4, 400), "debt": rng.random(400)})
    X["region"] = pd.Categorical(rng.choice(["north", "south"], 400))
    is_bad = X.late + 2 * X.debt + (X.region == "north") + rng.normal(size=400) > 4
    y = np.where(is_bad, "bad", "good")
    fitted = lightgbm.LGBMClassifier(n_estimators=8, num_leaves=6, verbose=-1).fit(X, y)
    return fitted, tc.convert(fitted, label="y", positive="bad", threshold=0.3), X, X.assign(y=y)


def texts(picture):
    return [each.text for each in picture.scene.texts]


def after(picture, name):
    return float(texts(picture)[texts(picture).index(name) + 1])


def shares(picture, kind):
    """The last line or dots of a chart whose axes run from 0 to 1, in the axes' own units."""
    marks = picture.scene.marks
    (left, bottom), (right, _) = marks[0].points
    top = marks[5].points[0][1]
    points = [each for each in marks if isinstance(each, kind)][-1].points
    return ((np.array(points) - [left, bottom]) / [right - left, top - bottom]).T


def test_the_report_opens_on_shap_and_curves_and_draws_one_tree_once():
    _, model, _, table = loans()
    page = tc.report(model, data=table, target="python")
    sections = re.findall(r'<section id="(\w+)"', page)
    assert sections == [
        "summary",
        "features",
        "metrics",
        "scorecard",
        "tree",
        "verification",
        "code",
    ]
    assert re.findall(r"<figure.*\n *<title>([^,<]*)", page) == [
        "Mean |SHAP|", "Effect of late", "Effect of region", "Effect of debt", "ROC curve",
        "Precision and recall", "Cut-off", "Calibration", "Lift", "Confusion matrix",
    ]  # fmt: skip
    assert f"cut-off of 0.3 flags {np.mean(model.predict(table) == 'bad'):.1%}" in page
    assert "1.5000000000000002" in tc.show(model, rules=True)
    assert "late &lt;= 1.5 " in page
    assert "1.5000000000000002" not in page.partition('id="verification"')[0]
    # The first tree holds the base score, so all its values have one sign.
    edges = {box.edge for box in tc.plot(model).scene.boxes}
    assert {"#0072b2", "#d55e00"} <= edges


def test_shap_charts_show_lightgbms_values():
    fitted, model, X, _ = loans()
    toward_bad = -fitted.predict(X, pred_contrib=True)
    overview = tc.plot(model, kind="shap", data=X)
    for name, values in zip(X, toward_bad.T, strict=False):
        assert after(overview, name) == pytest.approx(np.abs(values).mean(), abs=1e-3)
    effect = tc.plot(model, kind="effect", data=X, feature="region")
    assert "Mean added to the log-odds of bad" in texts(effect)
    assert after(effect, "north") == pytest.approx(
        toward_bad[X.region == "north", 2].mean(), abs=1e-3
    )


def test_the_waterfall_leads_from_the_baseline_to_the_score(cli):
    fitted, model, X, _ = loans()
    late, *_, baseline = fitted.predict(X[4:5], pred_contrib=True)[0]
    picture = tc.plot(model, data=X, row=5)
    assert after(picture, "baseline") == pytest.approx(baseline, abs=1e-3)
    assert after(picture, f"late = {X.late[4]}") == pytest.approx(late, abs=1e-2)
    assert after(picture, "this row") == pytest.approx(
        fitted.predict(X, raw_score=True)[4], abs=1e-3
    )
    model.save("model.json")
    X.to_csv("new.csv", index=False)
    assert "Row 5" in cli("explain", "model.json", "new.csv", "--row", 5, "-o", "a.svg").out
    assert cli("plot", "model.json", "--data", "new.csv", "--row", 5, "-o", "b.svg").status == 0
    assert Path("a.svg").read_bytes() == Path("b.svg").read_bytes() == picture.render()


def test_the_curves_are_scikit_learns():
    metrics = pytest.importorskip("sklearn.metrics")
    from sklearn.calibration import calibration_curve

    fitted, model, X, table = loans()
    is_bad, probability = table.y == "bad", fitted.predict_proba(X)[:, 0]
    flagged = probability >= 0.3
    roc, precision = (tc.plot(model, kind=x, data=table) for x in ("roc", "precision-recall"))
    x, y = shares(roc, Line)
    assert metrics.auc(x, y) == pytest.approx(metrics.roc_auc_score(is_bad, probability), abs=0.005)
    recall = flagged[is_bad].mean()
    assert shares(roc, Dots).ravel() == pytest.approx([flagged[~is_bad].mean(), recall])
    assert shares(precision, Dots).ravel() == pytest.approx([recall, is_bad[flagged].mean()])

    distinct = np.random.default_rng(0).random(400)
    curve = type(tc.evaluate(model, table).curve).of(is_bad.to_numpy(), distinct, np.ones(400))
    observed, predicted = calibration_curve(is_bad, distinct, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(calibration_bins(curve), [predicted[::-1], observed[::-1]])


def test_without_cover_the_report_says_why_there_is_no_shap():
    _, model, _, table = loans()
    bare = replace(model, forest=replace(model.forest, stats=Stats()))
    evidence = gather_evidence(bare, table, None)
    assert evidence.notes[0].startswith("there are no SHAP values")
    assert [each.title for each in evidence.feature_charts] == ["Importance"]


@pytest.mark.matrix
@pytest.mark.parametrize("name", [x for x in SHAPES if "000" not in x] + ["dates"])
def test_every_shape_of_model_has_charts_with_finite_points(name):
    model = with_dates_and_lookups() if name == "dates" else shape(name)
    rows = table_for(model)[:12]
    labels = np.resize(model.classes or [0.0, 1.5], len(rows))
    evidence = gather_evidence(model, rows, labels)
    waterfall = tc.explain(model, rows, row=1).plot().scene
    for scene in [*evidence.metric_charts, *evidence.feature_charts, waterfall]:
        assert not re.search(r'="[^"]*(nan|inf)', to_svg(scene))
    assert evidence.metric_charts or model.n_outputs > 1
