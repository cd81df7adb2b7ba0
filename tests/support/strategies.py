from hypothesis import strategies as st

from tests.support.models import random_model
from treecompile.model import Link

_HEADS = [
    {},
    {"scores": 2, "vector": True, "averaged": True},
    {"classes": 2, "link": Link.SIGMOID},
    {"scores": 3, "classes": 3, "link": Link.SOFTMAX},
    {"scores": 3, "classes": 3, "vector": True, "averaged": True},
]


@st.composite
def models(draw, max_trees=5, max_leaves=20):
    """Small random models of every kind, with awkward column, category and class names."""
    return random_model(
        draw(st.integers(0, 2**32)),
        trees=draw(st.integers(1, max_trees)),
        leaves=draw(st.integers(1, max_leaves)),
        n_features=draw(st.integers(1, 6)),
        **draw(st.sampled_from(_HEADS)),
    )
