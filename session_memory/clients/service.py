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
from session_memory.clients.user_files import write_user_file
from session_memory.domain.errors import SessionMemoryError
from session_memory.system.settings import workspace_key

# A service starts with next to no environment. These say where programs, settings and caches are; none is a secret.
_PASSED_VARIABLES = [
    "PATH",
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "HF_HOME",
    "SESSION_MEMORY_CACHE",
    "SESSION_MEMORY_EMBEDDINGS",
]

# The pause before a crashed service starts again, so that one which keeps crashing does not spin.
_RESTART_SECONDS = 60
# Consolidation can wait, so it gives way to the user's own programs.
_NICENESS = 10
# systemctl and launchctl may wait for a service to stop. The message for a timeout says "two minutes".
_COMMAND_SECONDS = 120
# launchd does not say when an agent has stopped, so it is asked this often, for this long.
_UNLOAD_POLL_SECONDS = 0.2
_UNLOAD_SECONDS = 30

_ALTERNATIVE = "Have your scheduler run `session-memory consolidate`, or keep `session-memory daemon run` running."


class Service(ABC):
    """The background service of one workspace, whether or not it is installed.

    A method raises SessionMemoryError if the system's service manager refuses or does not answer.

    Attributes:
        program: The command that drives the service manager.
        workspace: The workspace that the service consolidates.
        name: The name by which the service manager knows the service.
        log: The file that the service logs to.
    """

    program: str

    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self.name = f"session-memory-{workspace_key(workspace)}"
        self.log = platformdirs.user_log_path("session-memory", appauthor=False) / f"{self.name}.log"

    @property
    @abstractmethod
    def file(self) -> Path:
        """The file that defines the service. It exists while the service is installed."""

    @abstractmethod
    def is_running(self) -> bool:
        """Return whether the service is running now."""

    @abstractmethod
    def stop(self) -> None:
        """Stop the service, now and at later logins. It stays installed."""

    @abstractmethod
    def _definition(self, command: list[str], environment: dict[str, str]) -> bytes:
        """Return the content of the service's file."""

    @abstractmethod
    def _launch(self) -> None:
        """Have the file read again, and start the service afresh, now and at each login."""

    def start(self, *, restart: bool = False) -> None:
        """Install the service and run it, now and at each login.

        A service that is already running as it would be defined is left alone, unless `restart` is set.
        """
        command = [*lasting_command(self.workspace), "daemon", "run", "--log", str(self.log)]
        environment = {name: os.environ[name] for name in _PASSED_VARIABLES if os.environ.get(name)}
        definition = self._definition(command, environment)
        installed = self.file.read_bytes() if self.file.exists() else None
        if definition == installed and not restart and self.is_running():
            return
        self.log.parent.mkdir(parents=True, exist_ok=True)
        write_user_file(self.file, definition)
        try:
            self._launch()
        except SessionMemoryError:
            if installed is None:
                self.file.unlink()
            raise

    def remove(self) -> None:
        """Stop and uninstall the service. Its log stays."""
        self.stop()
        self.file.unlink()

    def _tell(self, *arguments: str) -> None:
        """Give the service manager an order, which must succeed."""
        result = self._run(*arguments)
        if result.returncode != 0:
            reason = result.stderr.strip().rstrip(".")
            raise SessionMemoryError(f"`{' '.join(result.args)}` failed: {reason}. {_ALTERNATIVE}")

    def _ask(self, *arguments: str) -> str:
        """Return the service manager's answer to a question, or an empty string if it exits with an error."""
        result = self._run(*arguments)
        return result.stdout if result.returncode == 0 else ""

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [self.program, *arguments]
        try:
            return subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_COMMAND_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise SessionMemoryError(f"`{' '.join(command)}` did not answer in two minutes.") from None


