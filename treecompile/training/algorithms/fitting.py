"""Running the chosen algorithm once, and making a model of its trees."""

from ...model import Draft, Head, Link, Model, Source, assemble
from ..data import Dataset
from ..option_types import Algorithm
from ..options import Options
from .base import Progress, RankedDataset, TreeRows
from .boosting import grow_boosted
from .c45 import grow_c45
from .cart import grow_cart
from .forests import grow_forest
from .id3 import grow_id3
from .losses import Loss

_TITLES = {
    "cart": "CART",
    "id3": "ID3",
    "c45": "C4.5",
    "forest": "random forest",
    "boosted": "boosted trees",
}


def fit(data: RankedDataset, rows: TreeRows, options: Options, progress: Progress) -> list[Draft]:
    match options.algorithm:
        case Algorithm.CART:
            return [grow_cart(data, [rows], options, progress)]
        case Algorithm.FOREST:
            return grow_forest(data, rows, options, progress)
        case Algorithm.ID3:
            return [grow_id3(data, rows, options, progress)]
        case Algorithm.C45:
            return [grow_c45(data, rows, options, progress)]
        case Algorithm.BOOSTED:
            return list(grow_boosted(data, rows, options, progress))


def to_model(dataset: Dataset, drafts: list[Draft], options: Options) -> Model:
    forest = assemble(drafts)
    base, link, divisor = (0.0,) * forest.width, Link.IDENTITY, forest.n_trees
    if options.algorithm is Algorithm.BOOSTED:
        loss = Loss.of(dataset, options)
        base, link, divisor = tuple(loss.base().tolist()), loss.link, 1
    return Model(
        dataset.features,
        forest,
        base=base,
        classes=dataset.classes,
        head=Head(link),
        divisor=divisor,
        targets=(dataset.target,),
        positive_class=dataset.positive,
        source=Source(
            f"treecompile {_TITLES[options.algorithm]}", weighted=dataset.weights is not None
        ),
    )
