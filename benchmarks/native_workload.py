"""The model and the rows of the native functions' benchmarks, and the cost of a row."""

import itertools
import resource
import time
from contextlib import suppress
from functools import cache, partial

import numpy as np
import psutil
import xgboost

import treecompile as tc
from benchmarks import datasets
from benchmarks.harness import race

TRAINING_ROWS = 20_000
FEW_ROWS = 10
_SERIAL = itertools.count()
_SECONDS_BY_PROCESS = {}  # Spark ends idle workers, and nothing else keeps their time


def rows(count, as_text=True):
    """A long table repeats the rows. Its categories are plain text, or else pandas categories."""
    features = datasets.table("flights", categories=True)[0]
    texts = features.select_dtypes("category") if as_text else ()
    return features.iloc[np.arange(count) % len(features)].astype(dict.fromkeys(texts, "str"))


def core_hours(seconds_a_row):
    """For a billion rows."""
    return f"{seconds_a_row * 1e9 / 3600:.2f}"


def cpu_seconds():
    """Of this process and all that it has started, such as a server and its workers."""
    for each in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            _SECONDS_BY_PROCESS[each.pid] = sum(each.cpu_times()[:2])
    ended = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return time.process_time() + ended + sum(_SECONDS_BY_PROCESS.values())


class Workload:
    """A query here is a function of a table's name."""

    def __init__(self, trees):
        features, target = datasets.table("flights", categories=True)
        self.regressor = xgboost.XGBRegressor(
            n_estimators=trees, max_depth=6, learning_rate=0.1, enable_categorical=True, n_jobs=1
        ).fit(features[-TRAINING_ROWS:], target[-TRAINING_ROWS:])
        self.model = tc.convert(self.regressor)
        self.fast = tc.compile(self.model)
        self._predictions = self.fast.predict(features, threads=1)
        theirs = self.regressor.predict(features[:2000])
        np.testing.assert_allclose(self._predictions[:2000], theirs, atol=0.01)

    def calling(self, function):
        call = f"{function}({', '.join(self.model.column_names)})"
        return lambda table: f"SELECT {call} AS prediction FROM {table}"

    def own_sql(self, dialect):
        return cache(lambda x: tc.build(self.model, "sql", dialect=dialect, table=x, keep=[]))

    def seconds_a_row(self, run, contenders, **timing):
        """Each contender is a query and a count of rows, which the table rows_COUNT holds.

        Its time on FEW_ROWS is subtracted, so that planning a long query does not count against it.
        """

        def total(query, expected):
            found = run(f"SELECT SUM(prediction), {next(_SERIAL)} FROM ({query}\n) AS scored")
            assert np.isclose(float(found), expected, rtol=1e-5, atol=0.01)

        calls = {
            (name, n): partial(total, query(f"rows_{n}"), np.resize(self._predictions, n).sum())
            for name, (query, count) in contenders.items()
            for n in (FEW_ROWS, count)
        }
        times = race(calls, clock=cpu_seconds, **timing)
        for name, (_, count) in contenders.items():
            assert times[name, count] > 1.5 * times[name, FEW_ROWS], f"{name}: too few rows"
        return {
            name: (times[name, count] - times[name, FEW_ROWS]) / (count - FEW_ROWS)
            for name, (_, count) in contenders.items()
        }