class SystemdUnit(Service):
    """The service as a systemd user unit, on Linux."""

    program = "systemctl"

    @property
    def file(self) -> Path:
        """The unit's file, among the user's own units."""
        return platformdirs.user_config_path("systemd") / "user" / f"{self.name}.service"

    def is_running(self) -> bool:
        """Return whether the unit is active."""
        return self._ask("--user", "is-active", self.file.name).strip() == "active"

    def stop(self) -> None:
        """Stop and disable the unit."""
        self._tell("--user", "disable", "--now", self.file.name)

    def remove(self) -> None:
        """Stop and uninstall the unit, and have systemd forget it."""
        super().remove()
        self._tell("--user", "daemon-reload")

    def _definition(self, command: list[str], environment: dict[str, str]) -> bytes:
        program = _systemd_quoted(command[0])
        # systemd expands $ in the arguments alone.
        arguments = [_systemd_quoted(word).replace("$", "$$") for word in command[1:]]
        variables = [_systemd_quoted(f"{name}={value}") for name, value in environment.items()]
        lines = [
            "[Unit]",
            "Description=session-memory background consolidation",
            "",
            "[Service]",
            f"ExecStart={program} {' '.join(arguments)}",
            *(f"Environment={variable}" for variable in variables),
            "Restart=on-failure",
            f"RestartSec={_RESTART_SECONDS}",
            f"Nice={_NICENESS}",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return os.fsencode("\n".join(lines) + "\n")

    def _launch(self) -> None:
        self._tell("--user", "daemon-reload")
        self._tell("--user", "enable", self.file.name)
        self._tell("--user", "restart", self.file.name)


def _systemd_quoted(word: str) -> str:
    # systemd expands % everywhere.
    return json.dumps(word, ensure_ascii=False).replace("%", "%%")


class LaunchdAgent(Service):
    """The service as a launchd agent, on macOS."""

    program = "launchctl"

    @property
    def file(self) -> Path:
        """The agent's property list, among the user's own agents."""
        return Path.home() / "Library/LaunchAgents" / f"{self.name}.plist"

    def is_running(self) -> bool:
        """Return whether the agent is loaded and has a process."""
        return "state = running" in self._ask("print", self._target)

    def stop(self) -> None:
        """Disable and unload the agent."""
        self._tell("disable", self._target)
        self._unload()

    def _definition(self, command: list[str], environment: dict[str, str]) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.name,
                "ProgramArguments": command,
                "EnvironmentVariables": environment,
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
                "ThrottleInterval": _RESTART_SECONDS,
                "ProcessType": "Background",
            }
        )

    def _launch(self) -> None:
        self._unload()
        self._tell("enable", self._target)
        self._tell("bootstrap", self._domain, str(self.file))

    def _unload(self) -> None:
        if not self._is_loaded():
            return
        self._tell("bootout", self._target)
        # That may return while the agent is still stopping, and until it has stopped, `bootstrap` fails.
        deadline = time.monotonic() + _UNLOAD_SECONDS
        while self._is_loaded() and time.monotonic() < deadline:
            time.sleep(_UNLOAD_POLL_SECONDS)

    def _is_loaded(self) -> bool:
        return bool(self._ask("print", self._target))

    @property
    def _domain(self) -> str:
        """launchd's name for this user's login session."""
        assert sys.platform != "win32"  # for the type checker: Windows has no getuid
        return f"gui/{os.getuid()}"

    @property
    def _target(self) -> str:
        return f"{self._domain}/{self.name}"


def find_service(workspace: Path) -> Service | None:
    """Return a workspace's service, installed or not, or None if this system has neither systemd nor launchd."""
    for kind in (SystemdUnit, LaunchdAgent):
        if shutil.which(kind.program):
            return kind(workspace)
    return None


def installed_service(workspace: Path) -> Service | None:
    """Return a workspace's service if it is installed, and otherwise None."""
    service = find_service(workspace)
    if service is None or not service.file.exists():
        return None
    return service


def service_for(workspace: Path) -> Service:
    """Return a workspace's service, installed or not. Raises SessionMemoryError if this system cannot run one."""
    service = find_service(workspace)
    if service is None:
        raise SessionMemoryError(
            f"This system has neither systemd nor launchd to run a background service. {_ALTERNATIVE}"
        )
    return service
