"""A model as a query, a view, a function or an expression."""

from dataclasses import replace
from typing import NamedTuple

from ...model import Kind, Model
from ...model.errors import OptionError, UnsupportedError
from ...model.wording import counted
from ..options import Form, Generated, Optimize, Options
from ..rendering import render
from .dialects import Dialect, find_dialect
from .inputs import Inputs
from .interface import Interface, parameters
from .names import Names, identity, quote_table, table_parts
from .outputs import spell_outputs
from .spelling import comment, finish, indent, listed, quote
from .steps import Steps

TABLE_ALIAS = "t"
_CHEAP_SPLITS = 200  # up to here, reading a cell anew at each test costs less than a fence


class Select(NamedTuple):
    name: str
    columns: list[str]
    source: str
    is_fenced: bool


def generate_sql(model: Model, options: Options) -> Generated:
    dialect = find_dialect(options.dialect)
    if options.form not in dialect.forms:
        raise UnsupportedError(
            f"SQLite has no SQL functions, so --dialect {dialect.name} has no --as function: "
            "use --as view or --as expression, or name another engine with --dialect"
        )
    writer = _Writer(model, options, dialect)
    source = finish(writer.write())
    limit = (dialect.max_view_bytes if options.form is Form.VIEW else None) or dialect.max_bytes
    if limit and (size := len(source.encode())) > limit:
        raise UnsupportedError(
            f"this {options.form} takes {size:,} bytes, and {dialect.engines} can take {limit:,}: "
            f"{dialect.size_remedy}, or build with --target python or c"
        )
    return Generated(source, notes=tuple(writer.interface.notes))


