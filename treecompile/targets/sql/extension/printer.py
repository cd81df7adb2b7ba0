"""A model as a folder: its generated C, the code that joins that to the engine, and a Makefile."""

import hashlib
from pathlib import Path
from typing import Any

from ....lowering.program import Program
from ....model import Model
from ....support.errors import OptionError
from ....support.options import named
from ....support.wording import listing
from ...c import COptions, literals
from ...c.printer import print_program as print_c
from ...rendering import render
from ...target import BuildOptions, Generated
from .. import SqlOptions
from ..column_types import column_types
from ..dialects import DIALECTS
from ..literals import comment
from ..names import parameters
from .cells import number_meanings
from .functions import CONTRIBUTIONS, ResultType, argument_lists, functions, label_type

_COMMENTS = {".c": "//", ".h": "//", ".sql": "--", ".control": "#", "": "#"}
_LISTED = 12
_TREES_A_COST = 3  # PostgreSQL counts a function's cost in simple operators


def print_program(program: Program, options: SqlOptions, makefile: Path | None) -> Generated:
    if makefile is None:
        problem = f"{named('form', options.form)} is a folder of several files"
        raise OptionError(f"{problem}: write it with `treecompile build ... -o FOLDER`", "form")
    context = _context(program, options)
    # The C keeps its default prefix, which no name in an engine's headers starts with.
    shared = {key: getattr(options, key) for key in BuildOptions.declared() if key != "name"}
    c = print_c(program, COptions(**shared), Path("model.c"))
    files = {"model.c": c.source, **{path.name: text for path, text in c.companions.items()}}
    files["model_sql.h"] = render("extension/model_sql.h.j2", **context)
    files["extension.c"] = render(f"extension/{options.dialect}/extension.c.j2", **context)
    if options.dialect == "postgres":
        # The library is named by its version, so a session cannot mistake an old one for it.
        script = "extension/postgres/extension.sql.j2"
        content = "".join([*files.values(), render(script, version="", **context)])
        context["version"] = hashlib.sha256(content.encode()).hexdigest()[:12]
        files["extension.sql"] = render(script, **context)
        files[f"{context['name']}.control"] = render("extension/postgres/control.j2", **context)

    companions = {makefile.with_name(name): text for name, text in files.items()}
    comments: dict[Path | None, str] = {x: _COMMENTS[x.suffix] for x in (makefile, *companions)}
    provided = context["functions"]
    notes = [f"the function for {x.output!r} is named {x.name!r}" for x in provided if x.is_renamed]
    call = f"{provided[0].name}({listing(context['argument_lists'][0], _LISTED)})"
    notes.append(f"run make in {makefile.parent}; its Makefile says how to load {call}")
    source = render(f"extension/{options.dialect}/Makefile.j2", **context)
    return Generated(source, companions, (*c.notes, *notes), comments)


def _context(program: Program, options: SqlOptions) -> dict[str, Any]:
    model = program.model
    names = [each.name for each in parameters(model, DIALECTS[options.dialect])]
    types, provided = column_types(model, options.types), functions(model, options)
    lists = argument_lists(model, program.given_columns, options)
    arrays = [each.result.array for each in provided if each.result.array]
    places = {column: place for place, column in enumerate(program.given_columns)}
    return {
        # PostgreSQL looks for an extension's files under its name in lower case.
        "name": options.name.lower() if options.dialect == "postgres" else options.name,
        "summary": comment(program.summary),
        "columns": [
            (literals.string(column.name), column.type.upper(), places.get(at, "UNREAD"))
            for at, column in enumerate(model.columns)
        ],
        "meanings": [
            (at, *meaning)
            for at in program.given_columns
            for meaning in number_meanings(model.columns[at], types[at])
        ],
        "labels": _labels(model) if model.classes else None,
        "functions": provided,
        "arrays": [*dict.fromkeys([CONTRIBUTIONS] * bool(options.top) + arrays)],
        "model": model,
        "argument_lists": [[names[at] for at in each] for each in lists],
        "c_string": literals.string,
        "comment": comment,
        "cost": 10 + model.forest.n_trees // _TREES_A_COST,
    }


def _labels(model: Model) -> literals.CArray:
    if (type := label_type(model)) is ResultType.TEXT:
        return literals.CArray.of("char *const", [literals.string(str(x)) for x in model.classes])
    if type is ResultType.NUMBER:
        return literals.CArray.of_floats(list(map(float, model.classes)), literals.DOUBLE)
    return literals.CArray.of("int64_t", [str(int(label)) for label in model.classes])
