"""The workspace folder: its lock, its config, and the only way from a name to a path."""

import contextlib
import functools
import os
import stat
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from session_memory.domain.config import CONFIG_FILE, Config, parse_config
from session_memory.domain.errors import BusyError, StorageError
from session_memory.journal.days import CAPTURED_FOLDER, JOURNAL_FOLDERS
from session_memory.system import capture
from session_memory.system.files import replace_file, sync_folder
from session_memory.system.merges import unfinished_merge
from session_memory.system.settings import read_object

SEARCHED_FOLDERS = (*JOURNAL_FOLDERS, "memory", "topics")
MEMORY_FILE = "MEMORY.md"
RECENT_FILE = "RECENT_EVENTS.md"
RECOVERED_FOLDER = "recovered"  # holds copies of that file as a person had edited it
LOCK_FILE = ".lock"
CHANGES_FILE = ".changes"
BLOT = b"\0"  # stands in that file for names that were taken out
MAX_FILE_BYTES = 50_000_000  # a file is read whole, so this bounds the memory that one can take

_LOCK_SECONDS = 60  # a holder that takes longer is taken to be stuck
_LOCK_POLL_SECONDS = 0.002  # a write holds the lock briefly, so a waiting one should try again soon
_MAX_CHANGES_BYTES = 64_000  # then the list starts afresh, which costs each follower one scan
_REMEMBERED_NAMES = 256  # every call asks for the same few files, and making a `Path` costs more than a stat
_JUNCTION = 0xA0000003  # the tag of a folder that Windows treats as a link, but does not call one
_NOT_FOR_GIT = (LOCK_FILE, CHANGES_FILE, ".*.tmp", "recovered/", "audit/")
CAPTURED_GITIGNORE = f"{CAPTURED_FOLDER}/.gitignore"
_IGNORE_ALL = b"# Captured conversations stay on this machine.\n*\n"

Signature = tuple[int, int, int, int]


