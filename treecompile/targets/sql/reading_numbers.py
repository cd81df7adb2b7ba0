"""Reading a column of any type as a double, or as NULL if the cell is missing."""

from collections.abc import Callable

import numpy as np

from ...model import NONE, Formula, Model
from ...model.grammar import NUMBER_WORDS
from ...support.arrays import Floats
from .cell import Cell
from .column_types import TypeFamily
from .literals import is_nearly_midway
from .nodes import NULL, Cast, Literal, Node, among, apply, case, infix

_NAN_WORDS = [Literal(word) for word, value in NUMBER_WORDS.items() if value != value]
_OTHER_WORDS = [Literal(word) for word, value in NUMBER_WORDS.items() if value == value]
_BOOLEANS = Literal(False), Literal(True)
_IS_SHORT = "LENGTH({word}) <= 16 AND {word} LIKE '%.%' AND {word} NOT LIKE '%e%'"
_DIGITS = "REPLACE({word}, '.', '')"
_POWER = "'1e' || (LENGTH(LTRIM({word}, '+-0123456789')) - 1)"


def read_number(cell: Cell, find_ends: Callable[[], Floats | None]) -> Node:
    """Read a cell as a double. `find_ends` is called for the column's `boundaries` if need be."""
    type, rules = cell.type, cell.rules
    if type.family is TypeFamily.TEXT:
        return _parse(cell, _decimal_to_double(cell, find_ends))
    check_not_text(cell)
    if type.family is TypeFamily.BOOLEAN:
        return case(zip(_BOOLEANS, (Literal(0.0), Literal(1.0)), strict=True), of=cell.x)
    if not cell.is_trusted:
        value = cell.double(rules.number)
        if rules.number_or_null:
            return apply(rules.number_or_null, value, cell=cell.x)
        if rules.from_float32 and type.may_be_float32 and _depends_on_float32(find_ends()):
            if rules.is_text and not type.sql:  # one more check is shorter than a CASE
                cell.check(rules.is_float32, "needs a declared type")
            else:
                branch = cell.filled(rules.is_float32), cell.filled(rules.from_float32)
                value = case([branch], value)
    elif type.family is TypeFamily.INTEGER:
        return cell.double(rules.widen)
    elif type.family is TypeFamily.DECIMAL:
        value = cell.double(rules.from_decimal)
    else:
        value = cell.double(rules.from_float32 or rules.widen) if type.may_be_float32 else cell.x
    return apply(cell.dialect.operations.nan_to_null, value)


def check_not_text(cell: Cell) -> None:
    """Add a check where the engine would take a word for 0, or lets a boolean be 2."""
    if cell.type.family is TypeFamily.BOOLEAN:
        if not cell.rules.has_booleans:
            cell.check(among(cell.x, _BOOLEANS, is_in=False), "is boolean, but holds other values")
    elif cell.rules.is_text and not cell.is_trusted:
        cell.check(cell.rules.is_text, "holds text")


def is_read_by_formula(model: Model, index: int) -> bool:
    sources = (model.features[at].source for at in model.forest.used_features)
    return any(isinstance(each, Formula) and index in each.columns for each in sources)


def boundaries(model: Model, index: int) -> Floats | None:
    """Return the last number on the left of each split, or None if a formula reads the column."""
    forest, feature = model.forest, model.features[index]
    if is_read_by_formula(model, index):
        return None
    spans = np.array([*feature.category_spans, *feature.missing_spans]).reshape(-1, 2)
    thresholds = forest.threshold[(forest.feature == index) & (forest.category_set == NONE)]
    return np.unique(np.hstack([thresholds, np.nextafter(spans[:, 0], -np.inf), spans[:, 1]]))


def _depends_on_float32(ends: Floats | None) -> bool:
    """Return whether some float32 reaches another leaf than its shortest decimal does."""
    if ends is None:
        return True
    with np.errstate(over="ignore"):
        nearest = ends.astype(np.float32)
    return bool(np.any((nearest <= ends) != (nearest.astype(str).astype(np.float64) <= ends)))


def _hard_to_parse(ends: Floats | None) -> list[float]:
    """Find the numbers next to a boundary whose text SQLite could read as on the other side."""
    with np.errstate(over="ignore"):
        sides = [] if ends is None else np.union1d(ends, np.nextafter(ends, np.inf)).tolist()
    return [x for x in sides if 1e-99 < abs(x) < 1e99 and is_nearly_midway(repr(x), x)]


def _decimal_to_double(cell: Cell, find_ends: Callable[[], Floats | None]) -> Node:
    """Convert decimal text, and avoid SQLite's parser where its rounding could change a leaf."""
    value = cell.double(cell.rules.text_to_double)
    if not cell.dialect.literals.rounds_twice:
        return value
    hard = _hard_to_parse(ends := find_ends())
    if ends is None or hard:
        # Up to 15 digits and a power of ten are both exact, so their quotient is rounded once.
        digits, power = (Cast(cell.filled(x), cell.dialect.types.double) for x in (_DIGITS, _POWER))
        value = case([(cell.filled(_IS_SHORT), infix("/", digits, power))], value)
    return case([(Literal(repr(x)), Literal(x)) for x in hard], value, of=cell.word)


def _parse(cell: Cell, value: Node) -> Node:
    dialect, rules, branches = cell.dialect, cell.rules, list[tuple[Node, Node]]()
    if tokens := list(map(dialect.exact_literal, cell.column.missing_tokens)):
        text = cell.trimmed if dialect.plan.exact_is_subquery else cell.exact(cell.trimmed)
        branches.append((among(text, tokens), NULL))
    branches.append((cell.filled(rules.is_decimal), value))
    if rules.word_to_double:
        branches.append((among(cell.word, _OTHER_WORDS), cell.filled(rules.word_to_double)))
    else:
        words = enumerate(("false", "true"))
        branches += [(infix("=", cell.word, Literal(word)), Literal(code)) for code, word in words]
    is_present = among(cell.word, [Literal(""), *_NAN_WORDS], is_in=False)
    message = cell.message("is numeric, but holds")
    if rules.runs_every_branch:
        message = case([*((test, NULL) for test, _ in branches), (is_present, message)])
    return case([*branches, (is_present, dialect.failure(message))])
