"""Keeping other web pages, and other users of this machine, out of the dashboard."""

import secrets
from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from session_memory.dashboard import forms

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_WRONG_ADDRESS = "Open the whole address that `session-memory dashboard` printed. It is new at each start."
_EARLIER_RUN = (
    "Nothing was saved, because the dashboard was restarted and has a new address. "
    "Open the address that `session-memory dashboard` printed, and do it again there."
)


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

        refusal = None if scope["type"] == "lifespan" else await self._refusal(scope, receive)
        answer = refusal or self._app
        await answer(scope, receive, send_with_headers)

    async def _refusal(self, scope: Scope, receive: Receive) -> Response | None:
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
            is_form = scope.get("method") == "POST"
            text = await _handed_back(Request(scope, receive)) if is_form else _WRONG_ADDRESS
            return PlainTextResponse(text, HTTPStatus.FORBIDDEN)
        return None


async def _handed_back(request: Request) -> str:
    """A form from our own origin with a wrong token is from before a restart, and someone's text is in it."""
    try:
        typed = forms.typed_text(await forms.read(request))
    except HTTPException as error:
        return f"{_EARLIER_RUN}\n\n{error.detail}"
    return f"{_EARLIER_RUN}\n\nThis is what you typed:\n\n{typed}" if typed else _EARLIER_RUN
