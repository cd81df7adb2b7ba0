"""What reading did to each column, carried in `DataFrame.attrs` as far as the column's Feature."""

import json
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from functools import lru_cache

import pandas as pd

_KEY = "treecompile"


@dataclass(frozen=True)
class Cleaning:
    trim: bool = False
    missing_texts: tuple[str, ...] = ()
    missing_numbers: tuple[float, ...] = ()
    doubts_point: bool = False
    """Whether the table gave reason to think that a point may group thousands."""


def record(frame: pd.DataFrame, cleanings: Mapping[str, Cleaning]) -> None:
    # One string, as pandas deep-copies attrs on every operation, and saves them as JSON.
    if done := {name: astuple(each) for name, each in cleanings.items() if each != Cleaning()}:
        frame.attrs[_KEY] = json.dumps(done)


def recall(name: str, cells: pd.Series) -> Cleaning:
    return _parse(cells.attrs.get(_KEY, "{}")).get(name, Cleaning())


@lru_cache(maxsize=1)
def _parse(text: str) -> dict[str, Cleaning]:
    return {
        name: Cleaning(trim, tuple(marks), tuple(numbers), doubt)
        for name, (trim, marks, numbers, doubt) in json.loads(text).items()
    }
