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
from session_memory.server.listings import PROMPTS, RESOURCES, TEMPLATES
from session_memory.server.tools import TOOLS

if TYPE_CHECKING:
    from session_memory.memory import Memory

Context = ServerRequestContext[Any, Any]
# Looks at a request, and gives the function that opens the memory for its caller; that function may block.
Opener = Callable[[Context], Awaitable[Callable[[], "Memory"]]]
Witness = Callable[[Context, object], None]  # is told each request's result, or None if it was refused
_Result = TypeVar("_Result")


def build_server(opener: Opener, witness: Witness = lambda *_: None, workers: int = 40) -> Server[Any]:
    limiter = CapacityLimiter(workers)

    async def run(context: Context, work: Callable[["Memory"], _Result]) -> _Result:
        result = None
        try:
            open_memory = await opener(context)
            return (result := await to_thread.run_sync(lambda: work(open_memory()), limiter=limiter))
        except OSError as error:
            raise StorageError(str(error)) from error
        finally:
            witness(context, result)

    async def run_or_refuse(context: Context, work: Callable[["Memory"], _Result]) -> _Result:
        try:
            return await run(context, work)
        except SessionMemoryError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        def work(memory: "Memory") -> types.CallToolResult:
            from session_memory.server import calls

            return calls.call_tool(memory, params.name, params.arguments or {})

        try:
            return await run(context, work)
        except SessionMemoryError as error:
            return types.CallToolResult(content=[types.TextContent(type="text", text=str(error))], is_error=True)

    async def read_resource(context: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        def work(memory: "Memory") -> types.ReadResourceResult:
            from session_memory.server import resources

            return resources.read_resource(memory, str(params.uri))

        return await run_or_refuse(context, work)

    async def get_prompt(context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        def work(memory: "Memory") -> types.GetPromptResult:
            from session_memory.server import prompts

            return prompts.get_prompt(memory, params.name, params.arguments or {})

        return await run_or_refuse(context, work)

    return Server(
        "session-memory",
        version=version("session-memory"),
        instructions=PROTOCOL,
        on_list_tools=_always(types.ListToolsResult(tools=[tool.listed() for tool in TOOLS.values()])),
        on_list_resources=_always(types.ListResourcesResult(resources=RESOURCES)),
        on_list_resource_templates=_always(types.ListResourceTemplatesResult(resource_templates=TEMPLATES)),
        on_list_prompts=_always(types.ListPromptsResult(prompts=PROMPTS)),
        on_call_tool=call_tool,
        on_read_resource=read_resource,
        on_get_prompt=get_prompt,
    )


def client_name(context: Context) -> str | None:
    params = context.session.client_params
    name = params.client_info.name if params and params.client_info else ""
    return " ".join("".join(filter(str.isprintable, name[:60])).split()) or None


def _always(result: _Result) -> Callable[[Context, Any], Awaitable[_Result]]:
    async def handler(_context: Context, _params: object) -> _Result:
        return result

    return handler
