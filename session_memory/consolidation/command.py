"""Asking a language model through the user's command, and knowing when we run beneath that command ourselves."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO

from session_memory.consolidation.agent_flags import with_agent_flags
from session_memory.domain.errors import InputError, SessionMemoryError
from session_memory.system.settings import CONSOLIDATING

_FOLDER_PREFIX = "session-memory-model-"
_OUR_FOLDER = re.compile(rf"{_FOLDER_PREFIX}\w{{8}}\.tmp")  # `tempfile` picks the eight characters
_KILL_SECONDS = 10  # a killed process ends at once, unless it is stuck in the kernel
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")  # a terminal's escape sequences, which some commands print


def ask(command: str, seconds: float, prompt: str) -> str:
    """Run the command with the prompt on its stdin, and return what it prints. It is killed after `seconds`."""
    try:
        given = [word.strip('"') for word in shlex.split(command, posix=os.name != "nt")]  # Windows keeps the quotes
        words = with_agent_flags(given)
        status, answer = _run(words, seconds, prompt)
    except subprocess.TimeoutExpired:
        raise SessionMemoryError(f"The model's command timed out after {seconds:g} s.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"SESSION_MEMORY_LLM_COMMAND cannot be run: {error}.") from None
    if status:
        advice = "Try it in a shell."
        if words != given:
            advice += " An old version may not know the flags that session-memory adds, so update it too."
        raise SessionMemoryError(f"The model's command exited with status {status}. {advice}")
    return _COLOURS.sub("", answer)


def is_beneath_model(folder: str | None = None) -> bool:
    """Say whether the model's command started this process, or works in this folder, as a hook's caller does.

    Some agents pass on only the variables that they know, so the command's folder is a second sign.
    """
    if CONSOLIDATING in os.environ:
        return True
    folders = [folder] if folder else []
    with contextlib.suppress(OSError):  # the current folder may have been deleted
        folders.append(os.getcwd())
    return any(_OUR_FOLDER.fullmatch(part) for each in folders for part in Path(each).parts)


def _run(words: list[str], seconds: float, prompt: str) -> tuple[int, str]:
    # The folder is empty, so that an agent finds no project to act on. The files have no name, and unlike pipes they
    # cannot be kept open, or left unread, by a child that outlives the command.
    with (
        tempfile.TemporaryDirectory(".tmp", _FOLDER_PREFIX, ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stdin,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stdout,
    ):
        stdin.write(prompt)
        stdin.seek(0)
        process = _start(words, folder, stdin, stdout)
        try:
            status = process.wait(seconds)
        except BaseException:
            _kill_with_children(process)
            raise
        stdout.seek(0)
        return status, stdout.read()


def _start(words: list[str], folder: str, stdin: IO[str], stdout: IO[str]) -> "subprocess.Popen[bytes]":
    program, *rest = words
    return subprocess.Popen(
        [os.path.abspath(shutil.which(program) or program), *rest],
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env=os.environ | {CONSOLIDATING: "1"},
        start_new_session=True,
    )


def _kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=_KILL_SECONDS)
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait(_KILL_SECONDS)