def signature(status: os.stat_result) -> Signature:
    """Return a value that changes whenever the file does."""
    # The change time catches tools that put the old modification time back.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def decode(name: str, data: bytes) -> str:
    """Return the bytes of the file `name` as text, less any byte order mark. Raise StorageError if it is not UTF-8."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise StorageError(f"{name} is not UTF-8 and was skipped. Save it as UTF-8.") from None


class Workspace:
    """The folder that holds a memory's files.

    Its methods take a file's `name`: the path from `root`, with forward slashes.
    """

    def __init__(self, root: Path, lock_seconds: float | None = None) -> None:
        self.root = root.resolve()
        self._lock_seconds = lock_seconds or _LOCK_SECONDS
        self._threads = threading.RLock()
        self._processes = filelock.FileLock(
            self.root / LOCK_FILE, self._lock_seconds, thread_local=False, poll_interval=_LOCK_POLL_SECONDS
        )
        # One value, so that no thread sees the signature of one file with the config of another.
        self._config: tuple[Signature | None, Config] = (None, Config())

    def create(self) -> bool:
        """Make the folder if it is missing, and say whether it was. Nothing else ever makes it."""
        try:
            was_missing = not self.root.exists()
            self.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"workspace: {self.root} cannot be used as a folder: {error.strerror}.") from None
        return was_missing

    def check_present(self) -> None:
        """Raise StorageError if the folder has gone. Making it again would split the memory in two."""
        if not os.path.isdir(self.root):
            raise StorageError(
                f"{self.root} was moved or deleted while it was open. Move it back, or restart with its new path."
            )

    def merge_in_progress(self) -> int | None:
        """Return a number for the merge or rebase that git has begun in this folder's repository, or else None."""
        return unfinished_merge(self.root)

    def check_no_merge(self, name: str) -> None:
        """Raise StorageError if git is in the middle of a merge, whose abort would undo a change to this file."""
        if self.merge_in_progress() and os.path.lexists(self.root / name):
            raise StorageError(
                f"git is in the middle of a merge or rebase, so {name} is left alone. Finish or abort it."
            )

    def path(self, name: str) -> Path:
        """Return the path for a name. Raise StorageError if it is a link, lies behind one or leaves the workspace.

        No link is followed, wherever it leads: a cloned repository may bring any link with it.
        """
        path, steps = _way_to(self.root, name)
        if steps is None or any(map(_is_link, steps)):
            raise StorageError(
                f"{name} is a link, or behind one, and links are not followed. Put the real thing there."
            )
        return path

    def status(self, name: str) -> os.stat_result | None:
        """Return a file's status, or None when there is no such file. Raise StorageError if it is no ordinary file."""
        try:
            status = self.path(name).lstat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not stat.S_ISREG(status.st_mode):
            raise StorageError(f"{name} is not an ordinary file. Move it away.")
        return status

    def read(self, name: str) -> bytes:
        """Return a file's bytes, or none when there is no such file. Raise StorageError if it cannot be read."""
        try:
            status = self.status(name)
            if status is None:
                return b""
            if status.st_size > MAX_FILE_BYTES:
                raise StorageError(f"{name} is over the limit of 50 MB and was skipped. Split it.")
            path, _ = _way_to(self.root, name)
            return path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise StorageError(f"{name} cannot be read: {error.strerror}.") from None

    def read_text(self, name: str) -> str:
        """Return a file's text, or "" when there is no such file. Raise StorageError if it cannot be read as UTF-8."""
        return decode(name, self.read(name))

    def lossy_lines(self, name: str) -> Iterator[str]:
        """Give the lines of a file of any size and encoding, as far as they are UTF-8. It may raise OSError too."""
        if self.status(name) is None:
            return
        with (self.root / name).open(encoding="utf-8", errors="replace") as file:
            yield from iter(lambda: file.readline(MAX_FILE_BYTES), "")

    def replace(self, name: str, text: str) -> None:
        """Replace a file durably and announce it. Call with the lock held."""
        replace_file(self.path(name), text.encode())
        self.announce([name])

    def delete(self, name: str) -> None:
        """Delete a file durably and announce it. Call with the lock held."""
        path = self.path(name)
        path.unlink()
        sync_folder(path.parent)
        self.announce([name])

    def blot_out_changes(self) -> None:
        """Take the names out of the list of changed files. It keeps its length, by which followers know their place."""
        length = len(self.read(CHANGES_FILE))
        replace_file(self.path(CHANGES_FILE), BLOT * (length + 1) + b"\n", durable=False)

    def announce(self, names: Iterable[str]) -> None:
        """List changed files where every process looks on every call, which spares them a scan of all files."""
        status = self.status(CHANGES_FILE)
        is_full = status is not None and status.st_size > _MAX_CHANGES_BYTES
        with (self.root / CHANGES_FILE).open("wb" if is_full else "ab") as file:
            file.write(b"".join(os.fsencode(name) + b"\n" for name in names))

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Keep out every other writer, thread or process. An OSError inside the block becomes a StorageError.

        The holder may take the lock again. The system frees it when its holder dies, so it is never stale.
        """
        try:
            with self._threads:
                self.check_present()
                self.status(LOCK_FILE)  # raises if it is a link
                with self._processes:
                    yield
        except filelock.Timeout:
            seconds = self._lock_seconds
            raise BusyError(f"{self.root}: another process has held .lock for {seconds:g} s. End it.") from None
        except OSError as error:
            raise StorageError(f"{error.filename or self.root} cannot be written: {error.strerror}.") from error

    def config(self) -> Config:
        """Return the workspace's config, which is read again whenever its file has changed.

        A link or a folder in the file's place gives the defaults and a warning. A wrong value raises InputError.
        """
        try:
            status = self.status(CONFIG_FILE)
        except StorageError as error:
            return Config(warnings=(str(error),))
        if status is None:
            return Config()
        read_at, config = self._config
        if signature(status) != read_at:
            config = parse_config(read_object(self.root / CONFIG_FILE))
            self._config = (signature(status), config)
        return config

    def keep_captured_out_of_git(self) -> None:
        """Have git ignore the folder of captured text, unless the user's settings share it. Call with the lock held.

        The rule stands in the folder itself, where no other `.gitignore` can overrule it.
        """
        is_ignored = self.read(CAPTURED_GITIGNORE) == _IGNORE_ALL
        if not capture.is_shared():
            if not is_ignored:
                replace_file(self.path(CAPTURED_GITIGNORE), _IGNORE_ALL)
                sync_folder(self.root)  # the folder may be new
        elif is_ignored:
            self.path(CAPTURED_GITIGNORE).unlink()

    def keep_out_of_git(self) -> None:
        """Add to `.gitignore` the files that belong to this machine alone. This takes the lock if any is missing."""
        wanted = [pattern.encode() for pattern in _NOT_FOR_GIT]
        if self.config().file_per_machine:
            wanted.append(RECENT_FILE.encode())
        if set(wanted) <= set(self.read(".gitignore").split()):
            return
        with self.lock():
            present = self.read(".gitignore")
            missing = [pattern for pattern in wanted if pattern not in present.split()]
            lines = [*present.splitlines(), *missing]
            replace_file(self.path(".gitignore"), b"".join(line + b"\n" for line in lines))


@functools.lru_cache(maxsize=_REMEMBERED_NAMES)
def _way_to(root: Path, name: str) -> tuple[Path, tuple[str, ...] | None]:
    """Return a name's path, and each step to it below the root. There are none if it leads out of the root."""
    path = root / name
    depth = len(root.parts)
    if path.parts[:depth] != root.parts or ".." in path.parts:
        return path, None
    return path, tuple(os.path.join(*path.parts[: end + 1]) for end in range(depth, len(path.parts)))


def _is_link(path: str) -> bool:
    try:
        status = os.lstat(path)
    except OSError:  # whoever opens it meets the same
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION
