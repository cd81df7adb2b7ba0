"""A report says what a verification found."""

import math
from dataclasses import dataclass

from ..support.wording import counted


@dataclass(frozen=True)
class Report:
    target: str
    reference: str = "the model"
    """This names what the code was compared with."""
    ran: tuple[str, ...] = ()
    """These are the engines or entry points that were executed."""
    probe_rows: int = 0
    data_rows: int = 0
    splits_checked: int = 0
    """This counts the splits that were probed on both sides and with a missing value."""
    splits_reachable: int = 0
    leaves_reached: int = 0
    leaves_reachable: int = 0
    differences: int = 0
    """This counts the rows with a wrong answer."""
    near_ties: int = 0
    """This counts the rows whose label differs only because of rounding. They are not wrong."""
    examples: tuple[str, ...] = ()
    """These are the first few wrong rows and near ties, each with both answers."""
    failure: str | None = None
    """This says why the code gave no answers at all."""
    obstacle: str | None = None
    """This says why the target could not be built or started, if it was one of several."""
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return self.failure is None and self.obstacle is None and self.differences == 0

    @property
    def rows(self) -> int:
        return self.probe_rows + self.data_rows

    @property
    def coverage(self) -> float:
        """Return the share of reachable splits that were checked."""
        if not self.splits_reachable:
            return float(self.rows > 0)
        return self.splits_checked / self.splits_reachable

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self.obstacle is not None:
            return f"{self.target}: NOT CHECKED: {self.obstacle}"
        if self.failure is not None:
            return "\n  ".join([f"{self.target}: FAILED: {self.failure}", *self.notes])
        origin = counted(self.probe_rows, "probe")
        if self.data_rows:
            origin += f" and {self.data_rows:,} from the data"
        found = counted(self.differences, "difference")
        if self.near_ties:
            ties = f"{counted(self.near_ties, 'near tie')} with another label"
            found = f"{found} and {ties}" if self.differences else ties
        # The share is rounded down, so that 100% always means every split.
        percent = math.floor(self.coverage * 1000) / 10
        lines = [
            f"{self.target}: {'ok' if self.ok else 'FAILED'}, "
            f"{found} in {counted(self.rows, 'row')} ({origin})",
            f"  ran: {', '.join(self.ran)}",
            f"  compared with: {self.reference}",
            f"  checked: {percent:g}% of reachable splits "
            f"({self.splits_checked:,} of {self.splits_reachable:,}), "
            f"and {self.leaves_reached:,} of {self.leaves_reachable:,} leaves",
        ]
        lines += ["  " + text.replace("\n", "\n    ") for text in self.notes + self.examples]
        return "\n".join(lines)


class Reports(tuple[Report, ...]):
    """This tuple has one report for each target. It is true only if all of them are ok."""

    @property
    def ok(self) -> bool:
        return all(self)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(map(str, self))
