"""Each dialect on each engine that runs it, for tests to make tables in and score them."""

from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pytest

import treecompile as tc
from tests.support.models import make_feature
from treecompile.model import Draft, Model, assemble
from treecompile.targets.sql.dialects import DIALECTS
from treecompile.targets.sql.names import can_hold
from treecompile.targets.sql.runner.connecting import connect

_SLOW = pytest.mark.slow
_MARKS = {
    "sqlite": [],
    "duckdb": [],
    "postgres": [_SLOW, pytest.mark.xdist_group("postgres")],
    "mysql": [_SLOW, pytest.mark.xdist_group("mysql")],
    "clickhouse": [_SLOW, pytest.mark.xdist_group("clickhouse")],
    "spark": [_SLOW, pytest.mark.xdist_group("spark")],
}
ENGINES = list(_MARKS)
STANDARD = ["standard/sqlite", "standard/duckdb", "standard/postgres"]
RELATIONAL = [*STANDARD, "sqlite", "duckdb", "postgres", "mysql"]
EVERY = [*STANDARD, *ENGINES]
# "mysql" is MariaDB, and "bigquery" is ZetaSQL. These are too slow to run every test.
_MARKS |= {
    "mysql-oracle": [_SLOW, pytest.mark.xdist_group("mysql-oracle")],
    "spark-no-ansi": _MARKS["spark"],
    "trino": [_SLOW, pytest.mark.xdist_group("trino")],
    "bigquery": [_SLOW, pytest.mark.xdist_group("bigquery")],
}
MORE = [name for name in _MARKS if name not in ENGINES]


def on(*names, quick=("sqlite", "duckdb")):
    """Run a test with the `site` fixture as each "dialect/engine", or engine in its own dialect."""
    sites = []
    for name in names:
        engine = name.split("/")[-1]
        sites.append(
            pytest.param(name, marks=_MARKS[engine] + ([] if engine in quick else [_SLOW]))
        )
    return pytest.mark.parametrize("site", sites, indirect=True)


@dataclass(frozen=True)
class Site:
    dialect: str
    engine: str
    url: str | None

    def build(self, model, **options):
        return tc.build(model, "sql", dialect=self.dialect, **options)

    def verify(self, model, probes=200, **options):
        model = self.with_possible_names(model)
        return tc.verify(model, "sql", dialect=self.dialect, url=self.url, probes=probes, **options)

    def check(self, model, **options):
        report = self.verify(model, **options)
        assert report.ok and report.probe_rows, str(report)

    def with_possible_names(self, model):
        """MariaDB cannot have an emoji in a column's name, nor Spark a ${."""
        features = tuple(
            each
            if can_hold(each.name, DIALECTS[self.dialect])
            else each.with_source(name=f"was {at}")
            for at, each in enumerate(model.features)
        )
        return replace(model, features=features)

    @contextmanager
    def session(self):
        """A function that runs a statement and returns its rows. Its `quote` quotes a name."""
        with connect(DIALECTS[self.engine], self.url) as engine:

            def run(sql):
                if self.engine in ("clickhouse", "spark", "bigquery"):
                    return [tuple(row) for row in engine.query(sql).rows]
                cursor = engine.database.execute(sql)
                return list(map(tuple, cursor.fetchall())) if cursor.description else []

            run.quote, run.engine = engine.quote, engine
            yield run

    def score(self, model, column_type, cells, before=(), **options):
        """The predictions for a column x of this type, holding these SQL literals."""
        with self.session() as run:
            for statement in before:
                run(statement)
            self.fill(run, column_type, cells)
            try:
                rows = run(self.build(model, keep=["id"], **options))
            finally:
                if self.engine == "trino":  # it has no temporary tables
                    run("DROP TABLE data")
        return [row[1] for row in sorted(rows)]

    def fill(self, run, column_type, cells):
        self.create(run, {"x": (column_type, cells)})

    def create(self, run, columns, temporary=True):
        """The table `data`, of an id and these columns. Each is a type and its SQL literals."""
        types = {"id": "INT64" if self.engine == "bigquery" else "INTEGER"} | {
            name: kind for name, (kind, _) in columns.items()
        }
        rows = list(enumerate(zip(*(cells for _, cells in columns.values()), strict=True)))
        if self.engine not in ("spark", "trino", "bigquery"):
            declared = ", ".join(f"{name} {kind}" for name, kind in types.items())
            values = ", ".join(f"({at}, {', '.join(map(str, row))})" for at, row in rows)
            run(f"CREATE {'TEMPORARY ' * temporary}TABLE data ({declared})")
            run(f"INSERT INTO data VALUES {values}")
            return
        casts = [map("CAST({} AS {})".format, (at, *row), types.values()) for at, row in rows]
        if self.engine == "bigquery":
            named = (", ".join(map("{} AS {}".format, row, types)) for row in casts)
            run.engine.prefix = f"WITH data AS (SELECT {' UNION ALL SELECT '.join(named)}) "
            return
        values = ", ".join(f"({', '.join(row)})" for row in casts)
        query = f"SELECT * FROM (VALUES {values}) AS cells ({', '.join(types)})"
        if self.engine == "trino":
            run("DROP TABLE IF EXISTS data")
        run(f"CREATE {'TABLE' if self.engine == 'trino' else 'TEMPORARY VIEW'} data AS {query}")


def stairs(feature, tests):
    """A tree that gives the position of the first test to hold, len(tests) if none, -1 if missing.

    A test is a threshold, or a list of category codes.
    """
    tests = [[], *tests]
    count = len(tests)
    draft = Draft(
        left=np.array([count + at for at in range(count)] + [-1] * (count + 1)),
        right=np.array([*range(1, count), 2 * count] + [-1] * (count + 1)),
        feature=np.zeros(2 * count + 1, dtype=int),
        threshold=np.array([0 if isinstance(t, list) else t for t in tests] + [0.0] * (count + 1)),
        missing_left=np.arange(2 * count + 1) == 0,
        values=np.arange(-count - 1.0, count)[:, None],
        categories={at: test for at, test in enumerate(tests) if isinstance(test, list)},
    )
    return Model((feature,), assemble([draft]), base=(0.0,))


def numeric_stairs(*thresholds, **keywords):
    return stairs(make_feature("x", **keywords), thresholds)


def full_trees(trees, depth, scores=1, n_features=16, seed=0, **keywords):
    """Trees with every leaf at one depth, and reachable."""
    rng = np.random.default_rng(seed)
    count = 2 ** (depth + 1) - 1
    nodes = np.arange(count)
    is_split, level = nodes < count // 2, np.log2(nodes + 1).astype(int)
    drafts = [
        Draft(
            left=np.where(is_split, 2 * nodes + 1, -1),
            right=np.where(is_split, 2 * nodes + 2, -1),
            feature=rng.permutation(n_features)[level % n_features],
            threshold=rng.normal(size=count),
            missing_left=rng.random(count) < 0.5,
            values=rng.normal(size=(count, 1)),
            offsets=tree % scores,
        )
        for tree in range(trees)
    ]
    features = tuple(make_feature(f"f{index}") for index in range(n_features))
    return Model(features, assemble(drafts), base=(0.5,) * scores, **keywords)
