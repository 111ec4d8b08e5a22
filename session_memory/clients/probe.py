"""One call of `memory_status` over MCP, with any failure put in words that a user can act on."""

import contextlib
import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import anyio
import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from session_memory.domain.errors import SessionMemoryError

_SECONDS = 30
_HTTP_ADVICE = {
    401: "The token is missing, wrong or revoked. Get a new one, and rerun setup with --url.",
    404: "No MCP server is at that path. Rerun setup with the right --url.",
    421: "The server does not accept this host name. Ask its admin which to use.",
    429: "The token is over its rate limit. Try again in a minute.",
}


def local_status(command: str, arguments: list[str], environment: dict[str, str]) -> dict[str, Any]:
    server = mcp.StdioServerParameters(command=command, args=arguments, env=environment, cwd=Path.home())
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            return anyio.run(_status, lambda: mcp.stdio_client(server, errlog=log))
        except Exception as error:  # whatever a broken program does to the SDK is the finding
            log.seek(0)
            said = log.read().strip().splitlines()
            advice = f"{_cause(error)}. Run {command} in a terminal to see why."
            raise SessionMemoryError(f"The server does not work: {said[-1] if said else advice}") from None


def remote_status(url: str, headers: dict[str, str]) -> dict[str, Any]:
    codes = []

    async def note(response: httpx2.Response) -> None:
        codes.append(response.status_code)

    @contextlib.asynccontextmanager
    async def connect() -> AsyncIterator[Any]:
        http = httpx2.AsyncClient(headers=headers, timeout=_SECONDS, event_hooks={"response": [note]})
        async with http, streamable_http_client(url, http_client=http) as streams:
            yield streams

    try:
        return anyio.run(_status, connect)
    except Exception as error:
        if codes and codes[-1] >= 300:
            raise SessionMemoryError(
                f"{url} answered {codes[-1]}. {_HTTP_ADVICE.get(codes[-1], 'Check the URL.')}"
            ) from None
        raise SessionMemoryError(f"{url}: {_cause(error)}. Check the URL, and that the server is running.") from None


async def _status(connect: Callable[[], Any]) -> dict[str, Any]:
    with anyio.fail_after(_SECONDS):
        async with mcp.Client(connect(), mode="legacy") as client:
            reply = await client.call_tool("memory_status", {})
    if reply.is_error or "events" not in (reply.structured_content or {}):
        raise SessionMemoryError(" ".join(getattr(block, "text", "") for block in reply.content))
    return dict(reply.structured_content)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"no answer in {_SECONDS} seconds" if isinstance(error, TimeoutError) else str(error).rstrip(".")
