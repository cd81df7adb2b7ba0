"""Training trees from a table: CART, ID3, C4.5 and random forests, over one split search."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .options import Options

if TYPE_CHECKING:
    from .pruning import PruningPath, pruning_path
    from .trainer import Training, run_training, train

# Imported on first use, so that declaring the command's options never waits for pandas.
_MODULE_OF = {
    "PruningPath": "pruning",
    "Training": "trainer",
    "pruning_path": "pruning",
    "run_training": "trainer",
    "train": "trainer",
}

__all__ = ["Options", "PruningPath", "Training", "pruning_path", "run_training", "train"]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
