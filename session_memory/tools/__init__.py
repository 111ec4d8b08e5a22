"""The tools, one in each file: its name, description, arguments and reply. The MCP server and `--json` both use them.

A program with a tool-calling loop of its own gives its model `INSTRUCTIONS` and `definitions()`, and answers each of
the model's calls with `call`. Those three names are public, and the rest of this package may change.

A server lists the tools before it loads numpy, so a tool imports `Memory` for type checking only.
"""

import copy
import inspect
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from session_memory.domain.errors import AccessError, InputError, StorageError, quoted
from session_memory.domain.protocol import PROTOCOL
from session_memory.tools import (
    context,
    forget,
    query,
    read,
    recent,
    record,
    record_many,
    save_session,
    status,
    update,
    write_topic,
)
from session_memory.tools.tool import Tool

if TYPE_CHECKING:
    from session_memory.memory import Memory

# For a system prompt. It tells a model when to recall and what to record.
INSTRUCTIONS = PROTOCOL

# In the order in which clients list them, the most used first.
_ALL = (
    context.TOOL,
    query.TOOL,
    record.TOOL,
    recent.TOOL,
    record_many.TOOL,
    read.TOOL,
    update.TOOL,
    forget.TOOL,
    save_session.TOOL,
    write_topic.TOOL,
    status.TOOL,
)
TOOLS = {tool.name: tool for tool in _ALL}


def definitions() -> list[dict[str, Any]]:
    """Return each tool's `name`, `description` and `parameters`, which is a JSON Schema. The caller may change them."""
    return [
        {"name": tool.name, "description": tool.description, "parameters": copy.deepcopy(tool.schema)}
        for tool in TOOLS.values()
    ]


def call(memory: "Memory", name: str, arguments: Mapping[str, Any] | str | None = None) -> str:
    """Run a model's call of a tool, and return the text to give back to the model.

    A call that is wrong or not allowed gives a text that starts with "Error:", so that the model can try again.

    Args:
        memory: The memory to work on. With one from `for_user`, the model can do only what that user can.
        name: The tool's name.
        arguments: Its arguments, named as in its schema: a mapping, or the JSON text of one.

    Raises:
        StorageError: The workspace could not be read or written, which no model can put right.
    """
    if inspect.iscoroutinefunction(memory.query):
        raise TypeError("memory: give a Memory, not an AsyncMemory. In a coroutine, call this with asyncio.to_thread.")
    try:
        tool = tool_named(name)
        reply = tool.call(memory, _as_mapping(arguments))
    except (InputError, AccessError) as error:
        return f"Error: {error}"
    except OSError as error:
        raise StorageError(str(error)) from error
    return tool.as_text(reply)


def tool_named(name: str) -> Tool:
    """Return a tool, or raise an `InputError` that lists those there are."""
    tool = TOOLS.get(name)
    if tool is None:
        raise InputError(f"There is no tool {quoted(name)}. Use one of {', '.join(TOOLS)}.")
    return tool


def _as_mapping(arguments: object) -> Mapping[str, Any]:
    # Some models send an empty text when they have no arguments to give.
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise InputError(f"The arguments are not valid JSON: {error}. Give one JSON object.") from None
    if arguments is None:
        return {}
    if not isinstance(arguments, Mapping):
        raise InputError(f"The arguments are {quoted(arguments)}, which has no names. Give one JSON object.")
    return arguments
