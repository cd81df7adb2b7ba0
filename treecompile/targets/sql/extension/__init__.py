"""`--as extension`: the generated C as native functions of SQLite or PostgreSQL."""

from ....support.errors import OptionError
from ....support.options import named
from .. import SqlOptions

MOST_ARGUMENTS = {"sqlite": 127, "postgres": 100}
"""Each engine, as it is usually compiled, lets a function take this many arguments."""


def check_options(options: SqlOptions) -> None:
    form = named("form", options.form)
    if options.dialect not in MOST_ARGUMENTS:
        dialects = " or ".join(named("dialect", each) for each in MOST_ARGUMENTS)
        others = "on DuckDB and Spark, call tc.compile(model).register(connection) in Python"
        raise OptionError(f"{form} needs {dialects}; {others}", "dialect")
    if "." in options.name:
        remedy = "on PostgreSQL, use CREATE EXTENSION with SCHEMA"
        raise OptionError(f"{form} takes a {named('name')} with no schema: {remedy}", "name")
    if options.keep:
        problem = f"{form} has a function for each output, and keeps no column"
        raise OptionError(f"{problem}: leave out {named('keep')}", "keep")
    if options.from_table:
        problem = f"{form} is verified in a private database, and is never installed in yours"
        raise OptionError(f"{problem}: leave out {named('from_table')}", "from_table")
