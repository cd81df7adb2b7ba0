"""From a model to code: simplify it, then hand it to its target."""

from typing import Any

from .model import Model, require_model
from .optimize import simplify
from .targets.options import Generated, Options, Target


def build(model: Model, target: str, **options: Any) -> str:
    """The model as "python", "sql" or "c" source. Keywords mirror the options of the command."""
    return generate(model, Options.parse(target, **options)).source


def generate(model: Model, options: Options, header_name: str | None = None) -> Generated:
    """With `header_name`, C comes as a header of that name and a source that includes it."""
    model = prepare(model, options)
    # Each target is imported only when asked for, to keep start-up short.
    match options.target:
        case Target.PYTHON:
            from .targets.python import generate_python

            return generate_python(model, options)
        case Target.SQL:
            from .targets.sql import generate_sql

            return generate_sql(model, options)
        case Target.C:
            from .targets.c import generate_c

            return generate_c(model, options, header_name)


def prepare(model: Model, options: Options) -> Model:
    """The model that the target is given."""
    require_model(model)
    # Reasons speak of the model's own rules and paths, so those must stay as they are.
    return model if options.reasons else simplify(model)
