"""Every test gets a scratch home, cache and workspace. Only the model cache is the real user's."""

import json
import os
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from hypothesis import HealthCheck, settings

from session_memory import Memory
from tests.support import COMMAND, serving

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

MODEL_CACHE = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
WITHHELD = ("SESSION_MEMORY_", "XDG_", "CLAUDE", "CODEX", "OPENAI", "PG", "AWS_", "BOTO_", "GIT_DIR", "NO_COLOR")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, set_zone):
    home = tmp_path / "home"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(WITHHELD):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    for name in ("WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("HF_HOME", MODEL_CACHE)
    monkeypatch.setenv("SESSION_MEMORY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS", "off")
    monkeypatch.setenv("no_proxy", ",".join(filter(None, ["127.0.0.1", "localhost", os.environ.get("no_proxy")])))
    # No test may reach AWS: boto3 finds no key and no instance's role, and its calls go to a closed port on loopback.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9")
    monkeypatch.chdir(tmp_path)
    if hasattr(time, "tzset"):
        set_zone("UTC")
    return home


@pytest.fixture
def set_zone():
    with pytest.MonkeyPatch.context() as patch:

        def set_zone(name):
            if not hasattr(time, "tzset"):
                pytest.skip("this system cannot change the time zone of a running process")
            patch.setenv("TZ", name)
            time.tzset()

        yield set_zone
    if hasattr(time, "tzset"):
        time.tzset()


@pytest.fixture
def new_york(set_zone):
    set_zone("America/New_York")


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def write(workspace):
    """Put a file in the workspace, as a person would."""

    def write(name, text):
        path = workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


@pytest.fixture
def memory(workspace):
    with Memory(workspace, background=False) as memory:
        yield memory


@pytest.fixture
def run(workspace):
    """Run the command in a process of its own, on the scratch workspace."""

    def run(*arguments, stdin="", check=True, **env):
        done = subprocess.run(
            [*COMMAND, "--workspace", str(workspace), *map(str, arguments)],
            input=stdin,
            env=os.environ | env,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def start(workspace):
    """Start a command that keeps running. It is killed after the test."""
    processes = []

    def start(*arguments, **env):
        command = [*COMMAND, "--workspace", str(workspace), *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        processes.append(subprocess.Popen(command, env=os.environ | env, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def serve(start):
    """Start a team server on a free port. `call` gives a tool's structure, or None for its error."""

    def serve(*options, **env):
        url = start("serve", "--port", 0, *options, **env).stdout.readline().split()[-1]

        def post(token, method="tools/list", params=None, headers=None):
            given = {"Accept": "application/json, text/event-stream", **(headers or {})}
            given |= {"Authorization": f"Bearer {token}"} if token else {}
            return web.post(
                url, headers=given, json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
            )

        def call(token, tool, /, **arguments):
            reply = post(token, "tools/call", {"name": tool, "arguments": arguments}).raise_for_status()
            return reply.json()["result"].get("structuredContent")

        return SimpleNamespace(url=url, web=web, post=post, call=call)

    with httpx2.Client(trust_env=False, timeout=60) as web:
        yield serve


@pytest.fixture
def endpoint():
    """An OpenAI-compatible server on loopback. Set `answer` to a function from the request to (status, JSON)."""
    state = SimpleNamespace(requests=[], keys=[], headers=[], answer=None, over=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.requests.append(request)
            state.keys.append(self.headers["Authorization"])
            state.headers.append(str(self.headers))
            status, reply = state.answer(request)
            if not state.over.is_set():
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Retry-After-Ms", "1")
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

    with serving(Handler) as url:
        state.url = f"{url}/v1"
        yield state
        state.over.set()


@pytest.fixture
def configure(write):
    return lambda **keys: write(".memory-config.json", json.dumps(keys))


@pytest.fixture
def model(run, monkeypatch):
    """Search by meaning, with the real model; `index` downloads it once."""
    monkeypatch.delenv("SESSION_MEMORY_EMBEDDINGS")
    run("index")


@pytest.fixture
def anyio_backend():
    return "asyncio"
