"""The columns that the SQL returns: the kept ones, the chosen outputs, and then the reasons."""

from typing import NamedTuple

from ...model import Model
from ...model.outputs import answer_names, expand_outputs
from ...support.errors import OptionError
from ...support.options import named
from . import SqlOptions
from .dialect import SqlDialect
from .names import NameScope, checked_names


class ReturnedColumns(NamedTuple):
    kept: list[str]
    computed: list[str]
    """The outputs and the reasons, under names that the engine can hold."""
    notes: list[str]
    """Notes for the user on the columns that were renamed or left out."""


def returned_columns(model: Model, options: SqlOptions, dialect: SqlDialect) -> ReturnedColumns:
    wanted = chosen_outputs(model, options) + options.reason_names(model)
    names = NameScope(dialect)
    computed = [names.claim(name) for name in wanted]
    notes = [
        f"the column {name!r} is named {given!r}, to suit {dialect.engines}"
        for name, given in zip(wanted, computed, strict=True)
        if name != given
    ]
    read = [model.columns[index].name for index in model.used_columns]
    kept = checked_names(read if options.keep is None else options.keep, dialect)
    for name in filter(names.__contains__, kept):
        if options.keep is not None:
            message = f"{named('keep', name)} has the name of an output column: leave it out"
            raise OptionError(message, "keep")
        notes.append(f"the input {name!r} is not returned, as an output has its name")
    return ReturnedColumns([name for name in kept if name not in names], computed, notes)


def chosen_outputs(model: Model, options: SqlOptions) -> list[str]:
    """Return the names of the outputs to give. A function or an expression gives just one."""
    key = "keep" if options.form.is_scalar and options.keep and not options.outputs else "outputs"
    answers, problem = answer_names(model), f"{named('form', options.form)} gives one output"
    wanted = getattr(options, key) or (answers[:1] if options.form.is_scalar else answers)
    try:
        chosen = expand_outputs(model, wanted)
    except OptionError as error:
        if key == "outputs":
            raise
        raise OptionError(f"{problem}, and keeps no column: {error}", key) from None
    if options.form.is_scalar and (options.reasons or options.top):
        asked = "reasons" if options.reasons else "top"
        remedy = f"use {named('form', 'view')}"
        raise OptionError(f"{problem}, so it has no {named(asked)}: {remedy}", asked)
    if options.form.is_scalar and len(chosen) > 1:
        raise OptionError(f"{problem}: choose one, as in {named('outputs', chosen[0])}", key)
    return chosen
