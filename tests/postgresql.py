"""A PostgreSQL cluster of the tests' own, on loopback."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.server import free_port
from tests.shared_data import require


class Cluster:
    def __enter__(self):
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
        require(found[0], "PostgreSQL is not installed")
        self._programs = Path(found[0]).parent
        self._folder = Path(tempfile.mkdtemp(prefix="propense-postgresql-"))
        self._port, self._databases = free_port(), set()
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.getuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=propense", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder} -F -N 200"
        self._run("pg_ctl", "start", "--wait", f"--log={self._folder / 'log'}", f"--options={options}")

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url_for(self, store):
        name = "store_" + hashlib.sha256(str(store).encode()).hexdigest()[:16]
        server = f"postgresql://propense@127.0.0.1:{self._port}"
        if name not in self._databases:
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            self._databases.add(name)
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [self._programs / program, f"--pgdata={self._folder / 'data'}", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)
