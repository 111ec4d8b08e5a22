"""Keeping other web pages, and other users of this machine, out of the dashboard."""

import secrets
from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """Lets a request through only with the right host, origin and token, and adds security headers to every answer."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token.encode()
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer one request, as any ASGI application does."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        answer = refusal or self._app
        await answer(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host")
        if host not in self._hosts:
            text = "The dashboard answers only at 127.0.0.1 and localhost."
            return PlainTextResponse(text, HTTPStatus.MISDIRECTED_REQUEST)

        origin = headers.get("origin")
        is_plain_visit = origin is None and scope.get("method") in ("GET", "HEAD")  # a browser sends no origin then
        if not is_plain_visit and origin != f"http://{host}":
            return PlainTextResponse("Only the dashboard's own pages may ask this.", HTTPStatus.FORBIDDEN)

        token, _, _ = scope["path"][1:].partition("/")
        if not secrets.compare_digest(token.encode(), self._token):
            text = "Open the whole address that `session-memory dashboard` printed."
            return PlainTextResponse(text, HTTPStatus.FORBIDDEN)
        return None
