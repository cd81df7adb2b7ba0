"""The credit example, including its commands for a PostgreSQL server."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support.golden import ROOT
from tests.support.tools import program


@pytest.mark.slow
def test_the_view_gives_the_answers_of_predict(postgres_url, tmp_path):
    program("psql")
    page = (ROOT / "examples/credit/README.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "DB": postgres_url.replace("/postgres?", "/credit?")}
    subprocess.run(["psql", postgres_url, "-c", "CREATE DATABASE credit"], check=True)
    script = blocks["sh"] + re.sub(r"(?m)^\$ ", "", blocks["console"])
    for command in [sys.executable, "-c", blocks["python"]], ["bash", "-ec", script]:
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    in_view, predicted = (pd.read_csv(tmp_path / x) for x in ("from_view.csv", "scored.csv"))
    pd.testing.assert_frame_equal(in_view, predicted, rtol=1e-9)
    is_declined = in_view.prediction == "bad"
    assert is_declined.equals(in_view.probability_bad >= 0.3)
    assert is_declined.equals(in_view.reason_1_value < 0)
    assert in_view.reason_1[2] == "Records"  # this applicant has a record of arrears
