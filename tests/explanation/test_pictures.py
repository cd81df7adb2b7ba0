import json
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import treecompile as tc
from tests.support.golden import ROOT, assert_current
from tests.support.models import SHAPES, random_model, shape, with_leaves
from tests.support.strategies import models
from tests.support.tools import program
from treecompile.explanation.pictures import palette
from treecompile.explanation.pictures.steps import step_line
from treecompile.model import Head, Link

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def assert_boxes_are_apart_and_inside(svg):
    root = ElementTree.fromstring(svg)
    boxes = [
        [float(rect.get(key)) for key in ("x", "y", "width", "height")]
        for rect in root.iter(f"{SVG}rect")
        if rect.get("stroke", "none") != "none"
    ]
    for x, y, width, height in boxes:
        assert 0 < x < x + width < float(root.get("width"))
        assert 0 < y < y + height < float(root.get("height"))
    for (x, y, width, height), (x2, y2, width2, height2) in combinations(boxes, 2):
        assert x + width < x2 or x2 + width2 < x or y + height < y2 or y2 + height2 < y


def test_the_readmes_picture_is_current():
    model = tc.load(ROOT / "examples/penguins/model.json")
    assert_current("docs/images/penguins.svg", tc.plot(model).render().decode())


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_of_model_is_drawn(name):
    assert_boxes_are_apart_and_inside(tc.plot(shape(name)).render())


def test_a_prediction_that_overflows_is_drawn():
    model = with_leaves(shape("regression_tree"), lambda values: values * 1e4, head=Head(Link.EXP))
    assert "inf" in texts(tc.plot(model).render())


@given(models())
def test_boxes_never_overlap(model):
    assert_boxes_are_apart_and_inside(tc.plot(model).render())


def test_a_node_tells_its_test_class_rows_and_impurity(weather):
    shown = texts(tc.plot(weather).render())
    assert {"outlook?", "yes (64%)", "14 rows", "impurity 0.459", "= sunny", "≤ 70"} <= set(shown)
    assert shown.count("outlook?") == 1


def test_a_cut_picture_says_so():
    picture = tc.plot(random_model(0, trees=2, leaves=300), tree=2)
    shown = " ".join(texts(picture.render()))
    assert "more leaves are not shown" in picture.cut
    assert picture.cut in shown
    assert "Tree 2 of 2" in shown


def test_only_png_and_pdf_need_matplotlib(weather, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "outlook?" in texts(weather._repr_svg_())
    assert "\n" not in repr(weather)
    assert "75.0%" in texts(tc.plot(weather, kind="importances").render())
    tc.plot(weather, tmp_path / "tree.dot")
    assert (tmp_path / "tree.dot").read_text().startswith("digraph")
    with pytest.raises(tc.ToolError, match="'plot' extra"):
        tc.plot(weather, tmp_path / "tree.png")


def test_names_stay_text_in_svg(markup):
    svg = tc.plot(markup).render()
    tags = {element.tag.removeprefix(SVG) for element in ElementTree.fromstring(svg).iter()}
    assert tags == {"svg", "title", "g", "rect", "polyline", "text"}
    assert markup.classes[0] in texts(svg)


def test_graphviz_draws_the_dot_and_names_stay_text(markup):
    dot = tc.plot(markup).render("dot")
    done = subprocess.run([program("dot"), "-Tjson"], input=dot, capture_output=True, check=True)
    graph = json.loads(done.stdout)
    assert (len(graph["objects"]), len(graph["edges"]), done.stderr) == (8, 7, b"")
    drawn = "".join(op.get("text", "").strip() for e in graph["edges"] for op in e["_ldraw_"])
    assert r'"\"];x[label=\"\\N&lt;"' in drawn


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("name", "start", "options"),
    [
        ("tree.png", b"\x89PNG", ""),
        ("tree.pdf", b"%PDF", "--max-depth 1"),
        ("chart.svg", b"<svg", "--kind importances"),
        ("chart.pdf", b"%PDF", "--kind pruning"),
        ("chart.png", b"\x89PNG", "--kind effect --data penguins.csv --feature bill_length_mm"),
        ("chart.PNG", b"\x89PNG", "--kind confusion --data penguins.csv"),
    ],
)
def test_the_command_writes_the_same_bytes_each_time(penguins, name, start, options):
    pytest.importorskip("matplotlib")
    written = []
    for _ in range(2):
        assert penguins("plot", "model.json", "-o", name, *options.split()).status == 0
        written.append(Path(name).read_bytes())
    assert written[0].startswith(start)
    assert written[0] == written[1]


def test_charts_show_the_figures_and_names_stay_text(markup):
    shown = texts(tc.plot(markup, kind="importances").render())
    assert {"75.0%", "25.0%"} <= set(shown)
    assert any(text.startswith("$\\frac{$") for text in shown)

    outlook, humidity, _ = markup.features
    rows = {outlook.name: [outlook.categories[0]] * 18, humidity.name: [1] * 18}
    rows["truth"] = [markup.classes[0]] * 7 + [markup.classes[1]] * 11
    shown = texts(tc.plot(markup, kind="confusion", data=rows, label="truth").render())
    assert [text for text in shown if text.isdigit()] == ["0", "7", "0", "11"]


def test_too_many_classes_are_merged_in_the_confusion_matrix():
    table = pd.DataFrame({"x": np.arange(120) // 2, "y": [f"c{i // 2}" for i in range(120)]})
    model = tc.train(table, label="y", ccp_alpha=0)
    assert {"21 others", "42"} <= set(texts(tc.plot(model, kind="confusion", data=table).render()))


def test_the_step_line_is_the_mean_prediction():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((200, 2)), columns=["x", "z"])
    table["y"] = np.sin(6 * table.x) + table.z
    model = tc.train(table, label="y", max_depth=4)
    edges, heights = step_line(model, 0, table[["x", "z"]].to_numpy(), 0, 1)
    assert len(heights) > 3
    for x in rng.random(30):
        expected = model.predict(table.assign(x=x)).mean()
        assert heights[np.searchsorted(edges, x) - 1] == pytest.approx(expected)

    picture = tc.plot(replace(model, targets=()), kind="steps", data=table, label="y", feature="z")
    assert {"y", "z"} <= set(texts(picture.render()))
    with pytest.raises(tc.OptionError, match="'w' is not a numeric feature"):
        tc.plot(model, kind="steps", data=table, feature="w")


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def linear(colour):
    parts = np.array(list(bytes.fromhex(colour[1:]))) / 255
    return np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("vision", VISION)
def test_class_colours_stay_apart_for_colour_blind_readers(vision):
    def lab(colour):
        x, y, z = np.cbrt(TO_XYZ @ (VISION[vision] @ linear(colour)).clip(0, 1) / TO_XYZ.sum(1))
        return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])

    for first, second in combinations([*palette.CLASS_COLOURS, palette.OTHER_CLASSES], 2):
        assert np.linalg.norm(lab(first) - lab(second)) > 10, (first, second)


def test_text_is_legible_on_every_fill():
    def luminance(colour):
        return TO_XYZ[1] @ linear(colour) + 0.05

    for name in "classification_tree", "regression_tree", "binary_boosting":
        for rect in ElementTree.fromstring(tc.plot(shape(name)).render()).iter(f"{SVG}rect"):
            if float(rect.get("height")) > 20:
                assert luminance(rect.get("fill")) / luminance(palette.SOFT_INK) >= 4.5
