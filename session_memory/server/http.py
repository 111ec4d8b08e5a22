"""Serving a team over stateless Streamable HTTP. This door finds out who calls; a `View` decides what they see."""

import functools
import logging
import re
from collections.abc import Sequence
from http import HTTPStatus

from mcp import types
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyHttpUrl
from starlette.middleware import Middleware
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from session_memory.domain import arguments
from session_memory.domain.access import Member
from session_memory.domain.errors import SessionMemoryError
from session_memory.domain.event import ID
from session_memory.memory import Memory
from session_memory.server.app import Context, OpenMemory, build_server, client_name
from session_memory.server.prompts import PROMPTS
from session_memory.server.tools import Answer
from session_memory.server.workers import Visitor, Workers
from session_memory.team.audit import Audit, ids_in
from session_memory.team.rate_limit import RateLimit
from session_memory.team.token_check import TokenCheck
from session_memory.tools import TOOLS

_SHARED_PROJECTS = "X-Session-Memory-Shared-Projects"
_REFUSALS = {401: "no valid token", 403: "wrong origin", 413: "too large", 421: "wrong host", 429: "rate limit"}
_AUDITED_REFUSALS = "60/minute"  # a flood of refused requests must not fill the disk
_LISTED_ID = re.compile(rf'^(?:- |\{{"id": ")({ID.pattern})\b', re.M)  # at the start of an event's bullet or JSON line
_log = logging.getLogger(__name__)


def build_app(
    memory: Memory, workers: Workers, tokens: TokenCheck | None, limit: RateLimit, hosts: Sequence[str]
) -> ASGIApp:
    """Make the web application, which answers only to `hosts`. With no `tokens`, every caller is the owner."""
    audit = Audit(memory.workspace)
    project = memory.project

    def visitor_of(context: Context) -> Visitor:
        assert context.request
        member = _member(context.request.scope)
        assert member or tokens is None
        header = context.request.headers.get(_SHARED_PROJECTS)
        shared = arguments.labels(_SHARED_PROJECTS, header) if header else None
        return Visitor(member, project, client_name(context), shared)

    async def identify(context: Context) -> OpenMemory:
        return functools.partial(visitor_of(context).memory, memory)

    def answer_for(context: Context) -> Answer:
        return lambda tool, _, given: workers.answer(visitor_of(context), tool, given)

    server = build_server(identify, functools.partial(_audit_request, audit), workers.threads, answer_for)
    # The SDK wants an issuer, but never shows it: there is no OAuth here.
    auth = AuthSettings(issuer_url=AnyHttpUrl("http://localhost"), resource_server_url=None)
    app = server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        transport_security=_only_for(hosts),
        auth=auth if tokens else None,
        token_verifier=_Verifier(tokens) if tokens else None,
    )
    app.user_middleware.insert(0, Middleware(_RefusalAudit, audit))
    app.user_middleware.insert(0, Middleware(_Health))
    app.user_middleware.append(Middleware(_RequestLimit, limit))
    return app


class _MemberToken(AccessToken):
    member: Member


class _Verifier:
    def __init__(self, tokens: TokenCheck) -> None:
        self._tokens = tokens

    async def verify_token(self, token: str) -> AccessToken | None:
        member = await self._tokens.member(token)
        if not member:
            return None
        return _MemberToken(token=token, client_id=member.name, scopes=[], member=member)


class _Health:
    """Stands first, so that `/healthz` waits for no thread and no hub, even if the request has a token."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_health_check = scope.get("method") in ("GET", "HEAD") and scope["path"].rstrip("/") == "/healthz"
        answer = JSONResponse({"status": "ok"}) if is_health_check else self._app
        await answer(scope, receive, send)


class _RequestLimit:
    """Stands after the SDK's check of the token, and refuses a member who calls too often, or opens a stream."""

    def __init__(self, app: ASGIApp, limit: RateLimit) -> None:
        self._app = app
        self._limit = limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._refusal(scope) or self._app
        await answer(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        member = _member(scope)
        seconds = self._limit.seconds_to_wait(member.name) if member else 0
        if seconds:
            text = f"Too many requests. Wait {seconds} s."
            return PlainTextResponse(text, HTTPStatus.TOO_MANY_REQUESTS, {"Retry-After": str(seconds)})
        is_admitted = member or "user" not in scope  # a stranger is told of the token first
        if is_admitted and scope.get("method") == "GET" and scope["path"] == "/mcp":
            text = "This server sends nothing unasked. Use POST."
            return PlainTextResponse(text, HTTPStatus.METHOD_NOT_ALLOWED, {"Allow": "POST"})
        return None


class _RefusalAudit:
    """Stands before the check of the token, to audit the requests that never reach a tool."""

    def __init__(self, app: ASGIApp, audit: Audit) -> None:
        self._app = app
        self._audit = audit
        self._lines = RateLimit(_AUDITED_REFUSALS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def watch(message: Message) -> None:
            reason = _REFUSALS.get(message.get("status", 0))
            if reason:
                name = _member_name(scope)
                if not self._lines.seconds_to_wait(name or ""):
                    self._audit.write(name, None, f"refused: {reason}")
            await send(message)

        try:
            await self._app(scope, receive, watch)
        except SessionMemoryError as error:
            _log.error("A token could not be checked: %s", error)
            answer = PlainTextResponse("Tokens cannot be checked just now.", HTTPStatus.SERVICE_UNAVAILABLE)
            await answer(scope, receive, send)


def _only_for(hosts: Sequence[str]) -> TransportSecuritySettings:
    places = [place for host in hosts for place in (host, f"{host}:*")]
    origins = [f"{scheme}://{place}" for scheme in ("http", "https") for place in places]
    return TransportSecuritySettings(allowed_hosts=places, allowed_origins=origins)


def _member(scope: Scope) -> Member | None:
    user = scope.get("user")
    if isinstance(user, AuthenticatedUser) and isinstance(user.access_token, _MemberToken):
        return user.access_token.member
    return None


def _member_name(scope: Scope) -> str | None:
    member = _member(scope)
    return member.name if member else None


def _audit_request(audit: Audit, context: Context, result: object) -> None:
    assert context.request
    params = context.params or {}
    # A name that we do not know is the caller's own text, which the audit log must not hold.
    is_known = params.get("name") in (*TOOLS, *(prompt.name for prompt in PROMPTS))
    called = params["name"] if is_known else context.method
    ids = [*ids_in(params.get("arguments")), *_ids_shown(result)]
    outcome = "refused" if result is None else "ok"
    audit.write(_member_name(context.request.scope), called, outcome, ids)


def _ids_shown(result: object) -> list[str]:
    parts: Sequence[object] = []
    if isinstance(result, types.CallToolResult):
        return ids_in(result.structured_content)
    if isinstance(result, types.ReadResourceResult):
        parts = result.contents
    if isinstance(result, types.GetPromptResult):
        parts = [message.content for message in result.messages]
    return [id for part in parts for id in _LISTED_ID.findall(getattr(part, "text", ""))]
