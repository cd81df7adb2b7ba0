"""`verify` must be able to fail: on any single fault, in any target."""

from dataclasses import replace

import numpy as np
import pytest

import treecompile as tc
from tests.importing.conftest import quick_c  # noqa: F401 - a fixture
from tests.support.models import (
    make_feature,
    random_model,
    shape,
    stump,
    with_leaves,
)
from treecompile.analysis.regions import Regions
from treecompile.model import NONE, ColumnType, Draft, Feature, Formula, Head, Link, assemble
from treecompile.model.expressions import column

TARGETS = {"python": "model.py", "sql": "model.sql", "c": "model.c"}
MODEL = random_model(5, trees=4, leaves=8, classes=2, link=Link.SIGMOID, n_features=30)


def edited(model, column, node, change):
    values = getattr(model.forest, column).copy()
    values[node] = change(values[node])
    return replace(model, forest=replace(model.forest, **{column: values}))


def live_splits(model):
    """Splits that both a present and a missing value can reach, and leave by either branch."""
    forest, regions = model.forest, Regions(model.forest, model.features)
    return [
        split
        for split in forest.splits
        if regions.previous[split] == NONE
        and regions.reachable[split]
        and regions.allows_present[[split + 1, forest.right[split]]].all()
    ]


def thresholds(model):
    return [
        split
        for split in live_splits(model)
        if not np.isnan(model.forest.threshold[split])
        and model.features[model.forest.feature[split]]
        == make_feature(model.feature_names[model.forest.feature[split]])
    ]


def moved(node, toward):
    return edited(MODEL, "threshold", node, lambda value: np.nextafter(value, toward))


FAULTS = {
    "threshold one float up": lambda: moved(thresholds(MODEL)[-1], np.inf),
    "threshold one float down": lambda: moved(thresholds(MODEL)[0], -np.inf),
    "missing direction": lambda: edited(MODEL, "missing_left", live_splits(MODEL)[-1], np.invert),
    "leaf": lambda: edited(MODEL, "leaf_values", 0, lambda value: value + 1e-6),
    "base": lambda: replace(MODEL, base=(MODEL.base[0] + 1e-6,)),
    "cutoff": lambda: replace(MODEL, head=Head(Link.SIGMOID, cutoff=1.0)),
}


def verify_code(model, code, target, folder, **options):
    path = folder / TARGETS[target]
    path.write_text(code, encoding="utf-8")
    return tc.verify(model, target, code=path, **options)


@pytest.mark.parametrize("target", TARGETS)
def test_right_code_passes_and_reaches_every_leaf(target, tmp_path):
    report = verify_code(MODEL, tc.build(MODEL, target), target, tmp_path)
    assert report.ok, report
    assert "100% of reachable splits" in str(report)


@pytest.mark.matrix
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_and_its_row_shown(fault, target, tmp_path):
    report = verify_code(MODEL, tc.build(FAULTS[fault](), target), target, tmp_path)
    assert report.failure is None
    assert report.differences > 0
    assert "probe row: " in str(report)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("code", ["", "\n", "not code at all"])
def test_a_file_that_is_no_model_fails(code, target, tmp_path):
    report = verify_code(MODEL, code, target, tmp_path)
    assert not report.ok
    assert report.failure


@pytest.mark.slow
def test_a_fault_at_any_split_is_found(tmp_path):
    faults = [moved(node, end) for node in thresholds(MODEL) for end in (np.inf, -np.inf)]
    faults += [edited(MODEL, "missing_left", node, np.invert) for node in live_splits(MODEL)]
    assert len(faults) > 20
    for faulty in faults:
        assert not verify_code(MODEL, tc.build(faulty, "python"), "python", tmp_path).ok


@pytest.mark.parametrize("target", TARGETS)
def test_a_tie_broken_the_other_way_is_found(target, tmp_path):
    model = shape("ties_to_first")
    code = tc.build(replace(model, head=Head(Link.SIGMOID, second_wins_tie=True)), target)
    assert verify_code(model, code, target, tmp_path).differences


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("change", [{"trim": True}, {"missing_tokens": ()}])
def test_text_read_another_way_is_found(change, target, tmp_path):
    feature = make_feature("a", ColumnType.TEXT, ("x", "y"), missing_tokens=("?",))
    model, faulty = (stump([each], [0], True) for each in (feature, feature.with_source(**change)))
    assert verify_code(model, tc.build(faulty, target), target, tmp_path).differences


