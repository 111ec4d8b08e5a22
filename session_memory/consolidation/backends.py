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
from functools import partial
from typing import Any

from session_memory.domain import arguments
from session_memory.domain.errors import InputError, SessionMemoryError
from session_memory.system import endpoint
from session_memory.system.settings import CONSOLIDATING, setting

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")


def configured() -> "partial[str] | None":
    """The function that asks the model, if the user has named one."""
    seconds = arguments.number("SESSION_MEMORY_LLM_TIMEOUT", setting("SESSION_MEMORY_LLM_TIMEOUT"), 180, 0.1, 86_400)
    if url := setting("SESSION_MEMORY_LLM_URL"):
        if not (model := setting("SESSION_MEMORY_LLM_MODEL")):
            raise InputError("SESSION_MEMORY_LLM_MODEL: missing. Name the model at SESSION_MEMORY_LLM_URL.")
        return partial(_ask_endpoint, url, model, seconds)
    command = setting("SESSION_MEMORY_LLM_COMMAND")
    return partial(_ask_command, command, seconds) if command else None


def _ask_endpoint(url: str, model: str, seconds: float, prompt: str, schema: dict[str, Any]) -> str:
    with endpoint.failures("The model"), endpoint.client(url, setting("SESSION_MEMORY_LLM_KEY"), seconds, 2) as client:
        from openai import BadRequestError

        ask = partial(client.chat.completions.create, model=model, messages=[{"role": "user", "content": prompt}])
        shape = {"name": "answer", "strict": True, "schema": schema}
        try:
            reply: Any = ask(response_format={"type": "json_schema", "json_schema": shape})
        except BadRequestError:  # not every server can hold a model to a schema
            reply = ask()
        if reply.choices[0].finish_reason == "length":
            raise SessionMemoryError("The model's answer was cut off. Give the model a larger context.")
        return str(reply.choices[0].message.content or "")


def _ask_command(command: str, seconds: float, prompt: str, _schema: dict[str, Any]) -> str:
    try:
        program, *rest = (word.strip('"') for word in shlex.split(command, posix=os.name != "nt"))
        # An empty folder, so that an agent's command finds no project to act on.
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            subprocess.Popen(
                [os.path.abspath(shutil.which(program) or program), *rest],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=folder,
                env=os.environ | {CONSOLIDATING: "1"},
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            ) as process,
        ):
            try:
                answer = process.communicate(prompt, seconds)[0]
            except BaseException:
                _end(process)
                raise
    except subprocess.TimeoutExpired:
        raise SessionMemoryError(f"The model's command timed out after {seconds:g} s.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"SESSION_MEMORY_LLM_COMMAND cannot be run: {error}.") from None
    if process.returncode:
        raise SessionMemoryError(f"The model's command exited with status {process.returncode}. Try it in a shell.")
    return _COLOURS.sub("", answer)


def _end(process: "subprocess.Popen[str]") -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
