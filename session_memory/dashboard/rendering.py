"""Recorded text as HTML: Markdown with no raw HTML, no image, and no link but to the web or to a cited event."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from session_memory.domain.event import cited_ids
from session_memory.domain.terms import matches


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))


def render_markdown(text: str, query: str, event_url: str) -> Markup:
    """Words that match `query` are marked."""
    env = {"query": query, "event_url": event_url}
    tokens = _MARKDOWN.parse(text, env)
    for token in tokens:
        token.attrs.pop("style", None)  # a table's alignment, which the page's policy forbids
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h4"  # below the page's own
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, env))


def _text(_renderer: object, tokens: Sequence[Token], at: int, _options: object, env: dict[str, Any]) -> str:
    text = tokens[at].content
    spans = [
        (start, end, Markup("<mark>{}</mark>")) for start, end in (matches(text, env["query"]) if env["query"] else ())
    ]
    link = Markup('<a class="cite" href="') + env["event_url"] + Markup('{0}">{0}</a>')
    spans += [(*found.span(), link) for id in cited_ids(text) for found in re.finditer(id, text)]
    parts, done = [], 0
    for start, end, form in sorted(spans):
        if start >= done:
            parts += [escape(text[done:start]), form.format(text[start:end])]
            done = end
    html = "".join([*parts, escape(text[done:])])
    return f"<code>{html}</code>" if tokens[at].type == "code_inline" else html


_MARKDOWN = _Markdown("js-default", {"html": False, "breaks": True, "maxNesting": 20}).disable("image")
_MARKDOWN.add_render_rule("text", _text)
_MARKDOWN.add_render_rule("code_inline", _text)
