"""The package as a stranger installs it: away from the checkout, with no extras."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support.golden import ROOT
from tests.support.tools import program

pytestmark = pytest.mark.slow


def shell(command, folder):
    process = subprocess.run(
        ["bash", "-ec", command], cwd=folder, capture_output=True, text=True,
        env={key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")},
    )  # fmt: skip
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the files in the checkout, as they are now."""
    listed = shell(f"{program('git')} ls-files -z --cached --others --exclude-standard", ROOT)
    for file in filter(lambda file: (ROOT / file).is_file(), listed.split("\0")):
        (tmp_path / "clone" / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, tmp_path / "clone" / file)
    shell(
        "git init -q; git add .; git -c user.name=test -c user.email=test commit -qm all",
        tmp_path / "clone",
    )
    return tmp_path / "clone"


def test_the_readme_line_installs_and_runs_the_main_job(clone):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    line = re.search(r"^.*pip install \. .*$", readme, re.MULTILINE)[0]
    out = shell(line, clone)
    assert "'Gentoo'" in out

    shutil.copy(clone / "examples/penguins/penguins.csv", clone.parent)
    pip = "pip install -q --force-reinstall --no-deps"
    job = (
        "treecompile train penguins.csv --label species --algorithm forest --trees 5;"
        "treecompile verify model.json --data penguins.csv"
    )
    from_wheel = f"pip wheel -q --no-deps ./clone; {pip} treecompile-*.whl"
    for install in from_wheel, f"{pip} git+{clone.as_uri()}":
        out = shell(f". clone/.venv/bin/activate; {install}; {job}", clone.parent)
        assert out.count("ok, 0 differences") == 3
