"""Running an extension in a private PostgreSQL, which leaves the installed one as it is.

PostgreSQL finds its libraries and extensions relative to its program. So a copy of the program
under another root sees what `make install DESTDIR=root` puts there, and links supply the rest.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import Any

from ....support.errors import ExecutionError, ToolError
from ....support.wording import printable
from ...c.compiler import require_posix, run_program
from ...failures import refuse_full_disk
from .building import make, require_program

_REMEDY = "install PostgreSQL's server and its headers, as postgresql and postgresql-server-dev-all"
_START_SECONDS = 120.0


class PrivatePostgres:
    """A cluster in the folder `home`. It runs as a single process, and opens no socket."""

    def __init__(self, home: Path) -> None:
        require_posix()
        self._config = require_program(os.environ.get("PG_CONFIG", "pg_config"), _REMEDY)
        asked = "--version", "--pgxs", "--bindir", "--pkglibdir", "--sharedir"
        version, *paths = run_program([self._config, *asked], home)[1].splitlines()
        if len(paths) != 4 or not (Path(paths[0]).exists() and Path(paths[1], "initdb").exists()):
            raise ToolError(f"verifying an extension needs PostgreSQL on this machine: {_REMEDY}")
        _, programs, self._libraries, self._shared = map(Path, paths)
        self.name, self._home, self._builds = " ".join(version.split()[:2]), home, 0
        self.data, self.program = home / "data", self._moved(programs / "postgres")
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL will not run as root
        self.program.parent.mkdir(parents=True)
        shutil.copy(programs / "postgres", self.program)
        self._hand_over()
        settings = "-U", "treecompile", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"
        try:
            self._run([programs / "initdb", "-D", self.data, *settings], "", _START_SECONDS)
        except ExecutionError as error:
            raise ToolError(f"cannot start PostgreSQL: {error}") from error
        self._setup = ""

    def install(self, folder: Path, name: str) -> None:
        self._builds += 1
        root = f"DESTDIR={self._moved(Path('/'))}"
        make(folder, self._home / f"{self._builds}", "install", root, f"PG_CONFIG={self._config}")
        self.link_installed_files()
        self._setup += f'CREATE EXTENSION "{name.lower()}";\n'

    def link_installed_files(self) -> None:
        """Link to PostgreSQL's own files, but never to the folder that extensions go into."""
        for folder in self._libraries, self._shared / "extension":
            self._moved(folder).mkdir(parents=True, exist_ok=True)
        for entry in *self._libraries.iterdir(), *self._shared.iterdir():
            if not os.path.lexists(link := self._moved(entry)):
                link.symlink_to(entry)

    def select(
        self, values: Sequence[str], columns: Mapping[str, list[Any]], seconds: float
    ) -> list[Any]:
        """Evaluate the first expression on every row of these cells, then the second, and so on."""
        rows = enumerate(zip(*columns.values(), strict=True))
        lines = (",".join(map(_csv_field, (number, *row))) + "\n" for number, row in rows)
        (self._home / "cells.csv").write_bytes("".join(lines).encode())
        declared = ", ".join(f"{name} {_type(cells)}" for name, cells in columns.items())
        home = str(self._home).replace("'", "''")
        script = [f"CREATE TABLE cells (place int, {declared})"]
        script += [f"COPY cells FROM '{home}/cells.csv' CSV"]
        script += [
            f"COPY (SELECT json_agg({x} ORDER BY place) FROM cells) TO '{home}/{at}.json' CSV"
            for at, x in enumerate(values)
        ]
        self._hand_over()
        settings = "-F", "-c", "exit_on_error=on", "-c", "jit=off"
        statements = self._setup + ";\n".join(script) + ";\n"
        self._run(
            [self.program, "--single", "-D", self.data, *settings, "postgres"], statements, seconds
        )
        files = (self._home / f"{at}.json" for at in range(len(values)))
        return [x for file in files for x in json.loads(_csv_text(file))]

    def _moved(self, path: Path) -> Path:
        return self._home / "root" / path.relative_to(path.anchor)

    def _hand_over(self) -> None:
        """Root's files go to the user who runs the server. A link's target stays as it is."""
        if self.user:
            shutil.chown(self._home, self.user)
            for path in filterfalse(Path.is_symlink, self._home.rglob("*")):
                shutil.chown(path, self.user)

    def _run(self, command: Sequence[str | Path], script: str, seconds: float) -> None:
        try:
            done = subprocess.run(
                command, input=script.encode(), capture_output=True, timeout=seconds,
                cwd=self._home, user=self.user, env={"PATH": os.defpath},
            )  # fmt: skip
        except subprocess.TimeoutExpired:
            raise ExecutionError(f"{self.name} did not finish in {seconds:.0f} seconds") from None
        if done.returncode != 0:
            refuse_full_disk(said := done.stderr.decode(errors="replace"))
            lines = said.splitlines() or [f"it ended with status {done.returncode}"]
            cause = next((x.split("FATAL:")[1] for x in lines if "FATAL:" in x), lines[0])
            raise ExecutionError(f"{self.name} failed: {printable(cause.strip()[:300])}")


def _type(cells: list[Any]) -> str:
    return "text" if any(isinstance(cell, str) for cell in cells) else "float8"


def _csv_field(cell: object) -> str:
    return "" if cell is None else '"' + str(cell).replace('"', '""') + '"'


def _csv_text(file: Path) -> str:
    """Return the only field of a CSV file."""
    text = file.read_text(encoding="utf-8").strip()
    return text[1:-1].replace('""', '"') if text.startswith('"') else text
