"""Choosing a model's kernels by rough counts of CPU cycles. No answer depends on the choice."""

import math

from .entries import RowEntries
from .lanes import Lanes
from .levels import LevelWalk
from .scan import Scan
from .trees import TreeShapes
from .walk import NodeWalk

_USUAL_WIDTH = 32
_CALL_SIZES = (1, 100, 100_000)


class KernelChoice:
    """A walk over these entries, and each other kernel that would be faster than the walk."""

    def __init__(
        self, entries: RowEntries, trees: TreeShapes, lanes: Lanes, scan: Scan | None
    ) -> None:
        self.entries = entries
        levels = LevelWalk(entries, trees)
        self.walk = levels if levels.fits else NodeWalk(entries, trees)
        has_lanes = lanes.fits and not entries.are_keys and lanes.cycles < self.walk.cycles_alone
        self.lanes = lanes if has_lanes else None

        self._alone = entries.cycles_alone + (lanes.cycles if has_lanes else self.walk.cycles_alone)
        together = entries.cycles_together + self.walk.cycles_together
        self.walks_blocks = bool(entries.block_rows) and together < self._alone
        """Whether walking a few rows together is faster than scoring each alone, even in lanes."""
        self._unscanned = together if self.walks_blocks else self._alone

        scan_pays = scan and self._scanned(scan, max(_CALL_SIZES)) < self._unscanned
        self.scan = scan if scan_pays else None

    @property
    def scan_rows(self) -> int:
        """The fewest rows for which the scan is faster."""
        assert self.scan
        return math.ceil(self.scan.block_cycles / (self._unscanned - self.scan.row_cycles))

    @property
    def cost(self) -> float:
        """The product of a row's cycles in calls of each size, so that all sizes count equally."""
        scanned = [self._scanned(self.scan, n) if self.scan else math.inf for n in _CALL_SIZES[1:]]
        return self._alone * math.prod(min(each, self._unscanned) for each in scanned)

    @staticmethod
    def _scanned(scan: Scan, n_rows: int) -> float:
        return scan.row_cycles + scan.block_cycles / min(n_rows, 8 * scan.width, 8 * _USUAL_WIDTH)
