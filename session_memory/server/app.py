"""The MCP server, on any transport. Listing needs no workspace; all else runs in a worker thread."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from session_memory.domain.errors import SessionMemoryError, StorageError
from session_memory.domain.protocol import PROTOCOL
from session_memory.server import prompts, resources, tools
from session_memory.tools.tool import Tool

if TYPE_CHECKING:
    from session_memory.memory import Memory

Context = ServerRequestContext[Any, Any]
OpenMemory = Callable[[], "Memory"]
_Result = TypeVar("_Result")

_DEFAULT_THREADS = 40  # as many as anyio allows by default
_LONGEST_CLIENT_NAME = 60  # it is the client's own text, and is stored with every event


def build_server(
    identify: Callable[[Context], Awaitable[OpenMemory]],
    after_request: Callable[[Context, object], None] | None = None,
    threads: int = _DEFAULT_THREADS,
    answer_for: Callable[[Context], tools.Answer] = lambda _: Tool.call,
) -> Server[Any]:
    """Make the server that a transport then runs.

    Args:
        identify: Looks at a request, and gives the function that opens the memory for its caller, which may block.
        after_request: Is told each request's result, or None if it was refused.
        threads: The most requests that run at once.
        answer_for: Gives the function that runs a tool for a request.
    """
    limiter = CapacityLimiter(threads)

    async def run(context: Context, work: Callable[["Memory"], _Result]) -> _Result:
        result = None
        try:
            open_memory = await identify(context)
            result = await to_thread.run_sync(lambda: work(open_memory()), limiter=limiter)
        except OSError as error:
            raise StorageError(str(error)) from error
        finally:
            if after_request:
                after_request(context, result)
        return result

    async def run_or_refuse(context: Context, work: Callable[["Memory"], _Result]) -> _Result:
        try:
            return await run(context, work)
        except SessionMemoryError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        given = params.arguments or {}
        try:
            return await run(context, lambda memory: tools.call_tool(memory, params.name, given, answer_for(context)))
        except SessionMemoryError as error:  # as a result, so that the model reads it and can try again
            return types.CallToolResult(content=[types.TextContent(type="text", text=str(error))], is_error=True)

    async def read_resource(context: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        return await run_or_refuse(context, lambda memory: resources.read_resource(memory, str(params.uri)))

    async def get_prompt(context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        given = params.arguments or {}
        return await run_or_refuse(context, lambda memory: prompts.get_prompt(memory, params.name, given))

    return Server(
        "session-memory",
        version=version("session-memory"),
        instructions=PROTOCOL,
        on_list_tools=_always(types.ListToolsResult(tools=tools.list_tools())),
        on_list_resources=_always(types.ListResourcesResult(resources=resources.RESOURCES)),
        on_list_resource_templates=_always(types.ListResourceTemplatesResult(resource_templates=resources.TEMPLATES)),
        on_list_prompts=_always(types.ListPromptsResult(prompts=prompts.PROMPTS)),
        on_call_tool=call_tool,
        on_read_resource=read_resource,
        on_get_prompt=get_prompt,
    )


def client_name(context: Context) -> str | None:
    """Return the name that the client gave for itself, made safe to store."""
    params = context.session.client_params
    if not params or not params.client_info:
        return None
    name = params.client_info.name[:_LONGEST_CLIENT_NAME]
    printable = "".join(filter(str.isprintable, name))
    return " ".join(printable.split()) or None


def _always(result: _Result) -> Callable[[Context, Any], Awaitable[_Result]]:
    async def handler(_context: Context, _params: object) -> _Result:
        return result

    return handler
