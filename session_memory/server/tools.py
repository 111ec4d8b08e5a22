"""The tools in MCP's terms. What each one does is in the package `tools`."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from mcp import types

from session_memory.tools import TOOLS, save_session, tool_named
from session_memory.tools.reply.budget import Json
from session_memory.tools.tool import Tool

if TYPE_CHECKING:
    from session_memory.memory import Memory

Answer = Callable[[Tool, "Memory", Mapping[str, Any]], Json]


def list_tools() -> list[types.Tool]:
    """Describe every tool for a client."""
    return [_described(tool) for tool in TOOLS.values()]


def call_tool(
    memory: "Memory", name: str, given: Mapping[str, Any], answer: Answer = Tool.call
) -> types.CallToolResult:
    """Answer one call, as a structure and as text, since clients differ in which they show the model.

    Saving a session also starts consolidation, if the user has named a language model.
    """
    tool = tool_named(name)
    reply = answer(tool, memory, given)
    if tool is save_session.TOOL:
        # Consolidation loads numpy, which listing the tools must not wait for.
        from session_memory.consolidation.schedule import after_session  # noqa: PLC0415

        after_session(memory.workspace)
    text = types.TextContent(type="text", text=tool.as_text(reply))
    return types.CallToolResult(content=[text], structured_content=reply)


def _described(tool: Tool) -> types.Tool:
    hints: dict[str, Any] = {"read_only_hint": tool.read_only, "open_world_hint": False}
    if not tool.read_only:
        hints["destructive_hint"] = tool.destructive
    annotations = types.ToolAnnotations(**hints)
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=annotations)
