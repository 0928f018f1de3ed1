"""A private PostgreSQL server, in a temporary folder and on a Unix socket, until Python exits."""

import atexit
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path


@cache
def find_programs():
    """The folder of the server's programs, which Debian keeps off the path, or None."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found).resolve().parent if found and os.name == "posix" else None


@cache
def connection():
    import psycopg

    stack = ExitStack()
    atexit.register(stack.close)
    # A TemporaryDirectory may remove itself at exit before the server has been stopped.
    folder = tempfile.mkdtemp(dir="/tmp")
    stack.callback(shutil.rmtree, folder)
    user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
    if user:
        shutil.chown(folder, user)

    def run(program, *arguments):
        command = [find_programs() / program, "--pgdata", f"{folder}/data", *arguments]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-locale")
    settings = f"-F -k {folder} -p 5432 -c listen_addresses='' -c timezone=UTC -c jit=off"
    run("pg_ctl", "start", "--log", f"{folder}/log", "--options", settings)
    stack.callback(run, "pg_ctl", "stop", "--mode=immediate")
    address = {"host": folder, "hostaddr": "", "port": 5432, "user": "test", "dbname": "postgres"}
    return stack.enter_context(psycopg.connect(**address, autocommit=True, prepare_threshold=None))
