import gc
import os
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import pytest
from hypothesis import HealthCheck, settings

from tests.support.tools import COMPILERS, program
from treecompile.cli import run

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption(
        "--no-skips",
        action="store_true",
        help="fail a test that would skip for want of a library or program",
    )


def _parameter(item, name):
    return item.callspec.params.get(name) if hasattr(item, "callspec") else None


def pytest_collection_modifyitems(config, items):
    """Leave out slow tests unless they are asked for. A test that starts one of COMPILERS is slow.

    Such a test runs in one layout only, since tests/typed has the others in a single compile.
    Of a matrix, a fixed eighth of the cases is quick, and the others count as slow.
    """

    def is_wanted(item):
        if _parameter(item, "target") in list(COMPILERS):
            return config.getoption("--slow") and _parameter(item, "optimize") in (None, "speed")
        is_spare = item.get_closest_marker("matrix") and crc32(item.name.encode()) % 8
        return config.getoption("--slow") or not ("slow" in item.keywords or is_spare)

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


def pytest_collection_finish():
    gc.freeze()  # or else each full collection walks the objects of every imported library


def pytest_make_parametrize_id(val, argname):
    # Parallel workers must agree on every test's name, and compressed bytes hold the time.
    return argname if isinstance(val, bytes) else None


def _forbid_skip(config, report):
    # Only what no installer can provide may still skip.
    if config.getoption("--no-skips") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if "not installable:" not in reason:
            report.outcome, report.longrepr = "failed", f"must not skip: {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _forbid_skip(item.config, (yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _forbid_skip(collector.config, (yield))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def needs_the_target_s_toolchain(request):
    """Skip a case of a test that runs on every target, if that target's program is absent."""
    for target, name in (COMPILERS | {"javascript": "node"}).items():
        if _parameter(request.node, "target") == target:
            program(name)


@pytest.fixture(scope="session")
def corpus():
    """The folder of public tables and models."""
    if "TREECOMPILE_CORPUS" not in os.environ:
        pytest.skip("not installable: TREECOMPILE_CORPUS does not name the folder of public files")
    return Path(os.environ["TREECOMPILE_CORPUS"])


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run a treecompile command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        capfd.readouterr()
        return Result(run([str(each) for each in arguments]), *capfd.readouterr())

    return invoke
