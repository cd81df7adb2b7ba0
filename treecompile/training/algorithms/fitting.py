"""Running the chosen algorithm once, and making a model of its trees."""

from ...model import Draft, Model, Source, assemble
from ..data import Dataset
from ..options import Algorithm, Options
from .base import Progress, RankedDataset, TreeRows
from .c45 import grow_c45
from .cart import grow_cart
from .forests import grow_forest
from .id3 import grow_id3

_TITLES = {"cart": "CART", "id3": "ID3", "c45": "C4.5", "forest": "random forest"}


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
            raise NotImplementedError


def to_model(dataset: Dataset, drafts: list[Draft], options: Options) -> Model:
    forest = assemble(drafts)
    return Model(
        dataset.features,
        forest,
        base=(0.0,) * forest.width,
        classes=dataset.classes,
        divisor=forest.n_trees,
        targets=(dataset.target,),
        positive_class=dataset.positive,
        source=Source(f"treecompile {_TITLES[options.algorithm]}"),
    )