class _Writer:
    def __init__(self, model: Model, options: Options, dialect: Dialect) -> None:
        self.model = model
        self.options = options
        self.dialect = dialect
        self.interface = Interface.of(model, options, dialect)
        self.readable = options.layout(model.forest.n_trees) is Optimize.READABLE

    def write(self) -> str:
        model, options = self.model, self.options
        forest = model.forest
        context = {
            "name": options.name,
            "dialect": self.dialect,
            "target": comment(", ".join(model.targets)),
            "trees": counted(forest.n_trees, "tree"),
            "leaves": counted(forest.n_leaves, "leaf", "leaves"),
            "source": comment(model.source.name),
        }
        match options.form:
            case Form.QUERY | Form.VIEW:
                return render("sql/query.sql.j2", **context, **self._query())
            case Form.FUNCTION:
                return render("sql/function.sql.j2", **context, **self._function())
            case Form.EXPRESSION:
                return render("sql/expression.sql.j2", **context, expression=self._expression())

    def _quote(self, name: str) -> str:
        return quote(name, self.dialect)

    def _columns(self, prefix: str) -> dict[int, str]:
        names = self.model.feature_names
        return {at: prefix + self._quote(names[at]) for at in self.model.forest.used_features}

    def _query(self) -> dict[str, object]:
        model, options, dialect, interface = self.model, self.options, self.dialect, self.interface
        table = table_parts(options.table)
        is_view = options.form is Form.VIEW
        if is_view and [identity(options.name, dialect)] == [identity(p, dialect) for p in table]:
            raise OptionError(f"the view and its table are both {options.name!r}: change --name")

        shadowed = interface.kept + interface.outputs if dialect.aliases_shadow else []
        steps = Steps(dialect, Names(dialect, shadowed), inline=False)
        is_costly = not self.readable or len(model.forest.splits) > _CHEAP_SPLITS
        steps.begin("inputs", is_costly)
        kept = [
            steps.define(f"kept_{number}", f"{TABLE_ALIAS}.{self._quote(name)}")
            for number, name in enumerate(interface.kept, 1)
        ]
        inputs = Inputs(model, self._columns(f"{TABLE_ALIAS}."), steps, self.readable)
        outputs = spell_outputs(model, inputs, steps, options.reasons, None)
        steps.use(kept)
        returned = zip(
            [*(v.sql for v in kept), *outputs], interface.kept + interface.outputs, strict=True
        )

        selects = []
        step_names = Names(dialect, [table[-1], TABLE_ALIAS])
        source = f"{quote_table(options.table, dialect)} AS {TABLE_ALIAS}"
        for index, step in enumerate(steps.steps[:-1]):
            carried = [value.sql for value in steps.carried_through(index)]
            self._check_width(len(carried) + len(step.values))
            columns = [indent(listed(carried), 2)] if carried else []
            columns += [indent(f"{value.definition} AS {value.sql}", 4) for value in step.values]
            selects.append(Select(step_names.claim(step.name), columns, source, step.is_costly))
            source = selects[-1].name
        if len(selects) > dialect.max_steps:
            raise UnsupportedError(
                f"this model needs {len(selects)} steps, and a query in {dialect.engines} can have "
                f"{dialect.max_steps}: train fewer trees, or build with --target python or c"
            )
        columns = [indent(f"{sql} AS {self._quote(name)}") for sql, name in returned]
        self._check_width(len(columns))
        return {
            "view": self._quote(options.name) if is_view else None,
            "table": comment(options.table),
            "steps": selects,
            "last": Select("", columns, source, False),
        }

    def _check_width(self, count: int) -> None:
        if count > self.dialect.max_columns:
            raise UnsupportedError(
                f"this query needs {count:,} columns, and {self.dialect.engines} can have "
                f"{self.dialect.max_columns:,}: keep fewer with --keep, or leave out --reasons"
            )

    def _only_output(self) -> int:
        """The column that a function or an expression gives."""
        form = self.options.form
        if self.options.reasons or self.options.keep:
            flag = "--reasons" if self.options.reasons else "--keep"
            raise OptionError(f"--as {form} gives one value, so it takes no {flag}: use --as view")
        if not self.model.classes and self.model.n_outputs > 1:
            raise UnsupportedError(
                f"--as {form} gives one value, and this model has {self.model.n_outputs} outputs: "
                "use --as query or --as view"
            )
        return 0

    def _expression(self) -> str:
        # A generated column may not ask for a column's type.
        dialect = (
            replace(self.dialect, is_text=None) if self.dialect.name == "postgres" else self.dialect
        )
        steps = Steps(dialect, Names(dialect), inline=True)
        table = self._quote(table_parts(self.options.table)[-1])
        columns = self._columns(f"{table}." if dialect.needs_table_name else "")
        inputs = Inputs(self.model, columns, steps, self.readable)
        return spell_outputs(self.model, inputs, steps, False, self._only_output())[0]

    def _function(self) -> dict[str, object]:
        model, dialect = self.model, self.dialect
        names = parameters(model, dialect)
        if len(names) > dialect.max_arguments:
            raise UnsupportedError(
                f"a function in {dialect.engines} can take {dialect.max_arguments} arguments, and "
                f"this model has {len(names):,} features: use --as query or --as view"
            )
        steps = Steps(dialect, Names(dialect, names), inline=not dialect.has_variables)
        steps.begin("inputs")
        columns = {index: names[index] for index in model.forest.used_features}
        inputs = Inputs(model, columns, steps, self.readable)
        result = spell_outputs(model, inputs, steps, False, self._only_output())[0]
        variables = [value for step in steps.steps for value in step.values]
        body = result + "".join(value.sql + value.definition for value in variables)
        tag = "$body$"
        while tag in body:
            tag = f"{tag[:-1]}_$"
        types = [
            dialect.double_type if feature.kind is Kind.NUMBER else dialect.text_type
            for feature in model.features
        ]
        return {
            "function": self._quote(self.options.name),
            "parameters": list(zip(names, types, map(comment, model.feature_names), strict=True)),
            "variables": variables,
            "result": result,
            "result_type": self._result_type(),
            "tag": tag,
        }

    def _result_type(self) -> str:
        example = self.model.classes[0] if self.model.classes else 0.0
        dialect = self.dialect
        types = {str: dialect.text_type, bool: dialect.boolean_type, int: "BIGINT"}
        return types.get(type(example), dialect.double_type)
