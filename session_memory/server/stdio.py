"""Serving one client over stdin and stdout."""

import contextlib
import logging
import os
import sys
import threading
import time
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

from session_memory.domain.errors import InputError, SessionMemoryError
from session_memory.hooks import sessions
from session_memory.server.app import Context, OpenMemory, build_server, client_name
from session_memory.store.caller import ClientSession, session_name
from session_memory.system.allocator import share_one_heap
from session_memory.system.git import Repository, repository_at
from session_memory.system.threads import Worker
from session_memory.tools.reply.shapes import ids_in

if TYPE_CHECKING:
    from session_memory.memory import Memory

_WARM_UP_SECONDS = 0.3  # by then the client has its list of tools, which the warm-up would slow down
_ROOTS_SECONDS = 2  # a client that offers its folders but does not answer must not hold up the first call
_HOOK_LEAD_SECONDS = 60  # a hook that ran longer before this server began was another process's, with the same id
_CLOSING_SECONDS = 10  # closing only saves derived data, so a client is not kept waiting longer
_log = logging.getLogger(__name__)


class _Connection:
    """One client's use of the workspace. It opens that on first need, so a wrong config is only a tool's error."""

    def __init__(self, workspace: Path, project: str | None) -> None:
        self._workspace = workspace
        self._project = project
        self._repository: Repository | None = None  # among the client's folders
        self._memory: Memory | None = None
        self._to_close = contextlib.ExitStack()
        self._opening = threading.Lock()
        self._asked_for_roots = project is not None
        self._asking = anyio.Lock()
        self._earliest_hook = time.time() - _HOOK_LEAD_SECONDS

    async def identify(self, context: Context) -> OpenMemory:
        """Find out the client's name and project."""
        if not self._asked_for_roots or self._asking.locked():
            async with self._asking:
                if not self._asked_for_roots:
                    self._asked_for_roots = True
                    self._repository = await _repository_of_roots(context)
        client = client_name(context)
        session = self._client_session(context)

        def open_memory() -> "Memory":
            memory = self._open()
            return memory.acting_as(
                project=self._repository or memory.place,
                client=client,
                session=ClientSession(session) if session else None,
            )

        return open_memory

    def note_reply(self, context: Context, result: object) -> None:
        """Tell the hooks what the session has been given, so that they do not give it again."""
        reply = result.structured_content if isinstance(result, types.CallToolResult) else None
        session = self._client_session(context) if reply else None
        if session and isinstance(reply, dict):
            sessions.hold_if_hooked(self._workspace, session, ids_in(reply))

    def warm_up(self, stopping: threading.Event) -> None:
        """Load the index and the model, or start its download, while the user is still typing."""
        if stopping.wait(_WARM_UP_SECONDS):
            return
        try:
            self._open().load_search()
        except (SessionMemoryError, OSError) as error:  # the first call reports it to the client
            _log.debug("The warm-up failed: %s", error)

    def close(self) -> None:
        """Stop syncing, and close the workspace."""
        with self._opening:
            self._to_close.close()

    def _client_session(self, context: Context) -> str | None:
        """The id that the client gives its hooks. Codex names it in each call, Claude Code at the server's start."""
        meta = context.meta or {}
        named = (
            meta.get("sessionId")  # a subagent has a thread of its own, in its parent's session
            or meta.get("threadId")
            or sessions.announced(self._workspace, client_name(context) or "", self._earliest_hook)
            or os.environ.get("CLAUDE_CODE_SESSION_ID")
        )
        try:
            return session_name("session", named)
        except InputError:
            return None

    def _open(self) -> "Memory":
        with self._opening:
            if self._memory is None:
                # These load numpy, which listing the tools must not wait for.
                from session_memory.memory import Memory  # noqa: PLC0415
                from session_memory.sync.background import syncing  # noqa: PLC0415

                self._memory = self._to_close.enter_context(Memory(self._workspace, project=self._project))
                self._memory.start_serving()
                self._to_close.enter_context(syncing(self._memory))
            return self._memory


def serve_stdio(workspace: Path, project: str | None) -> None:
    """Serve until the client closes stdin, and then end the process."""
    if sys.stdin.isatty():
        print("session-memory: serving MCP on stdin and stdout. See --help for the commands.", file=sys.stderr)
    share_one_heap()
    anyio.run(_serve, workspace, project)
    # A download or a warm-up may still be inside native code, where an orderly exit can crash.
    sys.stdout.flush()
    os._exit(0)


async def _serve(workspace: Path, project: str | None) -> None:
    connection = _Connection(workspace, project)
    server = build_server(connection.identify, connection.note_reply)
    warm_up = Worker("warm-up", connection.warm_up)
    try:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())
    finally:
        warm_up.stop(0)  # if it has begun, closing waits for it
        closing = Worker("closing", lambda _: connection.close())
        closing.stop(_CLOSING_SECONDS)


async def _repository_of_roots(context: Context) -> Repository | None:
    """The first git repository among the folders that the client says it has open."""
    capabilities = context.session.client_capabilities
    if not (capabilities and capabilities.roots and context.session.can_send_request):
        return None
    with anyio.move_on_after(_ROOTS_SECONDS):
        try:
            listed = await context.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        except (MCPError, ValidationError) as error:
            _log.debug("The client did not list its folders: %s", error)
            return None
        for root in listed.roots:
            folder = Path(url2pathname(urlparse(str(root.uri)).path))
            repository = await to_thread.run_sync(repository_at, folder)
            if repository:
                return repository
    return None
