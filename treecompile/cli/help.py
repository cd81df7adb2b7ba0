"""Printing a command's options under headings, with those of other targets kept short."""

from collections import defaultdict
from collections.abc import Collection
from textwrap import wrap
from typing import Any

from ..tables import ReadOptions
from ..targets import TARGETS, all_options, targets_taking
from ..training.options import Options
from .model_options import IMPORT_FLAGS

_BUILDING = ("build", "verify", "report")
_SIZE = ("ccp_alpha", "confidence", "trees", "learning_rate")
_TUNING = ("tune", "folds", "test_size", "seed")


def write_options(command: Any, ctx: Any, formatter: Any, arguments: list[str]) -> None:
    """Describe a target's own options only if the arguments name it. Otherwise just list them."""
    parameters = command.get_params(ctx)
    records = {each.name: each.get_help_record(ctx) for each in parameters}
    flags = {each.name: each.opts[0] for each in parameters}
    positional = [each.name for each in parameters if each.param_type_name == "argument"]
    by_targets = _target_options(records) if command.name in _BUILDING else {}
    topics = _topics(command.name)

    def write(heading: str, rows: list[tuple[str, str]]) -> None:
        if rows := [(usage.replace("<path>", "PATH"), text) for usage, text in rows]:
            with formatter.section(heading):
                formatter.write_dl(rows)

    placed = set(positional).union(*by_targets.values(), *topics.values())
    write("Arguments", [(records[key][0].split()[0], records[key][1]) for key in positional])
    write("Options", [records[key] for key in records if key not in placed])
    words, others = {word.removeprefix("--target=") for word in arguments}, []
    for targets, keys in by_targets.items():
        if words.isdisjoint(targets):
            lines = wrap(", ".join(flags[key] for key in keys), 56, break_on_hyphens=False)
            others.append((", ".join(targets), "\n".join(["\b", *lines])))  # \b keeps the lines
        else:
            write(f"For {', '.join(targets)}", [records[key] for key in keys])
    write("For some targets (--target NAME --help describes them)", others)
    for heading, keys in topics.items():
        write(heading, [records[key] for key in records if key in keys])


def _target_options(keys: Collection[str]) -> dict[tuple[str, ...], list[str]]:
    """Group the options that only some targets take, by those targets."""
    groups = defaultdict(list)
    for key in all_options(running=True):
        if key in keys and len(targets := targets_taking(key)) < len(TARGETS):
            groups[tuple(targets)].append(key)
    return groups


def _topics(command: str) -> dict[str, list[str]]:
    topics = {}
    if command == "train":
        limits = *Options.declared_with("limits_size"), *Options.declared_with("is_budget")
        topics["The size of the model"] = [*limits, *_SIZE]
        topics["Tuning and validation"] = [*Options.declared_with("needs_tune"), *_TUNING]
    topics["Reading a table"] = list(ReadOptions.declared())
    if command not in ("train", "import"):
        topics["Importing another library's model"] = [x for x in IMPORT_FLAGS if x != "threshold"]
    return topics
