"""A small MCP client over stdio, and a scratch environment to run servers in.

The SDK's client validates every message, which would be timed along with the server.
"""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Samples = dict[str, list[float]]

_PATIENCE_SECONDS = 300
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
_USERS_OWN = ("SESSION_MEMORY_", "BASIC_MEMORY_", "MCP_", "XDG_")
_HOMES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA")


class BenchmarkError(Exception):
    """Something kept a measurement from being made."""


def timed(action: Callable[..., T], /, *arguments: Any, **named: Any) -> tuple[T, float]:
    """What the action returns, and the milliseconds it took."""
    start = time.perf_counter()
    result = action(*arguments, **named)
    return result, (time.perf_counter() - start) * 1000


class Client:
    """One server process, initialised and ready for calls."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], cwd: Path) -> None:
        self._ids = itertools.count(1)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        self._asked_at: float | None = None
        self._closed = threading.Event()
        self.process = subprocess.Popen(
            argv, env=env, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )
        assert self.process.stdin and self.process.stdout
        self._to_server, self._from_server = self.process.stdin, self.process.stdout
        threading.Thread(target=self._end_if_stuck, daemon=True).start()
        try:
            self.request("initialize", _HELLO)
            self._send(method="notifications/initialized")
        except BaseException:
            self.close()
            raise

    def request(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """The `result` of any JSON-RPC request."""
        number, self._asked_at = next(self._ids), time.monotonic()
        self._send(id=number, method=method, params=params or {})
        for line in self._from_server:
            message = json.loads(line)
            if message.get("id") == number and "method" not in message:
                self._asked_at = None
                if "error" in message:
                    raise BenchmarkError(f"{method}: {message['error']['message']}")
                return message["result"]
        self._log.seek(0)
        last_words = self._log.read()[-1000:].decode(errors="replace")
        raise BenchmarkError(f"{method}: the server exited, or was silent for {_PATIENCE_SECONDS} s.\n{last_words}")

    def call(self, tool: str, /, **arguments: Any) -> Any:
        """A tool's `structuredContent`."""
        return self._result(tool, arguments)["structuredContent"]

    def text(self, tool: str, /, **arguments: Any) -> str:
        """A tool's text blocks."""
        return _text(self._result(tool, arguments))

    def resident_mb(self) -> float | None:
        """Resident memory in MiB, where the system has `ps`."""
        if sys.platform == "win32":
            return None
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])) / 1024

    def close(self) -> None:
        self._closed.set()
        with contextlib.suppress(OSError):
            self._to_server.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.process.kill()
        self.process.wait()
        self._from_server.close()
        self._log.close()

    def _result(self, tool: str, arguments: Mapping[str, Any]) -> Any:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise BenchmarkError(f"{tool}: {_text(result)}")
        return result

    def _send(self, **message: Any) -> None:
        # A server that has exited is reported, with its log, by the read that follows.
        with contextlib.suppress(OSError):
            self._to_server.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._to_server.flush()

    def _end_if_stuck(self) -> None:
        while not self._closed.wait(5):
            if (asked_at := self._asked_at) and time.monotonic() - asked_at > _PATIENCE_SECONDS:
                self.process.kill()


class Scratch:
    """An empty home, cache and workspace under `root`. Only the model cache is the real user's."""

    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self.root, self.home, self.workspace = root, root / "home", root / "workspace"
        self.home.mkdir()
        self.workspace.mkdir()
        self.clients: list[Client] = []
        self.started: list[subprocess.Popen[str]] = []
        user_cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
        self.env = {
            "HF_HOME": str(user_cache / "huggingface"),
            **{name: value for name, value in os.environ.items() if not name.startswith(_USERS_OWN)},
            **dict.fromkeys(_HOMES, str(self.home)),
            "SESSION_MEMORY_CACHE": str(root / "cache"),
            "TZ": "UTC",
            **env,
        }

    def enter(self) -> None:
        """Give this very process the scratch environment for good, so that the library reads no user's settings."""
        os.environ.clear()
        os.environ.update(self.env)

    def command(self, *arguments: str) -> list[str]:
        """The command line of this product on the scratch workspace."""
        return [sys.executable, "-m", "session_memory", "--workspace", str(self.workspace), *arguments]

    def serve(self, argv: Sequence[str] | None = None, **env: str) -> Client:
        """Start a server: this product's, unless `argv` names another."""
        self.clients.append(Client(argv or self.command(), self.env | env, self.root))
        return self.clients[-1]

    def run(self, *arguments: str, stdin: str = "") -> str:
        """Run one of this product's commands, and give what it printed."""
        done = subprocess.run(
            self.command(*arguments), env=self.env, cwd=self.root, input=stdin, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            raise BenchmarkError(f"session-memory {' '.join(arguments)}: {done.stderr.strip()}")
        return done.stdout

    def start(self, *arguments: str) -> str:
        """Start a command that keeps running, and give the first line that it prints."""
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "encoding": "utf-8"}
        self.started.append(process := subprocess.Popen(self.command(*arguments), env=self.env, cwd=self.root, **pipes))
        assert process.stdout
        return str(process.stdout.readline().strip())

    def write(self, name: str, text: str) -> None:
        """Put a file in the workspace."""
        path = self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def configure(self, **keys: Any) -> None:
        self.write(".memory-config.json", json.dumps(keys))


@contextlib.contextmanager
def scratch(**env: str) -> Iterator[Scratch]:
    """A `Scratch` with these extra variables. Its servers are ended and its files removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="memory-benchmark-", ignore_cleanup_errors=True) as root:
        place = Scratch(Path(root).resolve(), env)
        try:
            yield place
        finally:
            for client in place.clients:
                client.close()
            for process in place.started:
                process.kill()
                process.communicate()


def _text(result: Mapping[str, Any]) -> str:
    return "\n".join(block["text"] for block in result["content"] if block["type"] == "text")
