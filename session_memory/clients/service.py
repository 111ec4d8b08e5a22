"""`daemon run` as a service of the user's: a systemd unit or a launchd agent, one for each workspace."""

import json
import os
import plistlib
import shutil
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path

import platformdirs

from session_memory.clients.launcher import lasting_command
from session_memory.clients.receipt import write_file
from session_memory.domain.errors import SessionMemoryError
from session_memory.system.settings import workspace_key

# A service starts with next to no environment. These say where programs, settings and caches are; none is a secret.
_PASSED_ON = ["PATH", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "HF_HOME"]
_PASSED_ON += ["SESSION_MEMORY_CACHE", "SESSION_MEMORY_EMBEDDINGS"]
_INSTEAD = "Have your scheduler run `session-memory consolidate`, or keep `session-memory daemon run` running."


class Service(ABC):
    program: str

    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self.name = f"session-memory-{workspace_key(workspace)}"
        self.log = platformdirs.user_log_path("session-memory", appauthor=False) / f"{self.name}.log"

    @property
    @abstractmethod
    def file(self) -> Path: ...

    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def stop(self) -> None:
        """Now and at later logins."""

    @abstractmethod
    def _definition(self, command: list[str], environment: dict[str, str]) -> bytes: ...

    @abstractmethod
    def _launch(self) -> None:
        """Read the file again, and start afresh, now and at each login."""

    def start(self, *, restart: bool = False) -> None:
        command = [*lasting_command(self.workspace), "daemon", "run", "--log", str(self.log)]
        definition = self._definition(command, {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)})
        before = self.file.read_bytes() if self.file.exists() else None
        if definition == before and not restart and self.is_running():
            return
        self.log.parent.mkdir(parents=True, exist_ok=True)
        write_file(self.file, definition)
        try:
            self._launch()
        except SessionMemoryError:
            if before is None:
                self.file.unlink()
            raise

    def remove(self) -> None:
        self.stop()
        self.file.unlink()

    def _call(self, *arguments: str, check: bool = True) -> str:
        command = [self.program, *arguments]
        try:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace", timeout=120
            )
        except subprocess.TimeoutExpired:
            raise SessionMemoryError(f"`{' '.join(command)}` did not answer in two minutes.") from None
        if check and done.returncode:
            raise SessionMemoryError(f"`{' '.join(command)}` failed: {done.stderr.strip().rstrip('.')}. {_INSTEAD}")
        return "" if done.returncode else done.stdout


class SystemdUnit(Service):
    program = "systemctl"

    @property
    def file(self) -> Path:
        return platformdirs.user_config_path("systemd") / "user" / f"{self.name}.service"

    def is_running(self) -> bool:
        return self._call("--user", "is-active", self.file.name, check=False).strip() == "active"

    def stop(self) -> None:
        self._call("--user", "disable", "--now", self.file.name)

    def remove(self) -> None:
        super().remove()
        self._call("--user", "daemon-reload")

    def _definition(self, command: list[str], environment: dict[str, str]) -> bytes:
        def quote(word: str) -> str:
            return json.dumps(word, ensure_ascii=False).replace("%", "%%")

        # systemd expands % everywhere, and $ in the arguments alone.
        start = " ".join([quote(command[0]), *(quote(word).replace("$", "$$") for word in command[1:])])
        variables = "".join(f"Environment={quote(f'{name}={value}')}\n" for name, value in environment.items())
        return os.fsencode(
            "[Unit]\nDescription=session-memory background consolidation\n\n"
            f"[Service]\nExecStart={start}\n{variables}Restart=on-failure\nRestartSec=60\nNice=10\n\n"
            "[Install]\nWantedBy=default.target\n"
        )

    def _launch(self) -> None:
        self._call("--user", "daemon-reload")
        self._call("--user", "enable", self.file.name)
        self._call("--user", "restart", self.file.name)


class LaunchdAgent(Service):
    program = "launchctl"

    @property
    def file(self) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{self.name}.plist"

    def is_running(self) -> bool:
        return "state = running" in self._call("print", self._target, check=False)

    def stop(self) -> None:
        self._call("disable", self._target)
        self._unload()

    def _definition(self, command: list[str], environment: dict[str, str]) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.name,
                "ProgramArguments": command,
                "EnvironmentVariables": environment,
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
                "ThrottleInterval": 60,
                "ProcessType": "Background",
            }
        )

    def _launch(self) -> None:
        self._unload()
        self._call("enable", self._target)
        self._call("bootstrap", self._target.rpartition("/")[0], str(self.file))

    def _unload(self) -> None:
        if self._call("print", self._target, check=False):
            self._call("bootout", self._target)
            # That may return while the agent is still stopping, and until it has, `bootstrap` fails.
            deadline = time.monotonic() + 30
            while self._call("print", self._target, check=False) and time.monotonic() < deadline:
                time.sleep(0.2)

    @property
    def _target(self) -> str:
        assert sys.platform != "win32"
        return f"gui/{os.getuid()}/{self.name}"


def find_service(workspace: Path) -> Service | None:
    kind = next((kind for kind in (SystemdUnit, LaunchdAgent) if shutil.which(kind.program)), None)
    return kind(workspace) if kind else None


def installed_service(workspace: Path) -> Service | None:
    service = find_service(workspace)
    return service if service and service.file.exists() else None


def service_for(workspace: Path) -> Service:
    if service := find_service(workspace):
        return service
    raise SessionMemoryError(f"This system has neither systemd nor launchd to run a background service. {_INSTEAD}")
