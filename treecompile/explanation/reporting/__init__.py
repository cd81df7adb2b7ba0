"""One self-contained HTML page about a model, for the person who has to approve it."""

import os
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...analysis.clauses import ClauseFormatter, format_name
from ...importers import ImportOptions
from ...model import Model, require_model
from ...model.inputs import Data
from ...runtime import label_if_known, read_for_model
from ...runtime.labelled import LabelOptions
from ...support.errors import OptionError
from ...support.files import PathLike, require_path, write_file
from ...support.options import COLUMNS, OptionType, choice, named, option
from ...support.threads import thread_pool
from ...support.wording import counted, printable
from ...tables.databases import data_name as name_of_data
from ...targets import TARGETS
from ...targets.rendering import render
from ...verification.libraries import find_reference
from ..formatting import class_name, formulas, metric_figures, number, percent
from ..importances import importance_basis
from ..nodes import tree_index
from ..options import TreeOptions
from ..outline import outline
from ..pictures.palette import Colouring
from ..pictures.picture import DIGITS, tree_picture
from ..pictures.scene import to_svg
from ..rule_list import ListedRule, rule_list
from ..scorecard import is_small_sum, scorecard_lines
from ..summary import overview, ranked_features, title
from .evidence import gather_evidence
from .listings import chosen_builds, make_listings, rows_to_verify

_MAX_FEATURES = 200
_MAX_LEAVES = 1000
_MAX_LEAVES_DRAWN = 10
_MAX_DEPTH_DRAWN = 4
_FORMATTERS = (class_name, counted, format_name, metric_figures, number, percent, printable, to_svg)
_TARGETS = OptionType(
    lambda names: tuple(map(choice(TARGETS).check, COLUMNS.check(names))),
    list[str],
    "|".join(TARGETS),
)


@dataclass(frozen=True)
class ReportOptions(LabelOptions, TreeOptions):
    target: tuple[str, ...] = option(
        (),
        _TARGETS,
        "Code to include. Repeats. [default: python, sql and c; python for a huge model]",
    )


class ReportPage(str):
    """The HTML of a report."""

    ok: bool
    """This is False if verification found a difference."""
    notes: list[str]
    """Each note says what the page had to leave out, and why."""


def report(
    model: Model,
    path: PathLike | None = None,
    *,
    data: Data | None = None,
    data_name: str | None = None,
    saved_cells: dict[str, Any] | None = None,
    against: object = None,
    import_options: ImportOptions | None = None,
    **options: Any,
) -> ReportPage:
    """Return the HTML of a report, and save it if there is a `path`.

    `data`, a table or a file with the `label` column, adds metrics and is verified too. The page
    calls it `data_name`. If it was read from a file, `saved_cells` has the file's own cells.
    `target` chooses the code to build and verify. `against` is as in
    `verify`, and `import_options` says how the model was imported from it. `tree` and `max_depth`
    are as in `show`. The other keywords are those of `build`.
    """
    require_model(model)
    model = model.with_threshold(options.get("threshold"))
    # The second argument of `evaluate` and `explain` is the table, so users may pass one here too.
    if path is not None:
        require_path(path, ": a table is data=")
    if path is not None and Path(path).is_file() and "htm" not in Path(path).suffix.lower():
        raise OptionError(f"the report would overwrite {path}: save it as .html; a table is data=")
    view = ReportOptions.parse(**{key: options.pop(key, None) for key in ReportOptions.declared()})
    tree, builds = tree_index(model, view.tree), chosen_builds(model, view.target, options)
    if isinstance(data, str | os.PathLike):
        data_name = data_name or name_of_data(str(data))
    if data is not None:
        label, saved_cells = label_if_known(model, view.label), saved_cells or {}
        needs_label, rows = view.label is not None, rows_to_verify(model)
        data = read_for_model(model, data, label, needs_label, saved=saved_cells, most_saved=rows)
    elif view.label is not None:
        message = f"{named('label')} names a column of {named('data')}, which was not given"
        raise OptionError(message, "label")
    # Both parts spend much of their time waiting for compilers and other programs.
    with thread_pool(1) as pool:
        gathering = pool.submit(copy_context().run, gather_evidence, model, data, view.label)
        reference = find_reference(against, model, import_options)
        listings = make_listings(model, builds, reference, data, saved_cells)
        evidence = gathering.result()
    unverified = (
        f"the {each.language} code {each.finding}" for each in listings if each.ok is None
    )
    notes = [*evidence.notes, *unverified]
    html = render(
        "report/page.html.j2",
        **_describe_model(model, tree, view.max_depth),
        **{formatter.__name__: formatter for formatter in _FORMATTERS},
        data_name="the data" if data_name in (None, "-") else data_name,
        has_data=data is not None,
        evidence=evidence,
        listings=listings,
        notes=notes,
        max_code_length=200_000,
    )
    if path is not None:
        write_file(path, html)
    page = ReportPage(html)
    page.ok, page.notes = all(each.ok is not False for each in listings), notes
    return page


def _describe_model(model: Model, tree: int, max_depth: int | None) -> dict[str, object]:
    """Return the template's variables that do not depend on the data."""
    view = outline(model, tree, ClauseFormatter(model, DIGITS, 30), max_depth, _MAX_LEAVES)
    rules, rules_cut = list[ListedRule](), ""
    if model.forest.n_trees == 1:  # one tree of an ensemble decides nothing, so it has no rules
        rules, rules_cut = rule_list(model, tree, max_depth, _MAX_LEAVES, DIGITS)
    drawn = _MAX_DEPTH_DRAWN if max_depth is None else min(max_depth, _MAX_DEPTH_DRAWN)
    return {
        "model": model,
        "title": title(model),
        "overview": overview(model),
        "features": ranked_features(model, _MAX_FEATURES),
        "formulas": formulas(model),
        "importance_basis": importance_basis(model),
        "picture": tree_picture(model, tree, drawn, _MAX_LEAVES_DRAWN).render().decode(),
        "outline": view,
        "colouring": Colouring(model, view.entries),
        "rules": rules,
        "scorecard": scorecard_lines(model, DIGITS) if is_small_sum(model) else [],
        "rules_cut": rules_cut,
    }
