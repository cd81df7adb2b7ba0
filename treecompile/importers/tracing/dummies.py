"""The columns of `pandas.get_dummies` depend on the rows, unless the step fixes them."""

from typing import Any, NoReturn

import pandas as pd

from .frames import SymbolicFrame
from .series import SymbolicSeries
from .symbolic import row_of
from .values import refuse


def get_dummies(
    data: Any,
    prefix: str | None = None,
    prefix_sep: str = "_",
    *,
    columns: Any = None,
    drop_first: bool = False,
    dtype: Any = bool,
) -> Any:
    kept = SymbolicFrame(row_of([])) if type(data) is SymbolicSeries else data
    if type(data) is SymbolicSeries:
        sources = {"" if prefix is None else f"{prefix}{prefix_sep}": data}
    else:
        names = [x for x in data if data[x].dtype.kind == "O"] if columns is None else columns
        kept = data.drop(columns=names)
        sources = {f"{prefix or name}{prefix_sep}": data[name] for name in names}
        if len(sources) < len(names):
            refuse("get_dummies gives several columns one prefix")
    categories = {start: _fixed_categories(cells) for start, cells in sources.items()}
    if any(each is None for each in categories.values()):
        if drop_first or any(each.dtype.kind != "O" for each in sources.values()):
            _refuse()
        return _OpenDummies(kept, sources, dtype)
    for start, cells in sources.items():
        for category in categories[start][drop_first:]:
            kept[f"{start}{category}" if start else category] = cells.isin([category]).astype(dtype)
    return kept


def _fixed_categories(cells: SymbolicSeries) -> Any:
    """Return the categories that the step itself has set. Those of the user's table may change."""
    return getattr(getattr(cells.cells[0], "categories", None), "categories", None)


def _refuse() -> NoReturn:
    refuse(
        "get_dummies looks across rows for its categories: follow it directly with "
        "reindex(columns=..., fill_value=0), without drop_first, or use a OneHotEncoder"
    )


class _OpenDummies:
    """Dummies whose columns are unknown until `reindex` names them."""

    def __init__(self, kept: SymbolicFrame, sources: dict[str, SymbolicSeries], dtype: Any) -> None:
        self._kept, self._sources, self._dtype = kept, sources, dtype

    def reindex(self, *, columns: Any, fill_value: Any = None) -> Any:
        if fill_value != 0:
            _refuse()
        result = self._kept.copy()
        for name in pd.Index(columns).difference(result.columns):
            starts = [start for start in self._sources if name.startswith(start)]
            if starts:
                start = max(starts, key=len)
                result[name] = (self._sources[start] == name[len(start) :]).astype(self._dtype)
        return result.reindex(columns=columns, fill_value=0)

    def __getattr__(self, name: str) -> Any:
        _refuse()

    def __getitem__(self, key: Any) -> Any:
        _refuse()
