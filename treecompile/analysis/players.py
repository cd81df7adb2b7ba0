"""The players, among which a score is shared. A player is a column, or a group of columns."""

import numpy as np

from ..model import NONE, Formula, Model
from ..support.arrays import Floats, Ints


class Players:
    """All the features that read the same columns are one player.

    So a column is one player, however many features a pipeline makes from it. A formula of several
    columns is a player of its own, and those columns get equal parts of its contribution.
    """

    def __init__(self, model: Model) -> None:
        numbers: dict[tuple[int, ...], int] = {}
        self.of_feature: Ints = np.full(len(model.features), NONE)
        """This holds each feature's player, or NONE if no split tests the feature."""
        for index in model.forest.used_features:
            source = model.features[index].source
            columns = tuple(sorted(source.columns)) if isinstance(source, Formula) else (index,)
            self.of_feature[index] = numbers.setdefault(columns, len(numbers))
        self.columns = list(numbers)
        """This holds each player's columns."""
        self._n_columns = len(model.columns)

    def __len__(self) -> int:
        return len(self.columns)

    def to_columns(self, by_player: Floats) -> Floats:
        """Turn contributions shaped (rows, players, scores) into (rows, columns, scores)."""
        by_column = np.zeros((len(by_player), self._n_columns, by_player.shape[2]))
        for player, columns in enumerate(self.columns):
            by_column[:, columns] += by_player[:, player, None] / len(columns)
        return by_column
