"""The Typer application, and running one command line with it."""

from importlib import import_module
from keyword import iskeyword
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from ..support.errors import TreecompileError
from ..support.options import naming_flags
from ..tables.databases import hide_passwords
from .console import say
from .interruption import stop_if_interrupted

_COMMANDS = (
    "train", "import", "build", "verify", "predict", "evaluate",
    "show", "explain", "plot", "report", "diff",
)  # fmt: skip
_CLOSED_PIPE = 141  # the status that a shell gives to a process that SIGPIPE stopped


def run(arguments: list[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        with naming_flags():
            _app(arguments)(arguments, prog_name="treecompile")
    except (TreecompileError, OSError, MemoryError) as error:
        stop_if_interrupted()
        message = "out of memory" if isinstance(error, MemoryError) else str(error)
        say(f"error: {hide_passwords(message, arguments)}")
        return 2
    except SystemExit as stop:
        is_closed = isinstance(stop.__context__, BrokenPipeError)
        return _CLOSED_PIPE if is_closed else int(stop.code or 0)
    return 0


def _app(arguments: list[str]) -> typer.Typer:
    class Commands(TyperGroup):
        def invoke(self, ctx: Any) -> Any:
            try:
                return super().invoke(ctx)
            except Exception as error:  # Typer prints a usage error itself, with the argument
                if isinstance(message := getattr(error, "message", None), str):
                    if message.startswith("Got unexpected extra"):
                        message += f": {_extra_argument_hint(arguments[0])}"
                    vars(error)["message"] = hide_passwords(message, arguments)
                raise

    class Command(TyperCommand):
        def format_options(self, ctx: Any, formatter: Any) -> None:
            from .help import write_options

            write_options(self, ctx, formatter, arguments)

    app = typer.Typer(
        cls=Commands,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_overview)
    # Load only the command that runs, because imports take most of the time of a short run.
    for name in [each for each in arguments[:1] if each in _COMMANDS] or _COMMANDS:
        module = f".{name}_" if iskeyword(name) else f".{name}"
        app.command(name, cls=Command)(import_module(module, __package__).command)
    return app


def _extra_argument_hint(command: str) -> str:
    takes_data = command in ("import", "build", "verify", "plot", "report", "diff")
    return "a table goes after --data, and " * takes_data + "each value needs its own option"


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(f"treecompile {version('treecompile')}")
        raise typer.Exit


def _overview(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Compile decision trees to exact, dependency-free Python, SQL, C and five more languages.

    \b
    Example:
      treecompile train penguins.csv --label species
      treecompile build model.json --target sql
    """
