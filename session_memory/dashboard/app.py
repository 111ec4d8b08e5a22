"""The dashboard's routes, from a request to a rendered page."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus
from urllib.parse import parse_qsl, urlencode

import jinja2
from anyio import to_thread
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from session_memory.dashboard import pages
from session_memory.dashboard.guard import Guard
from session_memory.dashboard.pages import Given, WebPage
from session_memory.dashboard.rendering import render_markdown
from session_memory.domain.errors import SessionMemoryError
from session_memory.memory import Memory

_Handler = Callable[[Memory, Given], WebPage | str]

_LARGEST_FORM = 1_500_000  # bytes: the longest content, percent-encoded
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
    """Make the web application. The token leads every path, since a cookie would go to every server on this machine."""
    root = f"/{token}"
    templates = _templates(root)

    def respond(handler: _Handler, given: Given) -> Response:
        state = ""
        warnings = []
        try:
            state = pages.state(memory)  # taken first, so that a write during the rendering still causes a refresh
            page = handler(memory, given)
            warnings = memory.warnings()
        except SessionMemoryError as error:
            page = pages.problem(str(error), HTTPStatus.BAD_REQUEST)
        if isinstance(page, str):
            return RedirectResponse(root + page, HTTPStatus.SEE_OTHER)
        values = {"given": given, "state": state, "warnings": warnings, "workspace": memory.workspace, **page.values}
        return HTMLResponse(templates.get_template(f"{page.template}.html").render(values), page.status)

    def endpoint(handler: _Handler) -> Callable[[Request], Awaitable[Response]]:
        async def handle(request: Request) -> Response:
            given = {**request.query_params, **await _form(request), **request.path_params}
            return await to_thread.run_sync(respond, handler, given)

        return handle

    def state(_: Request) -> Response:
        try:
            return PlainTextResponse(pages.state(memory))
        except SessionMemoryError:  # a state that differs makes the page reload, and then it shows the error
            return PlainTextResponse("")

    routes: list[BaseRoute] = [Route(path, endpoint(handler), methods=[method]) for method, path, handler in _ROUTES]
    routes.append(Route("/state", state))
    routes.append(Mount("/static", StaticFiles(packages=[("session_memory.dashboard", "static")])))
    routes.append(Route("/{rest:path}", endpoint(pages.missing)))
    return Guard(Starlette(routes=[Mount(root, routes=routes)]), token, port)


def _templates(root: str) -> jinja2.Environment:
    def url(path: str, **query: object) -> str:
        given = {name: value for name, value in query.items() if value}
        return f"{root}{path}?{urlencode(given)}".rstrip("?")

    loader = jinja2.PackageLoader("session_memory.dashboard")
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.globals["url"] = url
    templates.filters["markdown"] = lambda text, query="": render_markdown(text, query, url("/event/"))
    return templates


async def _form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_FORM:
            message = "The text is over the limit of 100,000 characters."
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
    return dict(parse_qsl(body.decode(errors="replace")))
