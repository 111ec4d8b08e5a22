"""Reaching the user's language model: an OpenAI-compatible endpoint, or a command that reads stdin."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import Any

from session_memory.domain import arguments
from session_memory.domain.errors import InputError, SessionMemoryError
from session_memory.system import endpoint
from session_memory.system.settings import CONSOLIDATING, setting

Ask = Callable[[str, dict[str, Any]], str]  # is given a prompt and the answer's JSON Schema, and returns the answer

_TIMEOUT = "SESSION_MEMORY_LLM_TIMEOUT"
_USUAL_SECONDS = 180  # a local model on a laptop may need minutes for a batch
_SECONDS_RANGE = (0.1, 86_400)
_RETRIES = 2  # hosted models often answer "busy" once
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")  # a terminal's escape sequences, which some commands print


def configured() -> Ask | None:
    """Return the function that asks the model, if the user has named one."""
    seconds = arguments.number(_TIMEOUT, setting(_TIMEOUT), _USUAL_SECONDS, *_SECONDS_RANGE)
    url = setting("SESSION_MEMORY_LLM_URL")
    if url:
        model = setting("SESSION_MEMORY_LLM_MODEL")
        if not model:
            raise InputError("SESSION_MEMORY_LLM_MODEL: missing. Name the model at SESSION_MEMORY_LLM_URL.")
        return partial(_ask_endpoint, url, model, seconds)
    command = setting("SESSION_MEMORY_LLM_COMMAND")
    return partial(_ask_command, command, seconds) if command else None


def _ask_endpoint(url: str, model: str, seconds: float, prompt: str, schema: dict[str, Any]) -> str:
    key = setting("SESSION_MEMORY_LLM_KEY")
    with endpoint.failures("The model"), endpoint.client(url, key, seconds, _RETRIES) as client:
        ask = partial(client.chat.completions.create, model=model, messages=[{"role": "user", "content": prompt}])
        shape = {"name": "answer", "strict": True, "schema": schema}
        try:
            reply = ask(response_format={"type": "json_schema", "json_schema": shape})
        except Exception as error:  # told by its status, since the library's classes are an optional extra
            if getattr(error, "status_code", None) != HTTPStatus.BAD_REQUEST:
                raise
            reply = ask()  # not every server can hold a model to a schema
        choice = reply.choices[0]
        if choice.finish_reason == "length":
            raise SessionMemoryError("The model's answer was cut off. Give the model a larger context.")
        return str(choice.message.content or "")


def _ask_command(command: str, seconds: float, prompt: str, _schema: dict[str, Any]) -> str:
    try:
        # An empty folder, so that an agent's command finds no project to act on.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, _start(command, folder) as process:
            try:
                answer, _ = process.communicate(prompt, seconds)
            except BaseException:
                _kill_with_children(process)
                raise
    except subprocess.TimeoutExpired:
        raise SessionMemoryError(f"The model's command timed out after {seconds:g} s.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"SESSION_MEMORY_LLM_COMMAND cannot be run: {error}.") from None
    if process.returncode:
        raise SessionMemoryError(f"The model's command exited with status {process.returncode}. Try it in a shell.")
    return _COLOURS.sub("", answer)


def _start(command: str, folder: str) -> "subprocess.Popen[str]":
    words = shlex.split(command, posix=os.name != "nt")
    program, *rest = [word.strip('"') for word in words]  # on Windows, `split` keeps the quotes
    return subprocess.Popen(
        [os.path.abspath(shutil.which(program) or program), *rest],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env=os.environ | {CONSOLIDATING: "1"},
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    )


def _kill_with_children(process: "subprocess.Popen[str]") -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
