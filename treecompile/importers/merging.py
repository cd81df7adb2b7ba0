"""Several models of one table are merged into one model, and become its members.

Each may read a column in its own way, with other categories, spans or missing values. Folding
already reconciles several uses of one column, so it gets each member's feature as one use.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..model import (
    Column,
    ColumnType,
    Draft,
    Feature,
    Formula,
    Head,
    Label,
    Model,
    Source,
    assemble,
)
from ..model.head import Combination, Member
from ..model.rebinding import Rebinding
from ..support.arrays import Ints
from ..support.names import are_placeholders, restore_names
from .folding.derived import claim_name
from .folding.rewriting import fold
from .folding.transforms import Preprocessing, Transform


def merge(
    members: Mapping[str, Model],
    combination: Combination,
    classes: tuple[Label, ...] = (),
    weights: Sequence[float] | None = None,
) -> Model:
    """Return a model whose outputs combine the members'. Their own decision rules are dropped."""
    models = list(members.values())
    weights = [1.0] * len(models) if weights is None else list(map(float, weights))
    # A divisor that all members share is applied once, by the merged model.
    divisor = models[0].divisor if len({each.divisor for each in models}) == 1 else 1
    own_divisors = [each.divisor if divisor == 1 else 1 for each in models]
    parts = tuple(
        Member(name, x.n_scores, x.head.without_decision(), weight, own)
        for name, x, weight, own in zip(members, models, weights, own_divisors, strict=True)
    )
    head = Head(members=parts, combination=combination)
    # Members that only add the same link to one score each need no head of their own.
    kinds = {(each.n_scores, each.head, each.divisor) for each in head.members}
    if combination is Combination.SIDE_BY_SIDE and kinds == {(1, Head(models[0].head.link), 1)}:
        head = Head(models[0].head.link)

    draft, features = _on_shared_features(models, _side_by_side(models, weights))
    notes = tuple(dict.fromkeys(note for each in models for note in each.source.notes))
    source = Source(models[0].source.name, any(x.source.float32_sums for x in models), notes)
    base = tuple(score for each in models for score in each.base)
    return Model(features, assemble([draft]), base, classes, head, divisor, source=source)


def with_columns(model: Model, names: Sequence[str]) -> Model:
    """Move the model to a table that may have more columns, in another order."""
    own = dict(zip(model.column_names, model.features, strict=False))
    columns = [own.get(name, Feature(Column(name, ColumnType.TEXT))) for name in names]
    positions = list(map(list(names).index, own))
    rebind = Rebinding(positions, {})
    derived = [replace(each, source=rebind(formula)) for each, formula in _derived(model)]
    moved = np.array([*positions, *range(len(names), len(names) + len(derived)), -1])
    forest = replace(model.forest, feature=moved[model.forest.feature])
    return replace(model, features=(*columns, *derived), forest=forest)


def _side_by_side(models: Sequence[Model], weights: Sequence[float]) -> Draft:
    """Put all the trees in one draft, in which each model has its own scores and features."""
    width = max(model.forest.width for model in models)
    n_scores = sum(model.n_scores for model in models)
    has_weight = any(model.forest.stats.weight is not None for model in models)
    is_mixed = len({model.source.name for model in models}) > 1
    drafts, first_score, first_feature = [], 0, 0
    for model, weight in zip(models, weights, strict=True):
        forest, draft = model.forest, Draft.of(model.forest)
        # All leaves have one width. A narrower leaf is padded with zeros, which change no sum.
        wanted = forest.offsets + first_score
        draft.offsets = offsets = wanted.clip(max=n_scores - width)
        places = (wanted - offsets)[forest.tree_of, None] + np.arange(forest.width)
        values, draft.values = draft.values, np.zeros((forest.n_nodes, width))
        np.put_along_axis(draft.values, places, values, axis=1)
        draft.feature += first_feature
        draft.stats = replace(draft.stats, weight=draft.stats.cover if has_weight else None)
        if is_mixed and (gain := draft.stats.gain) is not None and gain.any():
            gain *= abs(weight) / gain.sum()  # each library measures gain in its own unit
        drafts.append(draft)
        first_score += model.n_scores
        first_feature += len(model.features)
    return Draft.of(assemble(drafts))


