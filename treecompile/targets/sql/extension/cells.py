"""What a number means in a column of text or booleans, worked out by the reference reader."""

import math
from collections.abc import Iterator

from ....model import UNSEEN, Column, ColumnType
from ....model.cells import cell_text, encode_column
from ....model.grammar import parse_number
from ...c.literals import DOUBLE
from ..column_types import DeclaredType, TypeFamily


def number_meanings(column: Column, type: DeclaredType) -> Iterator[tuple[str, str]]:
    """Yield each number that is not an unseen category, with its value, as C literals.

    The numbers come in ascending order.
    """
    if column.is_ordered:
        return
    texts = {*column.categories, *column.missing_tokens}
    found = (parse_number(text) for text in (*texts, "0", "1"))
    numbers = sorted({x + 0.0 for x in found if x is not None and not math.isnan(x)})
    padded = column.padded_codes.values() if column.type is ColumnType.TEXT else ()
    refused = {x for x in map(float, padded) if cell_text(x) not in texts}
    # SQLite holds a boolean as a number, so only the declared type can tell the two apart.
    booleans = {0.0: False, 1.0: True} if type.family is TypeFamily.BOOLEAN else {}
    cells = [None if x in refused else booleans.get(x, x) for x in numbers]
    for number, code in zip(numbers, encode_column(column, cells).tolist(), strict=True):
        if code != UNSEEN:
            value = "REFUSED" if number in refused else "NAN" if math.isnan(code) else f"{code:.0f}"
            yield DOUBLE.literal(number), value
