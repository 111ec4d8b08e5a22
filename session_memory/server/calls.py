"""One tool call: a client's arguments in, a structure and its text out."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

from mcp import types

from session_memory.domain import arguments, limits
from session_memory.domain.errors import InputError, quoted
from session_memory.memory import Memory
from session_memory.replies import changes, recall
from session_memory.replies.markdown import markdown
from session_memory.server.tools import TOOLS, Tool


def call_tool(memory: Memory, name: str, given: Mapping[str, Any]) -> types.CallToolResult:
    if (tool := TOOLS.get(name)) is None:
        raise InputError(f"There is no tool {quoted(name)}. Use one of {', '.join(TOOLS)}.")
    known = {key: value for key, value in given.items() if key in tool.schema["properties"]}
    options = {re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", key): value for key, value in known.items()}
    answer = getattr(recall if tool.read_only else changes, tool.reply)
    try:
        reply = answer(memory, notes=(notes := _unknown_arguments(tool, given)), **options)
    except InputError as error:
        raise InputError(" ".join([str(error), *notes])) from None  # a misspelt name is often the cause
    if name == "session_save":
        from session_memory.consolidation.schedule import after_session

        after_session(memory.workspace)
    text = markdown(reply, recalled=tool.read_only and tool.reply != "status")
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], structured_content=reply)


def _unknown_arguments(tool: Tool, given: Mapping[str, Any]) -> list[str]:
    properties = tool.schema["properties"]
    unknown = [key for key in given if key not in properties]
    for name, schema in properties.items():
        if inner := schema.get("items", {}).get("properties"):
            with contextlib.suppress(InputError):  # the tool itself says what is wrong
                objects = (
                    each for each in arguments.items(name, given.get(name), limits.MAX_BATCH) if isinstance(each, dict)
                )
                unknown += dict.fromkeys(f"{name}[].{key}" for each in objects for key in each if key not in inner)
    if not unknown:
        return []
    takes = ", ".join(properties) or "none"
    return [f"Unknown arguments were ignored: {', '.join(map(quoted, unknown[:5]))}. {tool.name} takes {takes}."]
