"""Where a command's log goes. The library only logs, under the name `session_memory`, and leaves that to its host."""

import copy
import logging
from pathlib import Path

from session_memory.domain.errors import InputError
from session_memory.system.settings import setting

_DEBUG_LOG = "SESSION_MEMORY_DEBUG_LOG"
_DEBUG_FORMAT = "%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"


class _OneLine(logging.Formatter):
    """Names an error's cause, and leaves its traceback to the debug log."""

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if record.exc_info:
            message += f" ({record.exc_info[1]!r:.200})"
        short = copy.copy(record)
        short.msg = message
        short.args = None
        short.exc_info = None
        short.exc_text = None
        return super().format(short)


def log_to(handler: logging.Handler, level: int, layout: str) -> None:
    """Send the product's messages from `level` up to a handler, one line each."""
    handler.setFormatter(_OneLine(layout))
    _attach(handler, level)


def start_debug_log() -> None:
    """Append every message, with its traceback, to the file that SESSION_MEMORY_DEBUG_LOG names, if it names one."""
    name = setting(_DEBUG_LOG)
    if not name:
        return
    try:
        handler = logging.FileHandler(Path(name).expanduser(), encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise InputError(f"{_DEBUG_LOG}: {name} cannot be written: {error.strerror}. Name another file.") from None
    handler.setFormatter(logging.Formatter(_DEBUG_FORMAT))
    _attach(handler, logging.DEBUG)


def _attach(handler: logging.Handler, level: int) -> None:
    logger = logging.getLogger("session_memory")
    handler.setLevel(level)
    logger.addHandler(handler)
    logger.setLevel(min(level, logger.getEffectiveLevel()))
