"""The result of a diff, and its forms: text, JSON, a CSV of the changed rows, and a page."""

import io
import json
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...model import Model
from ...model.json_writer import fingerprint
from ...support.errors import OptionError
from ...support.files import PathLike, write_file
from ...support.options import named
from .definitions import Change, ImportanceShift
from .regions import Region
from .sections import as_page, as_text

if TYPE_CHECKING:
    import pandas as pd

    from .groups import Group
    from .rows import RowComparison

FORMATS = ("txt", "json", "csv", "html")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diff:
    """A diff holds the differences between two models. Printing it gives the command's text."""

    old: Model
    new: Model
    same: bool
    """This is true if the models give the same answer to every possible row."""
    changes: list[Change]
    shared_trees: int | None
    """The number of trees that are in both models. It is None if they cannot be compared."""
    importances: list[ImportanceShift]
    regions: list[Region] | None
    """The regions where two single trees disagree. It is None for other models."""
    comparison: "RowComparison | None"
    groups: "list[Group]"
    """These rules describe the changed rows."""
    notes: list[str]
    """Each note says what was left out, and why."""
    data_name: str

    @property
    def rows(self) -> int | None:
        """Return the number of rows in the data, or None without data."""
        return len(self.comparison.is_changed) if self.comparison else None

    @property
    def changed(self) -> int | None:
        """Return the number of rows whose prediction changes, or None without data."""
        return int(self.comparison.is_changed.sum()) if self.comparison else None

    @property
    def changed_rows(self) -> "pd.DataFrame":
        """Return a frame of the changed rows, with the columns of the CSV."""
        if self.comparison is None:
            raise OptionError(f"listing the changed rows needs {named('data')}", "data")
        return self.comparison.changed_rows()

    def as_dict(self) -> dict[str, Any]:
        """Return the document that `--json` prints."""
        document: dict[str, Any] = {
            "same": self.same,
            "rows": self.rows,
            "changed": self.changed,
            "old_fingerprint": fingerprint(self.old),
            "new_fingerprint": fingerprint(self.new),
            "changes": [{"kind": each.kind, **each._asdict()} for each in self.changes],
            "shared_trees": self.shared_trees,
            "importances": [each._asdict() for each in self.importances],
            "regions": None if self.regions is None else [x._asdict() for x in self.regions],
        }
        if comparison := self.comparison:
            metrics = [each.as_dict() for each in comparison.metrics]
            document |= {
                "flips": [each._asdict() for each in comparison.flips],
                "shift": {"of": comparison.shifted_output, **comparison.spread},
                "metrics": {"old": metrics[0], "new": metrics[1]} if metrics else None,
                "groups": [each._asdict() for each in self.groups],
            }
        return document | {"notes": self.notes}

    def render(self, file_format: str, notify: Callable[[str], None] = warnings.warn) -> bytes:
        """Return the diff as "txt", "json", "csv" or "html"."""
        if file_format == "csv":
            from ...tables.writing import write_csv

            frame, stream = self.changed_rows, io.BytesIO()
            assert self.comparison
            write_csv([frame], list(self.comparison.table.kept.columns), stream, notify)
            return stream.getvalue()
        if file_format == "json":
            return (json.dumps(_finite(self.as_dict()), indent=2) + "\n").encode()
        return (as_page(self) if file_format == "html" else f"{self}\n").encode()

    def save(self, path: PathLike) -> None:
        """Write the form that the suffix names: .html, .csv, .json or .txt."""
        write_file(path, self.render(format_of(path)))

    def __repr__(self) -> str:
        return as_text(self)


def format_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise OptionError(f"cannot tell what to write to {path}: use .html, .csv, .json or .txt")
    return suffix


def _finite(value: Any) -> Any:
    """Write infinities and NaN as text, because strict JSON has no such numbers."""
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
