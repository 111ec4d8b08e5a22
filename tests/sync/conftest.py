"""A real PostgreSQL in a scratch folder. As on a managed server, the hub's owner is no superuser."""

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from session_memory import Memory
from session_memory.domain.access import Member
from session_memory.sync import hubs
from session_memory.sync.exchange import sync_once
from tests.support import eventually, need
from tests.sync.relay import Relay
from tests.team.cases import MEMBERS


class Cluster:
    def __init__(self, programs, folder):
        self.programs, self.data, self.numbers = programs, folder / "data", itertools.count()
        self.user = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root
        (password := folder / "password").write_text("superpass", encoding="utf-8")
        if self.user:
            shutil.chown(folder, "nobody")
        options = [
            "-U",
            "super",
            "-A",
            "scram-sha-256",
            "--pwfile",
            password,
            "-E",
            "UTF8",
            "--locale",
            "C",
            "--no-sync",
        ]
        subprocess.run(
            [programs / "initdb", self.data, *options], check=True, cwd=folder, capture_output=True, **self.user
        )
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.start()
        self.execute("CREATE ROLE owner LOGIN CREATEROLE PASSWORD 'ownerpass' IN ROLE pg_signal_backend")

    def start(self):
        command = [self.programs / "postgres", "-D", self.data, "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        command += ["-c", "fsync=off"]  # only processes crash here, and a recovery would sync every test's database
        self.process = subprocess.Popen(command, cwd=self.data, stderr=subprocess.DEVNULL, **self.user)

        def answers():
            with contextlib.suppress(psycopg.OperationalError):
                return self.execute("SELECT")

        eventually(answers)

    def crash(self):
        """SIGQUIT ends every process at once with no checkpoint, so the next start is a crash recovery."""
        self.process.send_signal(3)
        self.process.wait()

    def execute(self, statement):
        with psycopg.connect(
            f"postgresql://super:superpass@127.0.0.1:{self.port}/postgres", autocommit=True
        ) as database:
            return database.execute(statement)

    def new_database(self):
        self.execute(f"CREATE DATABASE {(name := f'hub{next(self.numbers)}')} OWNER owner")
        return f"postgresql://owner:ownerpass@127.0.0.1:{self.port}/{name}"


@pytest.fixture(scope="session")
def cluster():
    found = [*filter(None, [shutil.which("initdb")]), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    programs = Path(need(os.name != "nt" and found, "PostgreSQL 15 or later, with initdb on PATH")[-1]).resolve().parent
    with tempfile.TemporaryDirectory() as folder:
        yield (cluster := Cluster(programs, Path(folder)))
        cluster.crash()


@pytest.fixture
def urls(cluster):
    """By member; None is the owner."""
    owner = cluster.new_database()
    admin = hubs.admin(owner)
    admin.init()
    return {None: owner} | {name: admin.add_member(Member.of(name, *MEMBERS[name])) for name in MEMBERS}


@pytest.fixture
def relay(cluster):
    with Relay(cluster.port) as relay:
        yield relay


@pytest.fixture
def sql(urls):
    with contextlib.ExitStack() as stack:
        yield lambda name: stack.enter_context(contextlib.closing(psycopg.connect(urls[name], autocommit=True)))


@pytest.fixture
def machine(urls, tmp_path):
    """A new workspace of a member's, with a `sync` method."""
    numbers = itertools.count()

    def machine(name):
        memory = stack.enter_context(Memory(tmp_path / f"machine{next(numbers)}", background=False))
        memory.sync = lambda: sync_once(memory, urls[name])
        memory.share = lambda text, **more: memory.record("Context", text, scope="project", project="atlas", **more)
        return memory

    with contextlib.ExitStack() as stack:
        yield machine
