"""Dates and their parts: pandas is the reference."""

import datetime

import numpy as np
import pandas as pd
import pytest

from treecompile.model import Column, ColumnType
from treecompile.model.cells import decode_column, encode_column
from treecompile.model.dates import FIRST, LAST, format_date, last_dates, next_dates, parse_date
from treecompile.model.expressions import call, column
from treecompile.model.operations import DATE_PARTS, compute

WHEN = Column("when", ColumnType.DATE)


def test_each_part_of_every_day_of_a_calendar_cycle_is_that_of_pandas():
    days = np.r_[-719162:-718000, -50_000:100_000, 2_932_000:2_932_897].astype("M8[D]")
    times = np.random.default_rng(0).choice([0, 1, 3599_999_999, 86_399_999_999], len(days))
    dates = pd.Series(np.append(days + times.astype("m8[us]"), np.datetime64("NaT", "us")))
    known = {0: encode_column(WHEN, dates)}
    for part in DATE_PARTS:
        expected = getattr(dates.dt, "day_of_week" if part == "weekday" else part)
        np.testing.assert_array_equal(compute(call(part, column(0)), known), expected, part)


def test_days_between_rounds_down_to_the_microsecond():
    start = pd.Timestamp("2024-03-01 09:30:00.000500")
    gaps = [day * 86_400_000_000 + step for day in (-40_000, -1, 0, 30) for step in (-1, 0, 1)]
    ends = pd.Series(start + pd.to_timedelta(gaps, "us"))
    formula = call("days_between", parse_date(str(start)), column(0))
    found = compute(formula, {0: encode_column(WHEN, ends)})
    np.testing.assert_array_equal(found, (ends - start).dt.days)


@pytest.mark.parametrize("threshold", [0, -0.5, 1.7e15 + 0.5, 9e15 - 1, 9e15, -9e15 + 5, -3e16 + 8])
def test_the_dates_beside_a_threshold_are_neighbours_and_survive_as_text(threshold):
    sides = np.array([last_dates(threshold), next_dates(threshold)])
    assert sides[0] <= threshold < sides[1]
    assert last_dates(np.nextafter(sides[1], -np.inf)) == sides[0]
    np.testing.assert_array_equal(encode_column(WHEN, decode_column(WHEN, sides)), sides)
    assert [parse_date(format_date(each)) for each in sides] == sides.tolist()


def test_the_ends_of_the_calendar_stay_in_their_years():
    ends = [datetime.datetime.min, datetime.datetime.max]
    for cells in ends, np.array(ends, "M8[us]"), list(map(str, ends)):
        assert encode_column(WHEN, cells).tolist() == [FIRST, LAST]
