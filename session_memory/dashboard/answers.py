"""What a page's handler is given, and what it gives back."""

from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any, NamedTuple

from session_memory.domain.filter import Filter
from session_memory.memory import Memory

Given = Mapping[str, str]  # a request's query, form and path parameters together


class Address(NamedTuple):
    """A page of the dashboard: its path after the token, and its query."""

    path: str
    query: Mapping[str, object] = {}


class WebPage(NamedTuple):
    """A page to render.

    Attributes:
        template: The template's name.
        values: What to fill it with.
        status: The answer's HTTP status.
        address: Where a live update finds the same rows again, if the request's own address would give others by then.
    """

    template: str
    values: dict[str, Any]
    status: int = HTTPStatus.OK
    address: Address | None = None


Handler = Callable[[Memory, Given], WebPage | Address]


def in_project(given: Given) -> Filter:
    """Return a filter for the project that the switcher shows, which passes everything if it shows all."""
    return Filter.of(project=given.get("project"))


def problem(message: str, status: int) -> WebPage:
    """Make the page that only says what is wrong."""
    return WebPage("problem", {"problem": message}, status)


def missing(memory: Memory, given: Given) -> WebPage:
    """Say that a path leads nowhere."""
    return problem("There is no such page.", HTTPStatus.NOT_FOUND)
