"""The workspace folder: its lock, its config, and the only way from a name to a path."""

import contextlib
import os
import stat
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from session_memory.domain.config import CONFIG_FILE, Config, parse_config
from session_memory.domain.errors import StorageError
from session_memory.system.files import replace_file
from session_memory.system.settings import read_object

SEARCHED_FOLDERS = ("memories", "memory", "conversations", "pruned", "topics")
MEMORY_FILE = "MEMORY.md"
RECENT_FILE = "RECENT_EVENTS.md"
CHANGES_FILE = ".changes"
MAX_FILE_BYTES = 50_000_000

_LOCK_SECONDS = 60
_MAX_CHANGES_BYTES = 64_000

Signature = tuple[int, int, int, int]


def signature(status: os.stat_result) -> Signature:
    """Changes whenever the file does. The change time catches tools that put the old modification time back."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


class Workspace:
    def __init__(self, root: Path) -> None:
        try:
            root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"workspace: {root} cannot be used as a folder: {error.strerror}.") from None
        self.root = root.resolve()
        self._threads = threading.RLock()
        self._processes = filelock.FileLock(self.root / ".lock", _LOCK_SECONDS, thread_local=False, poll_interval=0.002)
        self._config: tuple[Signature | None, Config] = (None, Config())

    def path(self, name: str) -> Path:
        """No link is followed, wherever it leads: a cloned repository may bring any link with it."""
        path = self.root / name
        if os.path.normcase(os.path.realpath(path)) != os.path.normcase(path) or not path.is_relative_to(self.root):
            raise StorageError(
                f"{name} is a link, or behind one, and links are not followed. Put the real thing there."
            )
        return path

    def status(self, name: str) -> os.stat_result | None:
        """None when there is no such file."""
        try:
            status = self.path(name).lstat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not stat.S_ISREG(status.st_mode):
            raise StorageError(f"{name} is not an ordinary file. Move it away.")
        return status

    def read(self, name: str) -> bytes:
        """Empty when there is no such file."""
        try:
            status = self.status(name)
            if status and status.st_size > MAX_FILE_BYTES:
                raise StorageError(f"{name} is over the limit of 50 MB and was skipped. Split it.")
            return (self.root / name).read_bytes() if status else b""
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise StorageError(f"{name} cannot be read: {error.strerror}.") from None

    def read_text(self, name: str) -> str:
        return decode(name, self.read(name))

    def replace(self, name: str, text: str) -> None:
        """Call with the lock held."""
        replace_file(self.path(name), text.encode())
        self.announce([name])

    def announce(self, names: Iterable[str]) -> None:
        """List changed files where every process looks on every call, which spares them a scan of all files."""
        status = self.status(CHANGES_FILE)
        with (self.root / CHANGES_FILE).open("wb" if status and status.st_size > _MAX_CHANGES_BYTES else "ab") as file:
            file.write(b"".join(os.fsencode(name) + b"\n" for name in names))

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Keep out other writers. The system frees the lock when its holder dies, so it is never stale."""
        try:
            with self._threads:
                self.status(".lock")
                with self._processes:
                    yield
        except filelock.Timeout:
            raise StorageError(f"{self.root}: another process has held .lock for {_LOCK_SECONDS} s. End it.") from None
        except OSError as error:
            raise StorageError(f"{error.filename or self.root} cannot be written: {error.strerror}.") from error

    def config(self) -> Config:
        try:
            status = self.status(CONFIG_FILE)
        except StorageError as error:
            return Config(warnings=(str(error),))
        if status is None:
            return Config()
        if signature(status) != self._config[0]:
            self._config = (signature(status), parse_config(read_object(self.root / CONFIG_FILE)))
        return self._config[1]

    def keep_out_of_git(self) -> None:
        wanted = [b".lock", CHANGES_FILE.encode(), b".*.tmp", b"recovered/", b"audit/"]
        if self.config().file_per_machine:
            wanted.append(RECENT_FILE.encode())
        if set(wanted) <= set(self.read(".gitignore").split()):
            return
        with self.lock():
            present = self.read(".gitignore")
            missing = [line for line in wanted if line not in present.split()]
            replace_file(self.path(".gitignore"), b"".join(line + b"\n" for line in [*present.splitlines(), *missing]))


def decode(name: str, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise StorageError(f"{name} is not UTF-8 and was skipped. Save it as UTF-8.") from None
