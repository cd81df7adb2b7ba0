"""Throwaway PostgreSQL and MariaDB servers at default settings, each on a socket of its own."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

_START_SECONDS = 60


class AbsentError(Exception):
    """A server or its driver is not installed."""


@contextmanager
def postgres_server():
    """Yield the URL of a new server."""
    psycopg = driver("psycopg")
    initdb = _program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
    user = "nobody" if os.getuid() == 0 else None  # PostgreSQL will not run as root
    with _folder(user) as folder:
        data = folder / "data"
        create = [initdb, "-D", data, "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [*create, "--no-locale"], user=user, cwd=folder, check=True, capture_output=True
        )
        url = f"postgresql://tester@/postgres?host={folder}"
        serve = [initdb.with_name("postgres"), "-D", data, "-k", folder, "-h", "", "-F"]
        with _serving(serve, folder, user, signal.SIGQUIT, lambda: psycopg.connect(url).close()):
            yield url


@contextmanager
def mariadb_server():
    """Yield the URL of a new server."""
    pymysql = driver("pymysql")
    server = _program("mariadbd", Path("/usr/sbin"))
    with _folder(None) as folder:
        socket = folder / "socket"

        def create_database():
            with pymysql.connect(unix_socket=str(socket), user="tester") as connection:
                connection.query("CREATE DATABASE scratch CHARACTER SET utf8mb4")

        (folder / "data").mkdir()
        serve = [server, "--no-defaults", f"--datadir={folder / 'data'}", f"--socket={socket}"]
        serve += ["--skip-networking", "--skip-grant-tables", f"--tmpdir={folder}"]
        serve += ["--user=root"] if os.getuid() == 0 else []
        install = [_program("mariadb-install-db"), *serve[1:3], "--skip-test-db"]
        subprocess.run(install, check=True, capture_output=True)
        with _serving(serve, folder, None, signal.SIGKILL, create_database):
            yield f"mysql://tester@/scratch?unix_socket={socket}"


def driver(name):
    try:
        return import_module(name)
    except ImportError as error:
        raise AbsentError(f"needs the {name} package") from error


def _program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if found is None:
        raise AbsentError(f"needs {name} on PATH")
    return Path(found).resolve()


@contextmanager
def _folder(owner):
    # Not pytest's folder: a socket's path must be short, and another user must reach it.
    with tempfile.TemporaryDirectory(prefix="treecompile-") as folder:
        if owner:
            shutil.chown(folder, owner)
        yield Path(folder)


@contextmanager
def _serving(command, folder, user, stop_signal, connect):
    log = folder / "log"
    with log.open("w") as stream:
        server = subprocess.Popen(command, user=user, cwd=folder, stdout=stream, stderr=stream)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while True:
            try:
                connect()
                break
            except Exception as error:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the server did not start:\n{log.read_text()}") from error
                time.sleep(0.1)
        yield
    finally:
        server.send_signal(stop_signal)
        server.wait()
