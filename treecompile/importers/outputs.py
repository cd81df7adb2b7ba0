"""What a booster's scores mean: values, or the probabilities of classes."""

from collections.abc import Sequence
from dataclasses import replace

from ..model import Label, Link, Model
from ..model.errors import UnsupportedError
from .documents import as_python

# The score at which a lone output passes one half.
_CUTOFFS = {Link.SIGMOID: 0.0, Link.STEP: 0.0, Link.IDENTITY: 0.5}


def as_classifier(model: Model, classes: Sequence[Label] | None = None) -> Model:
    """A model of values as one that picks the highest, or class 1 if its only value is above 0.5.

    Classes default to 0, 1, 2 and so on.
    """
    if model.link not in (*_CUTOFFS, Link.SOFTMAX):
        raise UnsupportedError(
            "the classifier's objective gives no probabilities: import its Booster as a regressor"
        )
    labels = range(max(model.n_scores, 2)) if classes is None else classes
    return replace(
        model,
        classes=tuple(map(as_python, labels)),
        cutoff=_CUTOFFS[model.link] if model.n_scores == 1 else 0.0,
    )


def with_notes(model: Model, *notes: str) -> Model:
    return replace(model, source=replace(model.source, notes=(*model.source.notes, *notes)))


def listed(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(map(repr, names[:4])) + (f" and {len(names) - 4} more" if names[4:] else "")