def _on_shared_features(models: Sequence[Model], draft: Draft) -> tuple[Draft, tuple[Feature, ...]]:
    """Rewrite the draft so that it has one feature for each column and each distinct formula."""
    names, positions = _shared_columns(models)
    models = _with_booleans_as_numbers(models, positions)
    columns = _fallback_columns(models, positions, names)
    derived = [each for model in models for each, _ in _derived(model)]

    # A use is one way to read a column or a formula. Formulas are numbered after the columns.
    uses: dict[tuple[int, Feature], int] = {}
    use_of: list[int] = []
    formula_places = itertools.count(len(names))
    for model, places in zip(models, positions, strict=True):
        needed = {at for at in model.used_columns if not model.columns[at].is_ordered}
        needed.update(model.forest.used_features)
        for at, feature in enumerate(model.features):
            is_column = at < len(places)
            place = places[at] if is_column else next(formula_places)
            plain = replace(feature, source=replace(feature.column, name="", seen=None))
            is_use = at in needed or not is_column
            use_of.append(uses.setdefault((place, plain), len(uses)) if is_use else -1)
    place_of = np.array([*(place for place, _ in uses), -1])
    _renumber(draft, np.array(use_of))

    features = [*columns, *derived]
    if len(set(place_of)) == len(place_of):  # all the members read each column in the same way
        _renumber(draft, place_of)
        read = dict(uses.keys())
    else:
        outputs = [Transform(place) for place, _ in uses]
        table = Preprocessing([x.name for x in features], outputs, read={at for at, _ in uses})
        draft, folded = fold(draft, [feature for _, feature in uses], table)
        read = {place: folded[place] for place, _ in uses}
    for place, feature in read.items():
        if isinstance(source := features[place].source, Column):
            source = replace(feature.column, name=source.name, seen=source.seen)
        features[place] = replace(feature, source=source)
    return draft, _with_distinct_formulas(draft, models, positions, features)


def _shared_columns(models: Sequence[Model]) -> tuple[list[str], list[list[int]]]:
    """Return the names of the table's columns, and the positions of each model's columns."""
    # A library may have dropped the names, or replaced their spaces.
    candidates = (model.column_names for model in models)
    best = max(
        candidates, key=lambda names: (not are_placeholders(names), "".join(names).count(" "))
    )
    names, positions = {name: at for at, name in enumerate(best)}, []
    for model in models:
        own = restore_names(model.column_names, best)
        positions.append([names.setdefault(name, len(names)) for name in own])
    return list(names), positions


def _with_booleans_as_numbers(models: Sequence[Model], positions: list[list[int]]) -> list[Model]:
    """Where one model computes with a column, the others must read it as numbers too."""
    pairs = list(zip(models, positions, strict=True))
    numeric = {at[each] for x, at in pairs for each in x.used_columns if x.features[each].is_number}

    changed = []
    for model, places in pairs:
        features = list(model.features)
        for at, place in enumerate(places):
            if features[at].type is ColumnType.BOOLEAN and place in numeric:
                features[at] = Feature(Column(features[at].name), number_categories=(0.0, 1.0))
        changed.append(replace(model, features=tuple(features)))
    return changed


def _fallback_columns(
    models: Sequence[Model], positions: list[list[int]], names: Sequence[str]
) -> list[Feature]:
    """Return, for each column, the feature of the model that knows most about it."""
    best: dict[int, tuple[tuple[bool, ...], Feature]] = {}
    for model, places in zip(models, positions, strict=True):
        used = set(model.used_columns)
        for at, (place, feature) in enumerate(zip(places, model.features, strict=False)):
            rank = at in used, bool(feature.categories), feature.type is not ColumnType.TEXT
            if place not in best or rank > best[place][0]:
                best[place] = rank, feature
    return [best[place][1].with_source(name=name) for place, name in enumerate(names)]


def _with_distinct_formulas(
    draft: Draft, models: Sequence[Model], positions: list[list[int]], features: Sequence[Feature]
) -> tuple[Feature, ...]:
    """Rewrite each formula over the shared columns, and merge those that are then equal."""
    kept = [each for each in features if isinstance(each.source, Column)]
    columns, taken = [each.column for each in kept], {each.name for each in kept}
    moved, place_of = list(range(len(kept))), dict[Feature, int]()
    for model, places in zip(models, positions, strict=True):
        used = set(model.used_columns)
        old = [x if at in used else Column(x.name) for at, x in enumerate(model.columns)]
        rebind = Rebinding.by_text(old, columns, places)
        for _, formula in _derived(model):
            feature = replace(features[len(moved)], source=rebind(formula))
            if feature not in place_of:
                place_of[feature] = len(kept)
                kept.append(feature.with_source(name=claim_name(feature.name, taken)))
            moved.append(place_of[feature])
    _renumber(draft, np.array(moved))
    return tuple(kept)


def _derived(model: Model) -> list[tuple[Feature, Formula]]:
    return [(each, each.source) for each in model.features if isinstance(each.source, Formula)]


def _renumber(draft: Draft, numbers: Ints) -> None:
    is_split = draft.left >= 0
    draft.feature[is_split] = numbers[draft.feature[is_split]]
