"""Serving a team over stateless Streamable HTTP. Who may see what is decided below this door, in `access`."""

import logging
import re
from collections.abc import Callable, Sequence

from anyio import to_thread
from mcp import types
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyHttpUrl
from starlette.middleware import Middleware
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from session_memory.domain import arguments
from session_memory.domain.access import Member
from session_memory.domain.errors import SessionMemoryError
from session_memory.domain.event import ID
from session_memory.memory import Memory
from session_memory.server.app import Context, build_server, client_name
from session_memory.server.listings import PROMPTS
from session_memory.server.tools import TOOLS
from session_memory.team.audit import Audit, ids_in
from session_memory.team.rate_limit import RateLimit
from session_memory.team.tokens import Tokens

_SHARED_PROJECTS = "x-session-memory-shared-projects"
_REFUSALS = {401: "no valid token", 403: "wrong origin", 413: "too large", 421: "wrong host", 429: "rate limit"}
_LISTED_ID = re.compile(rf'^(?:- |\{{"id": ")({ID.pattern})\b', re.M)
_WORKERS = 3  # calls take turns at the index, so more threads would only fight over the interpreter
_log = logging.getLogger(__name__)


def build_app(memory: Memory, tokens: Tokens | None, limit: RateLimit, hosts: Sequence[str]) -> ASGIApp:
    """With no `tokens`, every caller is the workspace's owner."""
    audit, project = Audit(memory.workspace), memory.project

    async def opener(context: Context) -> Callable[[], Memory]:
        assert context.request
        member, client = _member(context.request.scope), client_name(context)
        assert member or tokens is None
        header = context.request.headers.get(_SHARED_PROJECTS)
        shared = arguments.labels("X-Session-Memory-Shared-Projects", header) if header else None
        return lambda: memory._acting_as(member, project=project, client=client, shared_projects=shared)

    def witness(context: Context, result: object) -> None:
        assert context.request
        member, params = _member(context.request.scope), context.params or {}
        # A name that we do not know is the caller's own text.
        known = params.get("name") in (*TOOLS, *(prompt.name for prompt in PROMPTS))
        ids = [*ids_in(params.get("arguments")), *_ids_shown(result)]
        outcome = "refused" if result is None else "ok"
        audit.write(member.name if member else None, params["name"] if known else context.method, outcome, ids)

    places = [each for host in hosts for each in (host, f"{host}:*")]
    origins = [f"{scheme}://{place}" for scheme in ("http", "https") for place in places]
    # The SDK wants an issuer, but never shows it: there is no OAuth here.
    auth = AuthSettings(issuer_url=AnyHttpUrl("http://localhost"), resource_server_url=None)
    app = build_server(opener, witness, _WORKERS).streamable_http_app(
        stateless_http=True,
        json_response=True,
        transport_security=TransportSecuritySettings(allowed_hosts=places, allowed_origins=origins),
        auth=auth if tokens else None,
        token_verifier=_Verifier(tokens) if tokens else None,
        custom_starlette_routes=[Route("/healthz", lambda _: JSONResponse({"status": "ok"}))],
    )
    app.user_middleware.insert(0, Middleware(_Refusals, audit))
    app.user_middleware.append(Middleware(_Limited, limit))
    return app


class _MemberToken(AccessToken):
    member: Member


class _Verifier:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    async def verify_token(self, token: str) -> AccessToken | None:
        member = await to_thread.run_sync(self._tokens.verify, token)
        return _MemberToken(token=token, client_id=member.name, scopes=[], member=member) if member else None


class _Limited:
    """Stands after the SDK's check of the token."""

    def __init__(self, app: ASGIApp, limit: RateLimit) -> None:
        self._app, self._limit = app, limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if (member := _member(scope)) and (seconds := self._limit.seconds_to_wait(member.name)):
            app = PlainTextResponse(f"Too many requests. Wait {seconds} s.", 429, {"Retry-After": str(seconds)})
        elif scope.get("method") == "GET" and scope["path"] == "/mcp" and (member or "user" not in scope):
            app = PlainTextResponse("This server sends nothing unasked. Use POST.", 405, {"Allow": "POST"})
        await app(scope, receive, send)


class _Refusals:
    """Stands first, to audit the requests that never reach a tool."""

    def __init__(self, app: ASGIApp, audit: Audit) -> None:
        self._app, self._audit = app, audit
        self._lines = RateLimit("60/minute")  # a flood of refused requests must not fill the disk

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def watch(message: Message) -> None:
            if reason := _REFUSALS.get(message.get("status", 0)):
                name = member.name if (member := _member(scope)) else None
                if not self._lines.seconds_to_wait(name or ""):
                    self._audit.write(name, None, f"refused: {reason}")
            await send(message)

        try:
            await self._app(scope, receive, watch)
        except SessionMemoryError as error:
            _log.error("A token could not be checked: %s", error)
            await PlainTextResponse("Tokens cannot be checked just now.", 503)(scope, receive, send)


def _member(scope: Scope) -> Member | None:
    user = scope.get("user")
    token = user.access_token if isinstance(user, AuthenticatedUser) else None
    return token.member if isinstance(token, _MemberToken) else None


def _ids_shown(result: object) -> list[str]:
    if isinstance(result, types.CallToolResult):
        return ids_in(result.structured_content)
    parts = result.contents if isinstance(result, types.ReadResourceResult) else []
    messages = [each.content for each in result.messages] if isinstance(result, types.GetPromptResult) else []
    return [id for part in (*parts, *messages) for id in _LISTED_ID.findall(getattr(part, "text", ""))]
