"""Where a command's log goes. The library only logs, under the name `session_memory`, and leaves that to its host."""

import contextlib
import copy
import logging
from collections.abc import Iterator
from pathlib import Path

from session_memory.domain.errors import InputError
from session_memory.domain.printing import printable
from session_memory.system.settings import setting

_DEBUG_LOG = "SESSION_MEMORY_DEBUG_LOG"
_DEBUG_LAYOUT = "%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"
_LONGEST_CAUSE = 200  # characters; an error may carry a whole file's bytes
_product = logging.getLogger("session_memory")


class _OneLine(logging.Formatter):
    """Names an error's cause, and leaves its traceback to the debug log."""

    def format(self, record: logging.LogRecord) -> str:
        short = copy.copy(record)
        short.msg = record.getMessage()
        if record.exc_info:
            cause = repr(record.exc_info[1])[:_LONGEST_CAUSE]
            short.msg += f" ({cause})"
        short.args = None
        short.exc_info = None
        short.exc_text = None
        return printable(super().format(short))


@contextlib.contextmanager
def command_log() -> Iterator[None]:
    """For the length of a command, print warnings on stderr, and append all messages to the debug log if one is set."""
    show_messages(logging.StreamHandler(), logging.WARNING, "session-memory: %(message)s")
    _open_debug_log()
    try:
        yield
    finally:
        _product.setLevel(logging.NOTSET)
        for handler in list(_product.handlers):
            _product.removeHandler(handler)
            handler.close()


def show_messages(handler: logging.Handler, level: int, layout: str) -> None:
    """Send the messages from `level` up to this handler, one line each, in place of where they went before."""
    for earlier in list(_product.handlers):
        if isinstance(earlier.formatter, _OneLine):
            _product.removeHandler(earlier)
    handler.setFormatter(_OneLine(layout))
    _attach(handler, level)


def _open_debug_log() -> None:
    """A log that cannot be had must not stop a server or a hook."""
    try:
        name = setting(_DEBUG_LOG)
    except (InputError, OSError):
        return  # whatever needs a setting says what is wrong with that file
    if not name:
        return
    try:
        path = Path(name).expanduser()
        if not path.exists():
            path.touch(mode=0o600)  # a traceback may quote recorded text
        handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
    except (OSError, RuntimeError, ValueError) as error:  # also an unknown ~user, or a NUL in the name
        _product.warning("%s: %r cannot be written. Name another file.", _DEBUG_LOG, name, exc_info=error)
        return
    handler.setFormatter(logging.Formatter(_DEBUG_LAYOUT))
    _attach(handler, logging.DEBUG)


def _attach(handler: logging.Handler, level: int) -> None:
    handler.setLevel(level)
    _product.addHandler(handler)
    _product.setLevel(min(level, _product.getEffectiveLevel()))
