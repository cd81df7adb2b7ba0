"""The MODEL argument and the options for importing it, which all commands on a model share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import tables
from ..importers import ImportOptions
from ..importers.names import renamed
from ..loading import load_file
from ..model import Model
from ..support.errors import OptionError
from ..support.names import restore_names
from ..tables.databases import is_url
from .console import say
from .option_groups import flags_of, with_options

# In most commands, --data and --label describe the table to score. So the API's `data` is called
# --names-from here, and only `import` has the API's `label`.
IMPORT_FLAGS = {
    "names_from" if key == "data" else key: option
    for key, option in ImportOptions.declared().items()
    if key != "label"
}


@dataclass(frozen=True)
class Opened:
    model: Model
    path: Path
    options: ImportOptions
    inputs: tuple[Path | str | None, ...]
    """The files that the model was read from."""

    def named_after(self, columns: Iterable[object]) -> "Opened":
        """Take the names of the columns from a table, where a library changed or lost them."""
        before = self.model.column_names
        after = restore_names(before, columns)
        if after == before:
            return self
        old, new = next(pair for pair in zip(before, after, strict=True) if pair[0] != pair[1])
        say(f"note: took the columns' names from the data, such as {new!r} for {old!r}")
        return replace(self, model=renamed(self.model, after))


def open_path(
    path: Path, importing: dict[str, Any], reading: tables.ReadOptions | None = None
) -> Opened:
    data_key = "data" if "data" in importing else "names_from"
    given = dict(importing)
    table = given.pop("data", given.pop("names_from", None))
    options = ImportOptions.parse(**given)
    data = None if table is None else tables.read_table(table, reading)
    options = replace(options, data=data, data_key=data_key)
    model, source = load_file(path, options)
    # The notes of a saved model.json were given when it was made.
    for note in () if isinstance(source, Model) else model.source.notes:
        say(f"note: {note}")
    return Opened(model, path, options, (path, table))


def model_file(argument: str) -> Path:
    if is_url(argument):  # a later message would quote it, with its password
        raise OptionError("MODEL must be a file, and not a URL")
    return Path(argument)


def _open_model(
    model_path: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="model.json, or an XGBoost, LightGBM, CatBoost, ONNX or scikit-learn file.",
        ),
    ],
    importing: dict[str, Any],
    selecting: dict[str, Any],
) -> Opened:
    return open_path(model_file(model_path), importing, tables.ReadOptions.parse(**selecting))


_SELECTING = flags_of({key: tables.ReadOptions.declared()[key] for key in ("table", "query")})
open_model = with_options(importing=flags_of(IMPORT_FLAGS), selecting=_SELECTING)(_open_model)
# A build takes --threshold among its own options, so that the code records it.
open_model_to_build = with_options(
    importing=flags_of({key: each for key, each in IMPORT_FLAGS.items() if key != "threshold"}),
    selecting=_SELECTING,
)(_open_model)
