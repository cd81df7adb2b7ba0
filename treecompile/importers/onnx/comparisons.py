"""ONNX's seven kinds of test on transformed columns, as our two kinds on the raw ones."""

import numpy as np

from ...model import Draft, Feature
from ...model.arrays import Bools, Floats, Ints
from ...model.doubles import last_true
from ...model.errors import ModelError, UnsupportedError
from ..splits import send_present_right
from .graph import Columns
from .nodes import Mode, Nodes


def draft_tests(
    nodes: Nodes, columns: Columns, values: Floats
) -> tuple[Draft, tuple[Feature, ...]]:
    is_split = nodes.if_true >= 0
    tested = nodes.feature[is_split]
    if ((tested < 0) | (tested >= len(columns.names))).any():
        raise ModelError("a split tests a feature that the model does not have")
    draft = Draft(
        left=nodes.if_true.copy(),
        right=nodes.if_false.copy(),
        feature=nodes.feature,
        threshold=np.full(len(is_split), np.nan),
        missing_left=nodes.nan_is_true | (nodes.mode == Mode.NEQ),
        values=values,
        roots=nodes.roots,
    )
    _place_thresholds(draft, nodes, columns, np.flatnonzero(is_split & (nodes.mode < Mode.EQ)))
    return draft, _place_sets(draft, nodes, columns, np.flatnonzero(nodes.mode >= Mode.EQ))


def _place_thresholds(draft: Draft, nodes: Nodes, columns: Columns, at: Ints) -> None:
    mode, feature, value = nodes.mode[at], nodes.feature[at], nodes.value[at]
    falls = _falls(columns, feature)
    is_true_above = np.isin(mode, (Mode.GT, Mode.GTE)) != falls
    includes_value = np.isin(mode, (Mode.LEQ, Mode.GT)) != falls
    draft.threshold[at] = _last_before(columns, feature, value, includes_value)
    # No number passes a comparison with NaN, whichever way it points.
    draft.swap_children(at[is_true_above & ~np.isnan(value)])
    is_never = np.zeros(len(draft.left), dtype=bool)
    is_never[at] = np.isnan(draft.threshold[at])
    send_present_right(draft, is_never)


def _falls(columns: Columns, feature: Ints) -> Bools:
    return np.zeros(len(feature), dtype=bool) if columns.falls is None else columns.falls[feature]


def _last_before(columns: Columns, feature: Ints, value: Floats, includes: Bools) -> Floats:
    """The last input before its column gets to each value, or with `includes`, gets past it."""
    # Ensembles repeat their tests, and each distinct one costs 64 passes through the transform.
    keys = np.empty(len(value), dtype=np.complex128)
    keys.real, keys.imag = 2 * feature + includes, np.where(np.isnan(value), 0, value)
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    column, closed = feature[first], includes[first]
    sign = np.where(_falls(columns, column), -1.0, 1.0)
    limit = sign * keys.imag[first]

    def holds(inputs: Floats) -> Bools:
        rising = sign * columns.transform(inputs, column)
        return (rising < limit) | (closed & (rising == limit))

    return np.where(np.isnan(value), np.nan, last_true(holds, len(first))[inverse])


def _place_sets(draft: Draft, nodes: Nodes, columns: Columns, at: Ints) -> tuple[Feature, ...]:
    """Each value that a column is equated with becomes a category: the inputs that give it."""
    features = [Feature(name) for name in columns.names]
    sets = {
        node: nodes.members.get(node, nodes.value[node : node + 1]).tolist() for node in at.tolist()
    }
    wanted: dict[int, set[float]] = {}
    for node, members in sets.items():
        wanted.setdefault(nodes.feature.item(node), set()).update(members)
    code_of = {}
    for index, values in wanted.items():
        features[index], code_of[index] = _categories(columns, index, np.array(sorted(values)))
    draft.categories = {
        node: [codes[value] for value in members if value in codes]
        for node, members in sets.items()
        for codes in [code_of[nodes.feature.item(node)]]
    }
    draft.swap_children(nodes.mode == Mode.NEQ)
    return tuple(features)


def _categories(columns: Columns, index: int, values: Floats) -> tuple[Feature, dict[float, int]]:
    name = columns.names[index]
    if np.isinf(values).any():
        raise UnsupportedError(f"{name!r} is tested for equality with infinity: use a threshold")
    column = np.full(len(values), index)
    before = _last_before(columns, column, values, np.zeros(len(values), dtype=bool))
    highs = _last_before(columns, column, values, np.ones(len(values), dtype=bool))
    lows = np.nextafter(np.where(np.isnan(before), -np.inf, before), np.inf)
    kept = np.flatnonzero(lows <= highs)
    kept = kept[np.argsort(lows[kept])]
    spans = tuple(zip(lows[kept].tolist(), highs[kept].tolist(), strict=True))
    is_exact = all(low == high for low, high in spans)
    categories = tuple(_plainest(*span) for span in spans)
    feature = Feature(name, categories=categories, spans=() if is_exact else spans)
    return feature, {value: code for code, value in enumerate(values[kept].tolist())}


def _plainest(low: float, high: float) -> float:
    """The number with the fewest digits in a range."""
    middle = low / 2 + high / 2
    roundings = (0.0, *(float(f"{middle:.{digits}e}") for digits in range(17)))
    number = next((each for each in roundings if low <= each <= high), low)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
