"""Charts of a model's importances, its confusion matrix and its pruning path."""

import numpy as np

from ... import training
from ...model import Label, Model
from ...runtime.metrics import ClassificationMetrics
from ...support.arrays import Ints
from ..formatting import class_name, number, percent
from ..importances import importance_basis
from ..summary import ranked_features
from .axes import WIDTH, Axis, Bar, Chart, bar_chart
from .palette import BLUE, INK, RED, WHITE, tint
from .scene import CAPTION, LABEL, MARGIN, Box, Scene, TextLine, text_width, wrap

_MAX_BARS = 20

_MAX_CLASSES = 40


def importance_chart(model: Model) -> Scene:
    used = len(model.forest.used_features)
    features = ranked_features(model, min(max(used, 1), _MAX_BARS))
    bars = [Bar(each.name, percent(each.importance, 1), each.importance) for each in features]
    scope = f", for the top {len(features)} of {used:,}" if len(features) < used else ""
    return bar_chart("Importance", f"Each feature's {importance_basis(model)}{scope}", bars)


def confusion_chart(scored: ClassificationMetrics) -> Scene:
    counts, names = _largest_classes(np.array(scored.confusion), scored.classes)
    names = ["".join(wrap(name, LABEL, 170, most_lines=1)) for name in names]
    longest = max(text_width(name, LABEL) for name in names)
    left = MARGIN + 24 + longest
    room = min(WIDTH - MARGIN - left, 200)
    tile = max(text_width(f"{counts.max():,}", LABEL) + 8, room / len(names), 24)
    side, is_rotated = tile * len(names), longest > tile - 4
    scene = Scene("Confusion matrix", max(left + side + MARGIN, WIDTH))
    top = scene.write_heading(
        [f"{counts.sum():,} rows, shaded by their share of the true class"], []
    )
    top, left = top + 10, left + (scene.width - MARGIN - left - side) / 2

    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    for (row, column), count in np.ndenumerate(counts):
        shade = 0.14 + 0.86 * shares[row, column] if count else 0.04  # even one error is visible
        x, y = left + column * tile, top + row * tile
        scene.boxes.append(Box(x, y, tile - 1, tile - 1, tint(BLUE, shade)))
        if count or len(names) <= 8:
            style = LABEL._replace(colour=WHITE if shade > 0.78 else INK)
            scene.write([(f"{count:,}", style)], x + tile / 2, y + tile / 2 - 8, "middle")
    for at, name in enumerate(names):
        middle = (at + 0.5) * tile
        scene.write([(name, LABEL)], left - 6, top + middle - 8, "end")
        if is_rotated:
            scene.texts.append(
                TextLine(left + middle + 4, top + side + 5, name, LABEL, "end", True)
            )
        else:
            scene.write([(name, LABEL)], left + middle, top + side + 4, "middle")
    scene.texts.append(
        TextLine(left - longest - 14, top + side / 2, "true", CAPTION, "middle", True)
    )
    below = top + side + (longest + 8 if is_rotated else 22)
    scene.height = scene.write([("predicted", CAPTION)], left + side / 2, below, "middle") + 10
    return scene


def _largest_classes(counts: Ints, classes: list[Label]) -> tuple[Ints, list[str]]:
    """Merge the rarest classes into one, if the matrix has too many classes to draw."""
    names = list(map(class_name, classes))
    if len(names) <= _MAX_CLASSES:
        return counts, names
    kept = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[: _MAX_CLASSES - 1])
    group = np.full(len(names), len(kept))
    group[kept] = np.arange(len(kept))
    merged = np.zeros((_MAX_CLASSES, _MAX_CLASSES), dtype=np.int64)
    np.add.at(merged, (group[:, None], group), counts)
    return merged, [*(names[index] for index in kept), f"{len(names) - len(kept):,} others"]


def pruning_chart(model: Model) -> Scene:
    """Draw the impurity against the leaves kept. A few sizes show the alpha that gives them."""
    path = training.pruning_path(model)
    places = np.log(path.leaves) if (is_long := path.leaves[0] > 100) else path.leaves
    wanted = np.linspace(places.min(), places.max(), 5)
    labelled = np.unique(np.abs(places[:, None] - wanted).argmin(axis=0))[::-1].tolist()
    ticks = {places.item(at): f"{path.leaves[at]:,}" for at in labelled}
    x = Axis.around("leaves kept" + ", on a log scale" * bool(is_long), places)._replace(
        ticks=ticks
    )
    y = Axis.around("impurity of the training rows", [0, 1.05 * max(path.impurities) or 1])
    alphas = ", ".join(number(path.alphas[at], 2) for at in labelled)
    chart = Chart(
        "Cost-complexity pruning", f"Alpha at the dots: {alphas}", x, y, {"this tree": RED}
    )
    chart.line(places, path.impurities, BLUE)
    chart.mark(places[labelled], path.impurities[labelled], BLUE)
    chart.mark(places[:1], path.impurities[:1], RED)
    return chart.scene
