"""Recorded text as safe HTML, with a search's matches marked and cited events linked."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from markdown_it.token import Token
from markupsafe import Markup, escape

from session_memory.dashboard.markdown import leaves, loses_text, new_parser
from session_memory.domain.event import cited_ids
from session_memory.domain.terms import matches

_MARK = Markup("<mark>{}</mark>")
_INDENT = Markup('<span class="indent">{}</span>')
_CITATION = Markup('<a class="cite" href="{}">{}</a>')


def render_markdown(text: str, query: str, event_url: Callable[[str], str]) -> Markup:
    """Return safe HTML in which words that match `query` are marked, and each cited id links to its `event_url`."""
    env = {"query": query, "event_url": event_url}
    tokens = _MARKDOWN.parse(text, env)
    if loses_text(text, tokens):
        return Markup('<p class="plain">{}</p>').format(_marked(text, query, event_url))
    for token in tokens:
        _adjust(token)
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, env))


def plain_text(text: str) -> str:
    """Return what a reader would see of a text, as one line with no markup."""
    tokens = _MARKDOWN.parse(text)
    if not loses_text(text, tokens):
        text = "".join(map(_seen_of, leaves(tokens)))
    return " ".join(text.split())


def _seen_of(token: Token) -> str:
    if token.type == "list_item_open":
        return f" {token.info}{token.markup} "
    is_break = token.block or token.type.endswith("break")
    return f" {token.content} " if is_break else token.content


def _adjust(token: Token) -> None:
    token.attrs.pop("style", None)  # a table's alignment, which the page's policy forbids
    if token.type in ("heading_open", "heading_close"):
        token.tag = "h4"  # below the page's own
    if token.type == "list_item_open" and token.info:
        token.attrs["value"] = token.info  # the number that was written, where a browser would count on by itself
    if token.type == "bullet_list_open" and token.markup == "+":
        token.attrs["class"] = "plus"  # as in a diff, where it is the opposite of "-"


def _render_text(_renderer: object, tokens: Sequence[Token], at: int, _options: object, env: dict[str, Any]) -> str:
    text = tokens[at].content
    if tokens[at].type == "code_inline":
        return f"<code>{_marked(text, env['query'], env['event_url'])}</code>"
    starts_line = at > 0 and tokens[at - 1].type == "hardbreak"
    words = text.lstrip(" \t") if starts_line else text
    indent = _INDENT.format(text.removesuffix(words)) if words != text else ""
    return f"{indent}{_marked(words, env['query'], env['event_url'])}"


def _marked(text: str, query: str, event_url: Callable[[str], str]) -> Markup:
    parts = []
    done = 0
    for start, end, html in _wrapped_spans(text, query, event_url):
        if start >= done:  # of two that overlap, the first stays
            parts += [escape(text[done:start]), html]
            done = end
    parts.append(escape(text[done:]))
    return Markup().join(parts)


def _wrapped_spans(text: str, query: str, event_url: Callable[[str], str]) -> list[tuple[int, int, Markup]]:
    """Each stretch of the text that gets a tag around it, in order."""
    spans = []
    if query:
        spans += [(start, end, _MARK.format(text[start:end])) for start, end in matches(text, query)]
    for id in cited_ids(text):
        link = _CITATION.format(event_url(id), id)
        spans += [(found.start(), found.end(), link) for found in re.finditer(id, text)]
    return sorted(spans)


_MARKDOWN = new_parser()
_MARKDOWN.add_render_rule("text", _render_text)
_MARKDOWN.add_render_rule("code_inline", _render_text)
