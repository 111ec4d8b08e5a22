"""The dashboard's routes, and the guard before them."""

import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl, urlencode

import jinja2
from anyio import to_thread
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from session_memory.dashboard import pages
from session_memory.dashboard.pages import Given, Page
from session_memory.dashboard.rendering import render_markdown
from session_memory.domain.errors import SessionMemoryError
from session_memory.memory import Memory

_LARGEST_FORM = 1_500_000  # the longest content, percent-encoded
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_ROUTES = (
    ("GET", "/", pages.day),
    ("GET", "/day/{day}", pages.day),
    ("GET", "/search", pages.search),
    ("GET", "/event/{id}", pages.event),
    ("POST", "/event/{id}/correct", pages.correct),
    ("POST", "/event/{id}/forget", pages.forget),
    ("GET", "/sessions", pages.sessions),
    ("GET", "/session", pages.session),
    ("GET", "/topics", pages.topics),
    ("GET", "/topic", pages.topic),
    ("GET", "/context", pages.context),
)


def build_app(memory: Memory, token: str, port: int) -> ASGIApp:
    """The token leads every path. A cookie would also go to every other server on this machine."""
    root = f"/{token}"
    loader = jinja2.PackageLoader("session_memory.dashboard")
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)

    def url(path: str, **query: object) -> str:
        return f"{root}{path}?{urlencode({key: value for key, value in query.items() if value})}".rstrip("?")

    templates.globals["url"] = url
    templates.filters["markdown"] = lambda text, query="": render_markdown(text, query, url("/event/"))

    def respond(view: Callable[[Memory, Given], Page | str], given: Given) -> Response:
        state, warnings = "", []
        try:
            state = pages.state(memory)  # taken first, so that a write during the rendering still causes a refresh
            page, warnings = view(memory, given), memory.warnings()
        except SessionMemoryError as error:
            page = Page("problem", {"problem": str(error)}, 400)
        if isinstance(page, str):
            return RedirectResponse(root + page, 303)
        about = {"given": given, "state": state, "warnings": warnings, "workspace": memory.workspace}
        return HTMLResponse(templates.get_template(f"{page.template}.html").render(about | page.values), page.status)

    def endpoint(view: Callable[[Memory, Given], Page | str]) -> Callable[[Request], Awaitable[Response]]:
        async def handle(request: Request) -> Response:
            body = b""
            async for chunk in request.stream():
                if len(body := body + chunk) > _LARGEST_FORM:
                    raise HTTPException(413, "The text is over the limit of 100,000 characters.")
            form = dict(parse_qsl(body.decode(errors="replace")))
            return await to_thread.run_sync(respond, view, {**request.query_params, **form, **request.path_params})

        return handle

    def state(_: Request) -> Response:
        try:
            return PlainTextResponse(pages.state(memory))
        except SessionMemoryError:
            return PlainTextResponse("")

    routes = [Route(path, endpoint(view), methods=[method]) for method, path, view in _ROUTES]
    static = Mount("/static", StaticFiles(packages=[("session_memory.dashboard", "static")]))
    missing = Route("/{rest:path}", endpoint(pages.missing))
    return _Guard(
        Starlette(routes=[Mount(root, routes=[*routes, Route("/state", state), static, missing])]), token, port
    )


class _Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] != "lifespan" else None
        await (refusal or self._app)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        own = f"http://{headers.get('host')}"
        if headers.get("host") not in self._hosts:
            return PlainTextResponse("The dashboard answers only at 127.0.0.1 and localhost.", 421)
        if headers.get("origin", own if scope.get("method") in ("GET", "HEAD") else None) != own:
            return PlainTextResponse("Only the dashboard's own pages may ask this.", 403)
        if not secrets.compare_digest(scope["path"][1:].partition("/")[0].encode(), self._token):
            return PlainTextResponse("Open the whole address that `session-memory dashboard` printed.", 403)
        return None
