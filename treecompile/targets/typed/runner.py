"""Running typed code through a driver program, which is compiled together with it.

The driver reads its input and writes its output as UTF-8 words, each of which ends in NUL. A double
is its bits, as a signed decimal integer. For each model in turn:

- The input has the number of rows and then the cells, row after row. A cell is a double, or "t"
  and a text to encode, or "n" for a text that is null.
- The output has the number of FEATURES and their names, and the same for CLASSES. Then each row is
  "refused" and a message, or else "ok" and the class, outputs, scores, rule id and rule text.
  Each is there only if the code has it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from ...support.errors import ExecutionError
from ...support.files import write_file
from .. import TARGETS
from ..job import Declared, Job, Outcome
from ..processes import execute, patience


class Driver(NamedTuple):
    """How to start a driver that has been compiled."""

    command: list[str | Path]
    environment: dict[str, str] | None = None


Compiler = Callable[[Sequence[Job[Any]], Path], Driver]
"""A compiler builds the code of some jobs, and one driver for all of them, in a folder."""


def write_sources(sources: Mapping[str, str], folder: Path) -> list[str]:
    """Write each text at its path in the folder, and return the paths."""
    for name, text in sources.items():
        (folder / name).parent.mkdir(exist_ok=True)
        write_file(folder / name, text)
    return list(sources)


def run_compiled(jobs: Sequence[Job[Any]], compile_jobs: Compiler) -> list[Outcome]:
    """Return an outcome for each job. Jobs share one compile, since compilers start slowly."""
    request = "".join(f"{word}\0" for job in jobs for word in _request(job)).encode()
    with TemporaryDirectory(prefix="treecompile-") as folder:
        command, environment = compile_jobs(jobs, Path(folder))
        reply = execute(command, patience(*jobs), Path(folder), request, environment)
    words = iter(reply.decode(errors="replace").split("\0"))
    try:
        return [_outcome(job, words) for job in jobs]
    except (StopIteration, ValueError, OverflowError) as error:
        raise ExecutionError("the code gave answers of the wrong form") from error


def _request(job: Job[Any]) -> list[Any]:
    cells = np.ascontiguousarray(job.rows, np.float64).view(np.int64).astype(object)
    for index in job.model.used_columns:
        texts = job.cells_to_encode(job.model.columns[index])
        cells[list(texts), index] = ["n" if text is None else f"t{text}" for text in texts.values()]
    return [len(cells), *cells.ravel().tolist()]


def _outcome(job: Job[Any], words: Iterator[str]) -> Outcome:
    model, reasons = job.model, job.options.reasons
    name = TARGETS[job.options.target].language
    columns, classes = (list(islice(words, int(next(words)))) for _ in range(2))
    labels = {str(label): label for label in model.classes}
    declared = Declared(columns, [labels.get(text, text) for text in classes])
    if (len(columns), len(classes)) != (len(model.columns), len(model.classes)):
        return Outcome(name, declared=declared)

    n_scores = model.n_scores if job.options.gives_scores(model) else 0
    ends = np.cumsum([bool(classes), model.n_outputs, n_scores, reasons]).tolist()
    answers, errors, texts = [], {}, []
    for row in range(len(job.rows)):
        if (status := next(words)) not in ("ok", "refused"):
            raise ValueError(status)
        if status == "refused":
            errors[row] = next(words)
        answers.append([-1] * ends[-1] if row in errors else list(islice(words, ends[-1])))
        texts.append(next(words) if reasons and row not in errors else "")
    numbers = np.array([list(map(int, answer)) for answer in answers], dtype=np.int64)
    indices, outputs, scores, ids = np.hsplit(numbers, ends[:-1])
    return Outcome(
        name,
        outputs.view(np.float64),
        indices.ravel() if classes else None,
        errors=errors,
        declared=declared,
        scores=scores.view(np.float64) if n_scores else None,
        rule_ids=ids.ravel() if reasons else None,
        rule_texts=texts if reasons else None,
    )
