"""Running an extension in SQLite's shell, since Python's own SQLite may be unable to load one."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ....support.errors import ExecutionError
from ...c.compiler import first_error, run_program
from .building import make, require_program


class PrivateSQLite:
    """A database file in the folder `home`."""

    def __init__(self, home: Path) -> None:
        self._home, self._loads = home, list[str]()
        self._shell = require_program("sqlite3", "install SQLite's shell")
        self.database = home / "rows.db"
        self.name = f"SQLite {run_program([self._shell, '-version'], home)[1].split()[0]}"

    def install(self, folder: Path, name: str) -> None:
        copy = f"build{len(self._loads)}"
        make(folder, self._home / copy)
        self._loads.append(f".load ./{copy}/{name}.so")

    def command(self, *statements: str) -> list[str]:
        """Return a shell command, to start in `home`, that loads the extensions and runs SQL."""
        options = "-batch", "-init", "/dev/null"
        return [self._shell, *options, self.database.name, *self._loads, *statements]

    def select(
        self, values: Sequence[str], columns: Mapping[str, list[Any]], seconds: float
    ) -> list[Any]:
        """Evaluate the first expression on every row of these cells, then the second, and so on."""
        with closing(sqlite3.connect(self.database)) as connection:
            with connection:
                connection.execute(f"CREATE TABLE cells ({', '.join(columns)})")
                insert = f"INSERT INTO cells VALUES ({', '.join('?' * len(columns))})"
                connection.executemany(insert, zip(*columns.values(), strict=True))
            script = ["CREATE TABLE answers (value);"]
            script += [f"INSERT INTO answers SELECT {x} FROM cells ORDER BY rowid;" for x in values]
            (self._home / "script.sql").write_text("\n".join(script), encoding="utf-8")
            command = self.command(".bail on", ".read script.sql")
            status, output = run_program(command, self._home, seconds)
            if status != 0:
                raise ExecutionError(f"{self.name} failed: {first_error(status, output)}")
            return [x for (x,) in connection.execute("SELECT value FROM answers ORDER BY rowid")]
