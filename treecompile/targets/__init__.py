"""The registry of targets, and building a model for one of them."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from ..model import Model, require_model
from ..model.unnamed import require_category_names
from ..support.errors import OptionError, UnsupportedError
from ..support.files import PathLike, read_source
from ..support.options import Option, checked, choice, named
from .record import Record, main_file
from .target import BuildOptions, Generated, Target

_PACKAGES = ("python", "sql", "c", "javascript", "java", "go", "rust", "csharp")
TARGETS: dict[str, Target] = {x: import_module(f".{x}", __name__).TARGET for x in _PACKAGES}


def build(model: Model, target: str, **options: Any) -> str:
    """Return the model's code for a target, such as "sql". Keywords mirror the command's."""
    return generate(model, parse_options(target, **options)).source


def generate(model: Model, options: BuildOptions, path: Path | None = None) -> Generated:
    """`path` is where the source will be saved, which decides the files that go beside it."""
    from ..lowering.program import lower

    require_model(model)
    require_category_names(model, "data")
    options = options.settled(model)
    program = lower(
        model.with_threshold(options.threshold),
        options.optimize,
        options,
        options.gives_scores(model),
    )
    target = TARGETS[options.target]
    if program.method and not target.has_contributions:
        key = "top" if options.top else "reasons"
        others = ", ".join(name for name, each in TARGETS.items() if each.has_contributions)
        raise UnsupportedError(
            f"{target.language} code gives only a single tree's rule, and {named(key)} needs "
            f"contributions here: use one of the targets {others}",
            key,
        )
    generated = target.print(program, options, path)
    record = Record.of(model, options)

    def recorded(file: Path | None, text: str) -> str:
        return record.comment(generated.comments.get(file, target.comment)) + text

    companions = {beside: recorded(beside, text) for beside, text in generated.companions.items()}
    return replace(generated, source=recorded(path, generated.source), companions=companions)


def recorded_options(record: Record, /, running: bool = False, **given: Any) -> BuildOptions:
    """Return the options that a file was built with. Those that are given take their place."""
    options = TARGETS[checked("target", choice(TARGETS), record.target)].options
    given = {key: value for key, value in given.items() if value is not None}
    return parse_options(record.target, running, **record.keywords(options) | given)


def all_options(running: bool = False) -> dict[str, Option]:
    """Return the options of every target. `running` adds those that only `verify` takes."""
    return {
        key: option
        for target in TARGETS.values()
        for key, option in target.options.declared().items()
        if running or not option.facts.get("for_running")
    }


def parse_options(target: str, /, running: bool = False, **given: Any) -> BuildOptions:
    """Check one target's options. Another target's option may only be given at its default."""
    options = TARGETS[checked("target", choice(TARGETS), target)].options
    known = all_options(running)
    for key in given.keys() - (options.declared().keys() & known.keys()):
        owners = targets_taking(key)
        if key not in known and owners:
            raise OptionError(f"{named(key)} is for verify", key)
        if owners and given.pop(key) not in (None, known[key].default):
            wanted = " or ".join([named("target", owners[0]), *owners[1:]])
            raise OptionError(f"{named(key)} is for {wanted}, not {target}", key)
    return options.parse(**given)


def targets_taking(key: str) -> list[str]:
    return [name for name, target in TARGETS.items() if key in target.options.declared()]


def target_of_file(path: PathLike) -> str | None:
    suffix = Path(path).suffix.lower()
    return next((name for name, target in TARGETS.items() if suffix in target.suffixes), None)


def options_to_verify(
    target: str | None, code: PathLike | None, given: Mapping[str, Any]
) -> list[BuildOptions]:
    """Return the options of each target to verify. A file supplies those that it records."""
    if code is not None and (record := Record.read(read_source(main_file(code)))):
        if target not in (None, record.target):
            built_for = named("target", record.target)
            raise OptionError(f"{code} was built with {built_for}, not {target}", "target")
        return [recorded_options(record, running=True, **given)]
    if target is None and code is not None and (target := target_of_file(code)) is None:
        raise OptionError(f"cannot tell the language of {code}: give {named('target')}", "target")
    targets = implied_targets(given) if target is None else [target]
    return [parse_options(each, running=True, **given) for each in targets]


def implied_targets(given: Mapping[str, Any]) -> list[str]:
    """Return the targets that a given option is for, or else the default targets."""
    if given.get("optimize") == "latency":
        return [name for name, target in TARGETS.items() if target.options.has_latency_layout]
    for key, value in given.items():
        if value and 0 < len(owners := targets_taking(key)) < len(TARGETS):
            return owners
    return [name for name, target in TARGETS.items() if target.is_default]
