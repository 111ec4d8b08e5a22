"""The dashboard's routes, from a request to a rendered page."""

import hashlib
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any

from anyio import to_thread
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from session_memory.clients.shells import command_line
from session_memory.dashboard import answers, forms
from session_memory.dashboard.answers import Address, Given, Handler
from session_memory.dashboard.guard import Guard
from session_memory.dashboard.pages import (
    briefing,
    event,
    files,
    forgotten,
    journal,
    open_work,
    search,
    sessions,
    stale,
    topics,
)
from session_memory.dashboard.templating import Links, render
from session_memory.domain.arguments import caseless
from session_memory.domain.errors import SessionMemoryError
from session_memory.domain.filter import ALL_PROJECTS
from session_memory.memory import Memory

_ROUTES: tuple[tuple[str, str, Handler], ...] = (
    ("GET", "/", journal.day),
    ("GET", "/day/{day}", journal.day),
    ("GET", "/search", search.search),
    ("GET", "/event/{id}", event.event),
    ("POST", "/event/{id}/correct", event.correct),
    ("POST", "/event/{id}/edit", event.edit),
    ("POST", "/event/{id}/forget", event.forget),
    ("POST", "/event/{id}/revive", event.revive),
    ("GET", "/forgotten", forgotten.forgotten),
    ("POST", "/event/{id}/restore", forgotten.restore),
    ("GET", "/open", open_work.open_work),
    ("POST", "/event/{id}/finish", open_work.finish),
    ("POST", "/event/{id}/reopen", open_work.reopen),
    ("GET", "/stale", stale.stale),
    ("POST", "/stale/link", stale.link),
    ("GET", "/sessions", sessions.sessions),
    ("GET", "/session", sessions.session),
    ("GET", "/files", files.files),
    ("GET", "/file", files.file),
    ("GET", "/topics", topics.topics),
    ("GET", "/topic", topics.topic),
    ("GET", "/context", briefing.briefing),
)


def build_app(memory: Memory, token: str, port: int) -> ASGIApp:
    """Make the web application. The token leads every path, since a cookie would go to every server on this machine."""
    root = f"/{token}"

    def endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        async def handle(request: Request) -> Response:
            given = {**request.query_params, **await forms.read(request), **request.path_params}
            return await to_thread.run_sync(_respond, memory, root, handler, given, request.method == "POST")

        return handle

    def state(_: Request) -> Response:
        try:
            return PlainTextResponse(_state(memory))
        except SessionMemoryError:  # a state that differs makes the page reload, and then it shows the error
            return PlainTextResponse("")

    routes: list[BaseRoute] = [Route(path, endpoint(handler), methods=[method]) for method, path, handler in _ROUTES]
    routes.append(Route("/state", state))
    routes.append(Mount("/static", StaticFiles(packages=[("session_memory.dashboard", "static")])))
    routes.append(Route("/{rest:path}", endpoint(answers.missing)))
    return Guard(Starlette(routes=[Mount(root, routes=routes)]), token, port)


def _respond(memory: Memory, root: str, handler: Handler, given: Given, is_form: bool) -> Response:
    links = Links(root, given.get("project"))
    values: dict[str, Any] = {"given": given, "is_form": is_form}
    try:
        values["state"] = _state(memory)  # taken first, so that a write during the rendering still causes an update
        values["projects"], values["project"] = _projects(memory, given.get("project"))
        page = handler(memory, {**given, "project": values["project"]})
        if isinstance(page, Address):
            return RedirectResponse(links.to(page), HTTPStatus.SEE_OTHER)
        values["warnings"] = memory.warnings()
    except SessionMemoryError as error:
        page = answers.problem(str(error), HTTPStatus.BAD_REQUEST)
    values["workspace"] = memory.workspace
    values["command"] = command_line(["session-memory", "--workspace", str(memory.workspace)])
    values["address"] = links.to(page.address) if page.address else ""
    return HTMLResponse(render(page.template, links, values | page.values), page.status)


def _state(memory: Memory) -> str:
    """A text that changes whenever an entry or a warning comes or goes, by which an open page knows to update."""
    with memory.view() as view:
        bookmark = view.stored.bookmark()
    return hashlib.sha256(repr((bookmark, memory.warnings())).encode()).hexdigest()


def _projects(memory: Memory, typed: str | None) -> tuple[list[str], str]:
    """The projects to choose from, and which of them was typed, in any letter case or by a former name."""
    with memory.view(refresh=False) as view:
        names = sorted(view.browsing.project_names(), key=caseless)
        known = view.projects
    if not typed or typed == ALL_PROJECTS:
        return names, typed or ""
    if known.current(typed) in names:
        return names, known.current(typed)
    for name in names:
        if caseless(typed) in map(caseless, known.names_of(name)):
            return names, name
    return names, typed
