"""Reaching the user's language model: an OpenAI-compatible endpoint, or a command that reads stdin."""

from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import Any

from session_memory.consolidation import command
from session_memory.consolidation.answers import UnusableAnswerError
from session_memory.domain import arguments
from session_memory.domain.errors import InputError
from session_memory.system import endpoint
from session_memory.system.settings import setting

Ask = Callable[[str, dict[str, Any]], str]  # is given a prompt and the answer's JSON Schema, and returns the answer

_TIMEOUT = "SESSION_MEMORY_LLM_TIMEOUT"
_USUAL_SECONDS = 180  # a local model on a laptop may need minutes for a batch
_SECONDS_RANGE = (0.1, 86_400)
_RETRIES = 2  # hosted models often answer "busy" once


def configured() -> Ask | None:
    """Return the function that asks the model, if the user has named one."""
    seconds = arguments.number(_TIMEOUT, setting(_TIMEOUT), _USUAL_SECONDS, *_SECONDS_RANGE)
    url = setting("SESSION_MEMORY_LLM_URL")
    if url:
        model = setting("SESSION_MEMORY_LLM_MODEL")
        if not model:
            raise InputError("SESSION_MEMORY_LLM_MODEL: missing. Name the model at SESSION_MEMORY_LLM_URL.")
        return partial(_ask_endpoint, url, model, seconds)
    line = setting("SESSION_MEMORY_LLM_COMMAND")
    if not line:
        return None
    return lambda prompt, _schema: command.ask(line, seconds, prompt)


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
            raise UnusableAnswerError("The model's answer was cut off. Give the model a larger context.")
        return str(choice.message.content or "")
