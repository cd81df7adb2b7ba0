"""Running generated JavaScript under Node."""

from typing import Any

from ..job import Job, Outcome
from ..processes import find_tool
from ..rendering import render
from ..scripts import run_script


def run(job: Job[Any]) -> list[Outcome]:
    node = find_tool("node", "JavaScript", "Node.js")
    driver = render("javascript/driver.js.j2")
    return [run_script(job, [node, "--input-type=module", "--eval", driver], ".mjs")]
