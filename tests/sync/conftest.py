"""A real PostgreSQL in a scratch folder, and an emulator of AgentCore on loopback.

A test that takes `machine` or `hub` runs against both, unless it also takes `urls`, `sql` or `agentcore`. As on a
managed server, the owner of the hub in PostgreSQL is no superuser.
"""

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import botocore.loaders
import botocore.session
import httpx2
import psycopg
import pytest

from session_memory import Memory
from session_memory.domain.access import Member
from session_memory.sync import hubs
from session_memory.sync.exchange import sync_once
from tests.support import eventually, need, serving
from tests.sync.gateway import Gateway
from tests.sync.hubs import AgentCoreHub, PostgresHub
from tests.sync.relay import Relay
from tests.team.cases import MEMBERS

EMULATOR = Path(__file__).parent / "emulator/.venv/bin/ministack"
SERVICE_MODELS = botocore.loaders.create_loader()  # reading them for each connection would double the tests' time


def pytest_generate_tests(metafunc):
    taken = set(metafunc.fixturenames)
    if "hub" in taken:
        only = ["agentcore"] if "agentcore" in taken else ["postgres"] if "urls" in taken else None
        metafunc.parametrize("hub", only or ["postgres", "agentcore"], indirect=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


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
        self.port = free_port()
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
    return {None: owner} | {name: admin.add_member(Member.of(name, *MEMBERS[name])).access for name in MEMBERS}


@pytest.fixture
def relay(cluster):
    with Relay(cluster.port) as relay:
        yield relay


@pytest.fixture
def sql(urls):
    with contextlib.ExitStack() as stack:
        yield lambda name: stack.enter_context(contextlib.closing(psycopg.connect(urls[name], autocommit=True)))


@pytest.fixture(scope="session")
def emulator(tmp_path_factory):
    """Left to itself it would listen on every interface, and remove Docker's containers."""
    need(EMULATOR.exists(), "the AgentCore emulator, from tests/sync/emulator/install")
    folder, port = tmp_path_factory.mktemp("emulator"), free_port()
    env = {"BIND_HOST": "127.0.0.1", "GATEWAY_PORT": str(port), "SFTP_ENABLED": "0", "IOT_MTLS_ENABLED": "0"}
    env |= {"DOCKER_HOST": f"unix://{folder}/none.sock", "HOME": str(folder), "TMPDIR": str(folder)}
    env |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        subprocess.Popen([EMULATOR], env=env, cwd=folder, **quiet) as process,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):

        def answers():
            with contextlib.suppress(httpx2.TransportError):
                return client.get("/_ministack/health").is_success

        try:
            eventually(answers)
            yield client
        finally:
            process.kill()


@pytest.fixture
def pass_time(monkeypatch):
    """Move on the clock by which records are stamped and listed. The dates of entries stay as they are."""

    def pass_time(**span):
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + timedelta(**span).total_seconds())

    return pass_time


@pytest.fixture
def agentcore(emulator, pass_time, home, monkeypatch):
    monkeypatch.setattr(botocore.session, "create_loader", lambda _: SERVICE_MODELS)
    gateway = Gateway(emulator)
    with serving(gateway.handler()) as url:
        hub = AgentCoreHub(str(emulator.base_url), gateway, url, pass_time)
        with contextlib.closing(hub):
            for name, (role, projects) in MEMBERS.items():
                hub.add_member(name, role, projects)
            gateway.requests.clear()
            yield hub
    assert gateway.breaches == []


@pytest.fixture
def hub(request):
    if request.param == "postgres":
        return PostgresHub(request.getfixturevalue("urls"))
    return request.getfixturevalue("agentcore")


@pytest.fixture
def be(hub, monkeypatch):
    """Give this process a member's settings, for syncing in the background."""

    def be(name):
        for key, value in hub.settings(name).items():
            monkeypatch.setenv(key, value)

    return be


@pytest.fixture
def machine(hub, tmp_path):
    """A new workspace of a member's, with a `sync` method."""
    numbers = itertools.count()

    def machine(name):
        def sync():
            with hub.as_member(name) as url:
                return sync_once(memory, url)

        memory = stack.enter_context(Memory(tmp_path / f"machine{next(numbers)}", background=False))
        memory.sync = sync
        memory.share = lambda text, **more: memory.record("Context", text, scope="project", project="atlas", **more)
        return memory

    with contextlib.ExitStack() as stack:
        yield machine
