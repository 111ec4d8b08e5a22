"""Filling the templates, and the links and filters that they use."""

import zlib
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup

from session_memory.dashboard import forms, lists
from session_memory.dashboard.answers import Address
from session_memory.dashboard.rendering import render_markdown
from session_memory.domain import times
from session_memory.domain.event import ID


class Links(NamedTuple):
    """Makes the links of one page. Each keeps the project that the switcher shows, unless it names another."""

    root: str
    project: str | None

    def to(self, address: Address) -> str:
        """Return the link to an address. A part of its query that is empty is left out."""
        query = {name: value for name, value in {"project": self.project, **address.query}.items() if value}
        return f"{self.root}{quote(address.path)}?{urlencode(query)}".removesuffix("?")

    def url(self, path: str, /, **query: object) -> str:
        """Return what `to` does, in the form that is handiest in a template."""
        return self.to(Address(path, query))


def render(template: str, links: Links, values: Mapping[str, Any]) -> str:
    """Return a page as HTML."""
    return _TEMPLATES.get_template(f"{template}.html").render(values, url=links.url, root=links.root)


@jinja2.pass_context
def _markdown(context: Context, text: str, query: str = "") -> Markup:
    return render_markdown(text, query, lambda id: context["url"](f"/event/{id}"))


def _clock(timestamp: datetime) -> str:
    return f"{timestamp.astimezone():%H:%M}" if times.has_clock(timestamp) else ""


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("session_memory.dashboard"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.globals["PAGE_ROWS"] = lists.PAGE_ROWS
_TEMPLATES.tests["id"] = lambda text: bool(ID.fullmatch(str(text)))
_TEMPLATES.filters |= {
    "markdown": _markdown,
    "preview": lists.preview,
    "typed": forms.typed_text,
    "day": times.day_of,
    "clock": _clock,
    "number": "{:,}".format,
    "checksum": lambda text: zlib.crc32(text.encode()),
}
