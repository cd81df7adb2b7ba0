"""Training trees on a table. The algorithms are CART, ID3, C4.5, random forests and boosting."""

from typing import TYPE_CHECKING

from ..support.lazy import lazy_exports
from .options import Options

if TYPE_CHECKING:
    from .algorithms.pruning import PruningPath, pruning_path
    from .trainer import Training, run_training, train

_MODULE_OF = {
    "PruningPath": "algorithms.pruning",
    "Training": "trainer",
    "pruning_path": "algorithms.pruning",
    "run_training": "trainer",
    "train": "trainer",
}

__all__ = ["Options", "PruningPath", "Training", "pruning_path", "run_training", "train"]

__getattr__ = lazy_exports(__name__, _MODULE_OF)
