"""Turning the dates that programs save, such as 31/01/2024 or Jan 31, 2024, into ISO 8601 text."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from ..model.dates import parse_date
from ..support.errors import DataError
from .cells import Texts
from .numbers import USUAL_TOKENS

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    form: str(number)
    for number, name in enumerate(_MONTHS.split(), 1)
    for form in (name, name[:3], name[:4])
}
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[+-][\d:]+)?)?"
)
_DAYS = (
    r"(?P<year>\d{4})(?P<by>[-/.])(?P<month>\d\d?)(?P=by)(?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:\.0)?",
    r"(?P<former>\d\d?)(?P<by>[-/.])(?P<latter>\d\d?)(?P=by)(?P<year>\d{4})",
    r"(?:[a-z]+,? )?(?P<day>\d\d?)(?:st|nd|rd|th)?[- /]?(?P<month>[a-z]+)[-., /]*(?P<year>\d{4})",
    r"(?:[a-z]+,? )?(?P<month>[a-z]+)[-. /]+(?P<day>\d\d?)(?:st|nd|rd|th)?[-, /]+(?P<year>\d{4})",
)
_FORMATS = [re.compile(day + _TIME, re.ASCII) for day in _DAYS]
_ORDERS = {"former": "DMY", "latter": "MDY"}  # by the field that holds the day
_REMEDY = "save the dates as 2024-03-01 or 2024-03-01 09:30"

Fields = dict[str, str]


class DateReader:
    """Reads one column, batch by batch. It remembers whether the day or the month comes first."""

    def __init__(
        self, tokens: Collection[str], notify: Callable[[str], None], trained_order: str = ""
    ) -> None:
        self._tokens, self._notify, self._trained_order = tokens, notify, trained_order
        self.order = ""
        """This becomes "DMY" or "MDY" once a date needs it."""

    def read(self, texts: Texts) -> Texts:
        """Rewrite the cells in the grammar of dates, with empty text for each missing one."""
        distinct = [text.strip() for text in texts.distinct]
        others: dict[int, Fields] = {}
        for at, text in enumerate(distinct):
            if text in self._tokens or text.lower() in USUAL_TOKENS or text in ("", "NaT"):
                distinct[at] = ""
            elif parse_date(text) is None:
                matches = (each.fullmatch(text.lower()) for each in _FORMATS)
                if not (found := next(filter(None, matches), None)):
                    raise _error(texts, at, "is not a date with a year of four digits")
                others[at] = found.groupdict("")
        for at, fields in others.items():
            if "former" in fields and not self.order:
                self._settle_order(texts, at, others)
            distinct[at] = self._in_grammar(fields)
            if parse_date(distinct[at]) is None:
                is_local = fields["zone"].strip("+0:") not in ("", "z", "utc", "gmt")
                problem = "could mean local time or UTC" if is_local else "is not a valid date"
                if "former" in fields and not is_local:
                    problem += f" with the {self._first} first"
                raise _error(texts, at, problem)
        return replace(texts, distinct=distinct)

    @property
    def _first(self) -> str:
        return "month" if self.order == "MDY" else "day"

    def _settle_order(self, texts: Texts, at: int, others: dict[int, Fields]) -> None:
        """Decide whether the day or the month comes first. A number over 12 can only be a day.

        One day's rows often have no such number. They are then read as the training file was.
        """
        if int(others[at]["former"]) == int(others[at]["latter"]):
            return
        pairs = ((field, each) for each in others.values() for field in _ORDERS)
        day = next((field for field, each in pairs if int(each.get(field, 0)) > 12), None)
        self.order = _ORDERS[day] if day else self._trained_order
        if not self.order:
            raise _error(texts, at, "could have the day or the month first")
        why = "" if day else ", as in training"
        self._notify(f"read the dates in {texts.name!r} with the {self._first} first{why}")

    def _in_grammar(self, fields: Fields) -> str:
        if "former" in fields:
            order = ("day", "month") if self._first == "day" else ("month", "day")
            fields = fields | dict(zip(order, (fields["former"], fields["latter"]), strict=True))
        month = _MONTH_NUMBERS.get(fields["month"], fields["month"])
        day = f"{fields['year']}-{month:0>2}-{fields['day']:0>2}"
        if not fields["hour"]:
            return day
        hour = int(fields["hour"])
        if fields["half"] and hour <= 12:
            hour = hour % 12 + 12 * (fields["half"] == "pm")
        second = fields["second"].replace(",", ".")[:12] or "00"
        zone = fields["zone"] if fields["zone"][:1] in "+-" else ""
        return f"{day} {hour:02}:{fields['minute']}:{second}{zone}"


def _error(texts: Texts, at: int, problem: str) -> DataError:
    row, text = texts.first(np.arange(len(texts.distinct)) == at)
    return DataError(
        f"column {texts.name!r} holds {text!r} in row {row}, which {problem}: {_REMEDY}"
    )
