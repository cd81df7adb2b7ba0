"""Reading and writing the head of model.json. A key that has its default value is left out."""

from dataclasses import fields
from typing import Any

from ..support.limits import MAX_HEAD_DEPTH, check_limit
from .adjustments import CALIBRATIONS, TARGET_FUNCTIONS, Adjustment
from .documents import Document, check_types, entry, items, require_known
from .head import Combination, Head, Member
from .links import Link


def write_head(head: Head) -> dict[str, Any]:
    document: dict[str, Any] = {"link": head.link}
    document |= {key: value for key, value in vars(head).items() if value != getattr(Head, key)}
    if head.members:
        document["members"] = [vars(x) | {"head": write_head(x.head)} for x in head.members]
    if head.adjustments:
        document["adjustments"] = list(map(vars, head.adjustments))
    return document


def read_head(document: Document, depth: int = 0) -> Head:
    check_limit(depth, MAX_HEAD_DEPTH, "levels of members")
    _require_keys(document, Head)
    require_known("link", [link := entry(document, "link", str)], Link)
    combination = entry(document, "combination", str, default=Combination.MEAN.value)
    require_known("combination", [combination], Combination)
    members = items(document, "members", dict, default=[])
    return Head(
        link=Link(link),
        cutoff=float(entry(document, "cutoff", int, float, default=0)),
        second_wins_tie=entry(document, "second_wins_tie", bool, default=False),
        members=tuple(_member(each, depth + 1) for each in members),
        combination=Combination(combination),
        adjustments=tuple(map(_adjustment, items(document, "adjustments", dict, default=[]))),
        threshold=float(entry(document, "threshold", int, float))
        if "threshold" in document
        else None,
        threshold_class=entry(document, "threshold_class", int, default=1),
    )


def _member(document: Document, depth: int) -> Member:
    _require_keys(document, Member)
    return Member(
        name=entry(document, "name", str),
        n_scores=entry(document, "n_scores", int),
        head=read_head(entry(document, "head", dict), depth),
        weight=float(entry(document, "weight", int, float, default=1)),
        divisor=read_divisor(document),
    )


def read_divisor(document: Document) -> float:
    """Read the divisor. A whole number stays an int, so that it is printed as one."""
    divisor = float(entry(document, "divisor", int, float))
    return int(divisor) if divisor.is_integer() and divisor < 2**31 else divisor


def _adjustment(document: Document) -> Adjustment:
    _require_keys(document, Adjustment)
    function = entry(document, "function", str)
    require_known("function", [function], [*CALIBRATIONS, *TARGET_FUNCTIONS])
    rows = items(document, "parameters", list)
    for row in rows:
        check_types(row, "parameters", (int, float))
    return Adjustment(function, tuple(tuple(map(float, row)) for row in rows))


def _require_keys(document: Document, kind: type) -> None:
    require_known("key", document, (each.name for each in fields(kind)))