def test_a_tied_vote_broken_the_other_way_is_found_in_the_packed_layout(tmp_path):
    model = shape("tied_votes")
    code = tc.build(model, "c", optimize="size").replace("] > sums[best]", "] >= sums[best]")
    assert verify_code(model, code, "c", tmp_path, optimize="size").differences


@pytest.mark.parametrize("feature", [0, 1])
@pytest.mark.parametrize("threshold", [-1000.0, 3.0])
def test_a_split_that_only_the_code_has_is_found(feature, threshold, tmp_path):
    model = stump([make_feature("a"), make_feature("b")], 0.5)
    extra = replace(Draft.of(stump(model.features, threshold).forest), feature=np.full(3, feature))
    is_usual = np.array([[True], [threshold > 0], [threshold < 0]])
    extra = replace(extra, values=1.0 * ~is_usual, missing_left=np.full(3, threshold > 0))
    stale = replace(model, forest=assemble([Draft.of(model.forest), extra]))
    assert verify_code(model, tc.build(stale, "python"), "python", tmp_path).differences


def test_leaves_below_a_test_that_cannot_fail_are_reached():
    report = tc.verify(random_model(5, trees=2, leaves=500, n_features=30), "python")
    assert report.ok and report.coverage == 1


def test_data_finds_a_category_that_only_the_code_knows(tmp_path):
    model = stump([make_feature("a", ColumnType.TEXT, ("x",))], [0])
    stale = tc.build(
        stump([make_feature("a", ColumnType.TEXT, ("x", "retired"))], [0, 1]), "python"
    )
    report = verify_code(model, stale, "python", tmp_path, data={"a": ["x", "retired"]})
    assert (report.differences, report.data_rows) == (1, 2)
    assert "data row 2: a='retired'" in str(report)


def test_wrong_reasons_are_found(tmp_path):
    forest = MODEL.forest
    recounted = replace(MODEL, forest=replace(forest, stats=forest.stats.map(np.sqrt)))
    code = tc.build(recounted, "python", reasons=True)
    assert verify_code(MODEL, code, "python", tmp_path, reasons=False).ok
    assert "baseline is" in verify_code(MODEL, code, "python", tmp_path, reasons=True).failure
    code = tc.build(MODEL, "python", reasons=True).replace("kept * odds * odds", "kept * odds")
    assert verify_code(MODEL, code, "python", tmp_path, reasons=True).differences
    code = tc.build(MODEL, "python", reasons=True, method="path")
    assert verify_code(MODEL, code, "python", tmp_path, method="shap").differences


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("(-push, column)", "(push, column)"),
        ("ranked[:2]", "ranked[:1]"),
        ("ranked[:2]", "ranked[:1] * 2"),
        ("values[column])", "-values[column])"),
    ],
)
def test_wrong_ranks_are_found(tmp_path, right, wrong):
    code = tc.build(MODEL, "python", top=2)
    assert verify_code(MODEL, code.replace(right, wrong), "python", tmp_path).differences


def test_tiny_predictions_are_held_to_their_own_size(tmp_path):
    model = with_leaves(stump([make_feature("a")], 0.5), lambda values: values * 1e-20)
    code = tc.build(with_leaves(model, lambda values: values * 1.00001), "python")
    assert verify_code(model, code, "python", tmp_path).differences


def test_few_probes_admit_to_low_coverage():
    report = tc.verify(shape("deep_forest"), "python", probes=40)
    assert report.ok
    assert report.rows <= 40
    assert 0 < report.coverage < 0.5


def test_a_wrong_formula_is_found(tmp_path):
    def with_formula(expression):
        model = stump([make_feature("a"), make_feature("b"), make_feature("c")], 3.0)
        features = (*model.features[:2], Feature(Formula("c", expression)))
        return replace(edited(model, "feature", 0, lambda _: 2), features=features)

    code = tc.build(with_formula(column(0) + column(1) * 2.0), "python")
    assert verify_code(
        with_formula(column(0) + column(1) * 1.5), code, "python", tmp_path
    ).differences


@pytest.mark.parametrize("category, is_float32", [(7, True), (2**24 + 1, False)])
def test_a_number_that_is_matched_by_name_needs_only_to_be_a_float32(category, is_float32):
    model = stump([Feature(make_feature("a").column, (1, category))], [1])
    assert model.tests_float32 == is_float32
    assert tc.verify(model, "c", precision="single").ok
