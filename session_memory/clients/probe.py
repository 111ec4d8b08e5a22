"""One call of `memory_status` over MCP, with any failure put in words that a user can act on."""

import contextlib
import tempfile
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any

import anyio
import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from session_memory.domain.errors import SessionMemoryError
from session_memory.system import proxies

# A server that is starting needs time to read its journal, but one that hangs must not hold up `doctor` for ever.
TIMEOUT_SECONDS = 30

_HTTP_ADVICE: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "The token is missing, wrong or revoked. Get a new one, and rerun setup with --url.",
    HTTPStatus.NOT_FOUND: "No MCP server is at that path. Rerun setup with the right --url.",
    HTTPStatus.MISDIRECTED_REQUEST: "The server does not accept this host name. Ask its admin which to use.",
    HTTPStatus.TOO_MANY_REQUESTS: "The token is over its rate limit. Try again in a minute.",
}


def local_status(command: str, arguments: list[str], environment: dict[str, str]) -> dict[str, Any]:
    """Start a server over stdio and return its status. Any failure is raised as a SessionMemoryError."""
    server = mcp.StdioServerParameters(command=command, args=arguments, env=environment, cwd=Path.home())
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        try:
            return anyio.run(_call_status, lambda: mcp.stdio_client(server, errlog=stderr))
        except Exception as error:  # whatever a broken program does to the SDK is the finding
            stderr.seek(0)
            reason = _local_failure(command, stderr.read(), error)
            raise SessionMemoryError(f"The server does not work: {reason}") from error


def remote_status(url: str, headers: dict[str, str]) -> dict[str, Any]:
    """Connect to a server over HTTP and return its status. Any failure is raised as a SessionMemoryError."""
    status_codes: list[int] = []

    async def keep_status_code(response: httpx2.Response) -> None:
        status_codes.append(response.status_code)

    @contextlib.asynccontextmanager
    async def connect() -> AsyncIterator[Any]:
        hooks = {"response": [keep_status_code]}
        options = proxies.client_options(url)
        http = httpx2.AsyncClient(headers=headers, timeout=TIMEOUT_SECONDS, event_hooks=hooks, **options)
        async with http, streamable_http_client(url, http_client=http) as streams:
            yield streams

    try:
        return anyio.run(_call_status, connect)
    except Exception as error:  # whatever a broken server does to the SDK is the finding
        raise SessionMemoryError(_remote_failure(url, status_codes, error)) from error


async def _call_status(connect: Callable[[], Any]) -> dict[str, Any]:
    with anyio.fail_after(TIMEOUT_SECONDS):
        async with mcp.Client(connect(), mode="legacy") as client:
            reply = await client.call_tool("memory_status", {})
    status = reply.structured_content or {}
    if reply.is_error or "events" not in status:
        raise SessionMemoryError(" ".join(getattr(block, "text", "") for block in reply.content))
    return dict(status)


def _local_failure(command: str, stderr: str, error: Exception) -> str:
    """Return the server's own last words if it had any, since they say more than the SDK's error."""
    lines = stderr.strip().splitlines()
    if lines:
        return lines[-1]
    return f"{_cause(error)}. Run {command} in a terminal to see why."


def _remote_failure(url: str, status_codes: list[int], error: Exception) -> str:
    # 300, Multiple Choices, is the lowest code that is not a success.
    if status_codes and status_codes[-1] >= HTTPStatus.MULTIPLE_CHOICES:
        code = status_codes[-1]
        advice = _HTTP_ADVICE.get(code, "Check the URL.")
        return f"{url} answered {code}. {advice}"
    return f"{url}: {_cause(error)}. Check the URL, and that the server is running."


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer in {TIMEOUT_SECONDS} seconds"
    return str(error).rstrip(".")
