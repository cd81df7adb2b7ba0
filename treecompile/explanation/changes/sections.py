"""A diff as titled tables, which the terminal and the page both show."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...analysis.clauses import format_category, format_name
from ...model.json_writer import fingerprint
from ...support.wording import aligned, counted, listing, printable
from ..formatting import alike, class_name, metric_figures, number, percent, signed
from ..importances import importance_basis
from ..summary import title
from .definitions import Change

if TYPE_CHECKING:
    from .result import Diff
    from .rows import RowComparison

_MAX_ROWS = 12
_MAX_CHANGES = 60
_MAX_REGIONS = 20
_LEAST_IMPORTANCE_SHIFT = 0.0005
_BINS = 41


class Section(NamedTuple):
    title: str
    lead: str
    rows: list[list[str]]
    """The first row is the header."""
    figures: Collection[int] = ()
    """The columns that align right."""
    most: int = _MAX_ROWS
    bars: Any = None
    """The bin edges and the counts of a histogram, if the section has one."""

    @property
    def shown(self) -> list[list[str]]:
        return self.rows[: 1 + self.most] if self.rows[1:] else []

    @property
    def footnote(self) -> str:
        hidden = len(self.rows) - 1 - self.most
        return f"The JSON lists {hidden:,} more." if hidden > 0 else ""


def as_text(diff: "Diff") -> str:
    parts = [[_verdict(diff)]]
    for each in _sections(diff):
        lines = [each.lead, *aligned(each.shown, each.figures), each.footnote]
        parts.append([each.title, *(f"  {line}" for line in lines if line)])
    parts += [[f"Note: {note}." for note in diff.notes]] * bool(diff.notes)
    return "\n\n".join("\n".join(map(printable, lines)) for lines in parts)


def as_page(diff: "Diff") -> str:
    from ...targets.rendering import render

    return render(
        "report/changes.html.j2",
        title=f"Changes: {title(diff.new)}",
        diff=diff,
        verdict=_verdict(diff),
        fingerprints=[fingerprint(diff.old), fingerprint(diff.new)],
        sections=list(_sections(diff)),
        **{each.__name__: each for each in (counted, printable, signed)},
    )


def _verdict(diff: "Diff") -> str:
    if diff.same:
        return "The models are the same: they give the same answer to every possible row."
    if diff.rows is None or diff.changed is None:
        return "The models differ."
    share = percent(diff.changed / diff.rows, 1)
    rows = f"{diff.changed:,} of {counted(diff.rows, 'row')} ({share})"
    return f"The models differ. The prediction changes for {rows} of {diff.data_name}."


def _sections(diff: "Diff") -> Iterator[Section]:
    comparison = diff.comparison
    if not diff.same:
        if comparison:
            yield from _flips(comparison)
        # A few exact regions say who changes better than rules that were learned.
        if not diff.regions or sum(bool(each.rows) for each in diff.regions) > _MAX_ROWS:
            yield from _groups(diff)
        yield from _regions(diff)
        if comparison:
            yield from _spread(comparison)
    if comparison and comparison.metrics:
        yield _metrics(comparison)
    if diff.changes or not diff.same:
        yield _definition(diff)
    if not diff.same:
        yield from _importances(diff)


def _flips(comparison: "RowComparison") -> Iterator[Section]:
    width, total = 6 if comparison.metrics else 4, len(comparison.is_changed)
    rows = [["Old", "New", "Rows", "Share", "Old is right", "New is right"]]
    for old, new, count, *right in comparison.flips:
        figures = [f"{count:,}", percent(count / total, 1), *(f"{x or 0:,}" for x in right)]
        rows.append([class_name(old), class_name(new), *figures])
    if comparison.flips:
        yield Section("Flips", "", [row[:width] for row in rows], range(2, 6))


def _groups(diff: "Diff") -> Iterator[Section]:
    if diff.new.classes:
        rows = [["Old", "New", "Flips", "Of rows", "Rate", "Rule"]]
        for x in diff.groups:
            figures = f"{x.changed:,}", f"{x.rows:,}", percent(x.changed / x.rows)
            rows.append([class_name(x.old), class_name(x.new), *figures, x.rule])
    else:
        rows = [["Mean change", "Changed", "Of rows", "Rule"]]
        rows += [
            [signed(x.mean_shift), f"{x.changed:,}", f"{x.rows:,}", x.rule] for x in diff.groups
        ]
    if diff.changed:
        lead = "" if diff.groups else "No short rule sets the changed rows apart from the others."
        yield Section("Who changes", lead, rows, range(len(rows[0]))[-4:-1], len(diff.groups))


def _spread(comparison: "RowComparison") -> Iterator[Section]:
    if spread := dict(comparison.spread):
        mean, size = signed(spread.pop("mean"), 3), number(spread.pop("mean_absolute"), 3)
        lead = f"The mean change is {mean}, and the mean absolute change is {size}."
        names = [f"{name[1:]}%" if name[0] == "p" else name.capitalize() for name in spread]
        rows = [names, alike(list(spread.values()), 4, "+")]
        title = f"Change in the {comparison.shifted_output}"
        yield Section(title, lead, rows, range(len(names)), bars=_histogram(comparison))


def _histogram(comparison: "RowComparison") -> Any:
    """Count the shifts in bins around 0. The outer bins also hold the rare ones beyond them."""
    shifts = comparison.shifts[np.isfinite(comparison.shifts)]
    if not (sizes := np.abs(shifts[shifts != 0])).size:
        return None
    reach = np.percentile(sizes, 99)
    counts, edges = np.histogram(shifts.clip(-reach, reach), _BINS, (-reach, reach))
    return edges.tolist(), counts.tolist()


def _metrics(comparison: "RowComparison") -> Section:
    before, after = map(metric_figures, comparison.metrics)
    rows = [["Metric", "Old", "New", "Change"]]
    for name, old, new in [(x, before[x], after[x]) for x in after if x in before]:
        if comparison.answers.classes:
            rows.append([name, f"{old:.4f}", f"{new:.4f}", f"{new - old:+z.4f}"])
        else:
            rows.append([name, number(old, 5), number(new, 5), signed(new - old, 3)])
    found = comparison.metrics[1]
    lead = f"These are measured on {counted(found.rows, 'row')} with a label."
    if comparison.positive is not None:
        positive = class_name(comparison.answers.classes[comparison.positive])
        lead += f" The positive class is {positive}."
    elif comparison.answers.classes:
        lead += " Precision, recall, F1 and AUC are means over the classes."
    return Section("Metrics", lead, rows, range(1, 4))


def _definition(diff: "Diff") -> Section:
    shared, trees = diff.shared_trees, diff.new.forest.n_trees
    if diff.same:
        lead = "These changes affect no prediction."
    elif shared is None:
        lead = "The trees cannot be compared, because a feature has changed its meaning."
    elif shared == trees == diff.old.forest.n_trees:
        lead = "The trees are the same." if trees > 1 else "The tree is the same."
    elif not shared:
        lead = "The models have no tree in common." if trees > 1 else "The tree has changed."
    else:
        lead = f"Of the {trees:,} trees of the new model, the old one has {shared:,}."
    rows = [["Part", "Change", "Detail"]]
    for each in diff.changes:
        part = each.part if each.name is None else f"{each.part} of {format_name(each.name)}"
        rows.append([part, each.kind, _detail(each)])
    return Section("Model", lead, rows, most=_MAX_CHANGES)


def _detail(change: Change) -> str:
    def describe(value: Any, digits: int) -> str:
        if isinstance(value, list):
            items = (
                format_category(x) if isinstance(x, str) else describe(x, digits) for x in value
            )
            return listing(list(items), 10)
        return f"{value:.{digits}g}" if isinstance(value, float) else str(value)

    values = [value for value in (change.old, change.new) if value not in (None, "")]
    are_alike = len({describe(value, 6) for value in values}) < len(values)
    return " → ".join(describe(value, 17 if are_alike else 6) for value in values)


def _importances(diff: "Diff") -> Iterator[Section]:
    rows = [["Feature", "Old", "New", "Change"]]
    for name, old, new in diff.importances:
        if abs(new - old) >= _LEAST_IMPORTANCE_SHIFT:
            rows.append(
                [printable(name), percent(old, 1), percent(new, 1), f"{100 * (new - old):+.1f}"]
            )
    before, after = importance_basis(diff.old), importance_basis(diff.new)
    basis = after if before == after else f"{before} in the old model, and its {after} in the new"
    if rows[1:]:
        yield Section("Importance", f"A feature's importance is its {basis}.", rows, range(1, 4))


def _regions(diff: "Diff") -> Iterator[Section]:
    def answer(value: Any) -> str:
        if diff.new.classes:
            return class_name(value)
        return ", ".join(number(each, 6) for each in np.ravel(value).tolist())

    if diff.regions is None:
        return
    rows = [["Old", "New", "Rows", "Rule"]]
    rows += [[answer(x.old), answer(x.new), f"{x.rows or 0:,}", x.rule] for x in diff.regions]
    lead = f"The predictions differ in {counted(len(diff.regions), 'region')}, and nowhere else."
    if not diff.regions:
        lead = "The trees give the same prediction in every region."
    if diff.comparison is None:
        rows = [[*row[:2], row[3]] for row in rows]
    yield Section(
        "Where the trees disagree", lead, rows, [2] if diff.comparison else [], _MAX_REGIONS
    )
