"""Recorded text as HTML: Markdown with no raw HTML, no image, and no link but to the web or to a cited event."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from session_memory.domain.event import cited_ids
from session_memory.domain.terms import matches

_DEEPEST_NESTING = 20  # more than a person writes, and it bounds the work on a text of brackets
_MARK = Markup("<mark>{}</mark>")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))


def render_markdown(text: str, query: str, event_url: str) -> Markup:
    """Return safe HTML in which words that match `query` are marked, and each cited id links to `event_url` + id."""
    env = {"query": query, "event_url": event_url}
    tokens = _MARKDOWN.parse(text, env)
    for token in tokens:
        token.attrs.pop("style", None)  # a table's alignment, which the page's policy forbids
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h4"  # below the page's own
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, env))


def _render_text(_renderer: object, tokens: Sequence[Token], at: int, _options: object, env: dict[str, Any]) -> str:
    text = tokens[at].content
    parts = []
    done = 0
    for start, end, wrapping in _wrapped_spans(text, env["query"], env["event_url"]):
        if start >= done:  # of two that overlap, the first stays
            parts.append(escape(text[done:start]))
            parts.append(wrapping.format(text[start:end]))
            done = end
    parts.append(escape(text[done:]))
    html = "".join(parts)
    return f"<code>{html}</code>" if tokens[at].type == "code_inline" else html


def _wrapped_spans(text: str, query: str, event_url: str) -> list[tuple[int, int, Markup]]:
    """Each stretch of the text that gets a tag around it, in order."""
    spans = []
    if query:
        spans += [(start, end, _MARK) for start, end in matches(text, query)]
    link = Markup('<a class="cite" href="') + event_url + Markup('{0}">{0}</a>')
    for id in cited_ids(text):
        spans += [(found.start(), found.end(), link) for found in re.finditer(id, text)]
    return sorted(spans)


_MARKDOWN = _Markdown("js-default", {"html": False, "breaks": True, "maxNesting": _DEEPEST_NESTING}).disable("image")
_MARKDOWN.add_render_rule("text", _render_text)
_MARKDOWN.add_render_rule("code_inline", _render_text)
