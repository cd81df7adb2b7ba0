"""Reading the table that a command was given beside a model."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ..importers.hashes import with_category_names
from ..model import Model
from ..model.inputs import Data
from ..runtime import read_for_model
from ..support.names import match_columns
from ..tables import ReadOptions
from ..tables.databases import is_url
from .model_options import Opened


def read_scoring_data(
    opened: Opened,
    path: str | None,
    reading: ReadOptions,
    label: str | None = None,
    needs_label: bool = True,
    saved: dict[str, Any] | None = None,
    most_saved: float = math.inf,
) -> tuple[Opened, Data]:
    """Read the table. A model whose library lost its names gets those of the table."""

    def rename(names: list[str]) -> Model:
        nonlocal opened
        labels = match_columns([] if label is None else [label], names).values()
        opened = opened.named_after([name for name in names if name not in labels])
        return opened.model

    frame = read_for_model(
        opened.model, path, label, needs_label, reading, rename, saved, most_saved
    )
    if frame is not None and any(column.hashed for column in opened.model.columns):
        opened = replace(opened, model=with_category_names(opened.model, dict(frame.items())))
    return opened, frame


def build_keywords(
    keywords: dict[str, Any], targets: Collection[str | None], opened: Opened, data: str | None
) -> dict[str, Any]:
    """Drop `--table` from a build's keywords where it only names the table to read from a URL."""
    is_for_data = any(map(is_url, (data, *opened.inputs))) and "url" not in keywords
    shared = {"table"} if is_for_data and "sql" not in targets else set()
    return {key: value for key, value in keywords.items() if key not in shared}
