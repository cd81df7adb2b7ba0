"""The changes that two model files show without any data: inputs, classes, cut-off and trees."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...model import ColumnType, Feature, Model
from ..formatting import formulas
from ..head import cutoff_probability, output_text
from ..importances import importances
from ..summary import size_text
from .alignment import Alignment, used_features


class Change(NamedTuple):
    """A part of the model that differs. `old` is None if it was added, and `new` if dropped."""

    part: str
    name: str | None
    """The feature or the class that the part belongs to, if any."""
    old: Any
    new: Any

    @property
    def kind(self) -> str:
        return "added" if self.old is None else "dropped" if self.new is None else "changed"


class ImportanceShift(NamedTuple):
    feature: str
    old: float
    new: float


def list_changes(aligned: Alignment) -> list[Change]:
    old, new = aligned.old, aligned.new
    changes = [
        *_changed(_facts(old), _facts(new)),
        *_cutoff_change(old, new),
        *_members("classes", None, old.classes, new.classes, has_order=True),
        *_input_changes(old, new),
        *_feature_changes(aligned),
    ]
    parts = {each.part for each in changes}
    if old.head.without_decision() != new.head.without_decision():
        part = "calibration" if new.classes else "target's transform"
        changes += [] if "output" in parts else [Change(part, None, "", "")]
    elif old.head != new.head and "cut-off" not in parts:
        changes.append(Change("rule for a tie", None, "", ""))
    return changes


def reads_alike(old: Model, new: Model) -> bool:
    """Tell whether each cell means the same to both models, in the columns that both use."""
    before, after = used_features(old), used_features(new)
    return all(_reading(before[name]) == _reading(after[name]) for name in before.keys() & after)


def shared_trees(aligned: Alignment) -> int | None:
    """Count the trees that are in both models, as they are if training was continued."""
    if aligned.trees is None:
        return None
    return (Counter(aligned.trees[0]) & Counter(aligned.trees[1])).total()


def importance_shifts(old: Model, new: Model) -> list[ImportanceShift]:
    """Return each feature's importance in both models, with the largest shift first."""
    before, after = (
        dict(zip(model.feature_names, importances(model).tolist(), strict=True))
        for model in (old, new)
    )
    shifts = [ImportanceShift(x, before.get(x, 0.0), after.get(x, 0.0)) for x in before | after]
    return sorted(shifts, key=lambda each: -abs(each.new - each.old))


def _facts(model: Model) -> dict[str, Any]:
    return {
        "task": model.task.value,
        "label": list(model.targets) or None,
        "type of the classes": type(model.classes[0]).__name__ if model.classes else None,
        "source": model.source.name,
        "size": size_text(model),
        "output": output_text(model, "the score"),
        "base score": [value / model.divisor for value in model.base],
    }


def _cutoff_change(old: Model, new: Model) -> Iterator[Change]:
    if len(new.classes) == 2 and set(old.classes) == set(new.classes):
        label = new.classes[new.positive_index]
        before, after = (cutoff_probability(x, x.classes.index(label)) for x in (old, new))
        if before != after:
            yield Change("cut-off", str(label), before, after)


def _reading(feature: Feature) -> dict[str, Any]:
    column = feature.column
    return {
        "type": column.type.value,
        "missing tokens": sorted(column.missing_tokens) or None,
        "empty text": "missing" if "" in column.missing_texts else "a category",
        "numbers read as missing": [list(span) for span in feature.missing_spans] or None,
        "spaces": "trimmed" if column.is_trimmed else "kept",
        "category names": "hashed" if column.hashed else "known",
        "precision": "float32" if column.float32 else "double",
    }


def _changed(
    before: dict[str, Any], after: dict[str, Any], feature: str | None = None
) -> list[Change]:
    return [Change(x, feature, before[x], after[x]) for x in before if before[x] != after[x]]


def _members(
    part: str, feature: str | None, old: Sequence[Any], new: Sequence[Any], has_order: bool = False
) -> Iterator[Change]:
    before, after = set(old), set(new)
    if dropped := [each for each in old if each not in after]:
        yield Change(part, feature, dropped, None)
    if added := [each for each in new if each not in before]:
        yield Change(part, feature, None, added)
    if has_order and [x for x in old if x in after] != [x for x in new if x in before]:
        yield Change(f"order of {part}", feature, list(old), list(new))


def _input_changes(old: Model, new: Model) -> Iterator[Change]:
    yield from _members("inputs", None, old.column_names, new.column_names, has_order=True)
    common = set(old.column_names) & set(new.column_names)
    before, after = ([x for x in used_features(model) if x in common] for model in (old, new))
    yield from _members("inputs in use", None, before, after)


def _feature_changes(aligned: Alignment) -> Iterator[Change]:
    before, after = used_features(aligned.old), used_features(aligned.new)
    old_formulas, new_formulas = formulas(aligned.old), formulas(aligned.new)
    for name in before | after:
        texts = old_formulas.get(name), new_formulas.get(name)
        changes = [] if texts[0] == texts[1] else [Change("formula", name, *texts)]
        if name in before and name in after:
            changes += _column_changes(before[name], after[name])
        if name in aligned.conflicts and not changes:
            changes.append(Change("bins or lookup table", name, "", ""))
        yield from changes


def _column_changes(old: Feature, new: Feature) -> Iterator[Change]:
    types = [f"{x.type} as categories" if x.number_categories else x.type.value for x in (old, new)]
    if types[0] != types[1]:
        yield Change("type", new.name, *types)
        return
    yield from _changed(_reading(old), _reading(new), new.name)
    if (before := old.column.seen) and (after := new.column.seen) and before.unit != after.unit:
        yield Change("unit", new.name, before.unit or None, after.unit or None)
    if new.type is not ColumnType.BOOLEAN:
        yield from _members("categories", new.name, old.categories, new.categories)
