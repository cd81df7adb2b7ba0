"""A booster's objective says whether its scores give values or the probabilities of classes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ..model import Head, Label, Link, Model
from ..support.errors import UnsupportedError
from .documents import as_python

MULTI_LABEL_NOTE = "the model is multi-label: each output is one label's probability"

# Under each link, a single output passes one half at this score.
_CUTOFFS = {Link.SIGMOID: 0.0, Link.STEP: 0.0, Link.IDENTITY: 0.5}


def link_named(objectives: Mapping[Link, Collection[str]], name: str, what: str) -> Link:
    """Return the link that a library's objective is listed under."""
    for link, names in objectives.items():
        if name in names:
            return link
    raise UnsupportedError(
        f"the {what} {name[:60]!r} is unknown: upgrade treecompile, or train with another"
    )


def as_classifier(model: Model, classes: Sequence[Label] | None = None) -> Model:
    """Make a model predict the class of its highest output, or class 1 if a single one is over 0.5.

    The classes are 0, 1, 2 and so on by default.
    """
    if model.head.link not in (*_CUTOFFS, Link.SOFTMAX):
        raise UnsupportedError(
            "the classifier's objective gives no probabilities: import its Booster as a regressor"
        )
    labels = range(max(model.n_scores, 2)) if classes is None else classes
    head = Head(model.head.link, _CUTOFFS[model.head.link] if model.n_scores == 1 else 0.0)
    return replace(model, classes=tuple(map(as_python, labels)), head=head)


def with_notes(model: Model, *notes: str) -> Model:
    return replace(model, source=replace(model.source, notes=(*model.source.notes, *notes)))
