"""The statements with which the generated module reads a row."""

from ...lowering.derivation import Dictionary
from ...lowering.program import Program
from ...model import Column, ColumnType
from ..text import listed, variables
from .literals import INDENT, RESERVED, literal, literals, syntax, tuple_of


class Reading:
    """The parts of the generated reader. Templates know this object as `reading`."""

    def __init__(self, program: Program) -> None:
        model, used = program.model, program.model.forest.used_features
        self.variables = variables(program, RESERVED)
        columns = {at: model.columns[at] for at in model.used_columns}
        self.has_padded_codes = any(column.padded_codes for column in columns.values())
        self.is_plain = (
            program.column_types == {ColumnType.NUMBER}
            and not (program.span_tables or program.formulas)
            # One tree converts only the cells on its path, but an ensemble converts them all.
            and (model.forest.n_trees == 1 or len(model.columns) <= 2 * len(used))
        )
        """If this is true, a float needs no reading, so it may be any NaN and not only MISSING."""
        self.returned = list(range(len(model.columns))) if self.is_plain else used
        """The features whose values `_read` returns, in order."""
        self.names = [self.variables.get(at, "_") for at in self.returned]

        values = {at: read_cell(column, f"row[{at}]") for at, column in columns.items()}
        self.assignments: list[tuple[str, str]] = []
        """The values that `_read` computes before it returns."""
        names: dict[str | int, str] = {name: f"_{name}" for name in program.formulas}
        if program.formulas:
            self.assignments = [(self.variables[at], value) for at, value in values.items()]
            values = {at: self.variables[at] for at in values}
            names.update(values.items())
            values |= {at: _derived_value(program, at) for at in used if at not in values}
        self.syntax = syntax(floor="_floor({})").for_formulas(program.derivation, "_", _search)
        guarded = self.syntax.changed(divide="_divide({}, {})", divide_by_constant="{} / {}")
        for name, expression in program.formulas.items():
            self.assignments.append((names[name], guarded.expression(expression, names)))
        self.dictionaries = {
            each: listed(
                [f"{literal(x)}: {_result(y)}" for x, y in each.items], "{}", INDENT, 0, 16
            )
            for each in program.derivation.dictionaries.values()
        }
        self.span_tables = {}
        for at, spans in program.span_tables.items():
            self.span_tables[f"_SPANS_{at}"] = tuple_of(list(map(literals, spans)))
            values[at] = f"_apply_spans({values[at]}, _SPANS_{at})"
        self.values = [values.get(at, "None") for at in self.returned]

    @property
    def unpacking(self) -> str:
        """The variables, as the target of an assignment."""
        names = tuple_of(self.names, 1, 36)
        return names if "\n" in names or len(self.names) < 2 else names[1:-1]

    @property
    def indexed(self) -> dict[int, str]:
        """The expression that takes each feature from what `_read` returns."""
        return {feature: f"values[{place}]" for place, feature in enumerate(self.returned)}


def _derived_value(program: Program, feature: int) -> str:
    """Arithmetic can give any NaN, but the trees know a missing value only as MISSING."""
    operation = program.formulas[name := f"feature_{feature}"].operation
    is_stored = operation == "item" or operation in program.derivation.dictionaries
    return f"_{name}" if is_stored else f"_computed(_{name})"


def _search(dictionary: Dictionary) -> str:
    return f"_{dictionary.name.upper()}.get({{}}, {_result(dictionary.default)})"


def _result(value: float | list[float]) -> str:
    return f"({literal(value)[1:-1]})" if isinstance(value, list) else literal(value)


def read_cell(column: Column, cell: str) -> str:
    arguments = [cell]
    if column.type is ColumnType.BOOLEAN:
        arguments += map(literal, column.categories)
    if column.missing_texts != ("",):
        arguments.append(f"missing={literals(column.missing_texts, 2, 50)}")
    if column.type is ColumnType.TEXT and column.trim:
        arguments.append("trim=True")
    if column.type is ColumnType.TEXT and column.padded_codes:
        arguments[0] = f"_as_written({cell}, {literals(column.padded_codes.values(), 2, 50)}, "
        arguments[0] += f"{literals(column.padded_codes, 2, 50)})"
    return f"_{column.type}({', '.join(arguments)})"
