"""Serving one client over stdin and stdout."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlparse
from urllib.request import url2pathname

import anyio
from anyio import to_thread
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from session_memory.domain.errors import SessionMemoryError
from session_memory.server.app import Context, build_server, client_name
from session_memory.system.git import project_of

if TYPE_CHECKING:
    from session_memory.memory import Memory

_WARM_UP_SECONDS = 0.3  # after the client has its list of tools
_ROOTS_SECONDS = 2


class _Host:
    """Opens the workspace on first need, so that a wrong config is a tool's error and not a dead server."""

    def __init__(self, workspace: Path, project: str | None) -> None:
        self._workspace, self._project = workspace, project
        self._memory: Memory | None = None
        self._open_things = contextlib.ExitStack()
        self._opening = threading.Lock()
        self._asked_for_roots = project is not None
        self._asking = anyio.Lock()

    async def opener(self, context: Context) -> Callable[[], "Memory"]:
        async with self._asking:
            if not self._asked_for_roots:
                self._asked_for_roots = True
                self._project = await _project_of_roots(context)
        client, project = client_name(context), self._project

        def open_memory() -> "Memory":
            memory = self._open()
            return memory._acting_as(project=project if project not in (None, "*") else memory.project, client=client)

        return open_memory

    def warm_up(self) -> None:
        """Load the index and the model, or start its download, while the user is still typing."""
        with contextlib.suppress(SessionMemoryError, OSError), self._open()._reading() as lens:
            lens.search(lens.seen)

    def close(self) -> None:
        with self._opening:
            self._open_things.close()

    def _open(self) -> "Memory":
        with self._opening:
            if self._memory is None:
                from session_memory.memory import Memory
                from session_memory.sync.background import syncing

                self._memory = self._open_things.enter_context(Memory(self._workspace, project=self._project))
                self._open_things.enter_context(syncing(self._memory))
            return self._memory


def serve_stdio(workspace: Path, project: str | None) -> None:
    if sys.stdin.isatty():
        print("session-memory: serving MCP on stdin and stdout. See --help for the commands.", file=sys.stderr)
    anyio.run(_serve, workspace, project)
    # A download or a warm-up may still be inside native code, where an orderly exit can crash.
    sys.stdout.flush()
    os._exit(0)


async def _serve(workspace: Path, project: str | None) -> None:
    host = _Host(workspace, project)
    server = build_server(host.opener)
    warm_up = threading.Timer(_WARM_UP_SECONDS, host.warm_up)
    warm_up.daemon = True
    try:
        async with stdio_server() as (reader, writer):
            warm_up.start()
            await server.run(reader, writer, server.create_initialization_options())
    finally:
        warm_up.cancel()
        closing = threading.Thread(target=host.close, daemon=True)
        closing.start()
        closing.join(10)  # it only saves derived data


async def _project_of_roots(context: Context) -> str | None:
    """The first git repository among the folders that the client says it has open."""
    capabilities = context.session.client_capabilities
    if capabilities and capabilities.roots and context.session.can_send_request:
        with anyio.move_on_after(_ROOTS_SECONDS), contextlib.suppress(MCPError, ValidationError):
            listed = await context.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
            for root in listed.roots:
                if project := await to_thread.run_sync(project_of, Path(url2pathname(urlparse(str(root.uri)).path))):
                    return project
    return None
