"""Making another program's text fit to be stored."""

import re
from dataclasses import replace

from session_memory.domain import limits
from session_memory.domain.event import Event, derived_id
from session_memory.system.redaction import redacted

# The rest of the base 64, perhaps escaped for a URL. Wrapped, its lines are too long for words, but for the last.
_BASE64 = r"""[A-Za-z0-9+/%_-]*+(?:(?:\s+[A-Za-z0-9+/]{60,}+)++(?:\s+[A-Za-z0-9+/]++(?=[=)"]))?)?=*"""
# A data URL, or the bare bytes of a PNG, JPEG, GIF or WebP. A short one is someone's example, and stays.
_EMBEDDED_FILE = re.compile(
    r"data:(?P<type>\w+)/[\w.+-]+(?:;[\w-]+=[\w.-]+)*;base64,[A-Za-z0-9+/%_-]{40}" + _BASE64 + "|"
    r"(?<![A-Za-z0-9+/])(?:iVBORw0KGgo|/9j/|R0lGOD|UklGR)[A-Za-z0-9+/]{50}" + _BASE64
)
# Half of a UTF-16 pair, which a client leaves when it cuts a text in the middle of an emoji. UTF-8 cannot hold it.
_SURROGATE = re.compile("[\ud800-\udfff]")


def fitted(event: Event) -> list[Event]:
    """Return the event without embedded images, or several in its place if its text is over the limit.

    The first keeps the event's id.
    """
    text = _EMBEDDED_FILE.sub(_placeholder, event.content)
    text = _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text)
    if len(text) <= limits.MAX_CONTENT:
        return [replace(event, content=text)]

    # Masked first, so that no cut goes through a secret.
    text = redacted(text)
    pieces = []
    for start in range(0, len(text), limits.MAX_CONTENT):
        piece_id = derived_id(event.id, start) if start else event.id
        pieces.append(replace(event, id=piece_id, content=text[start : start + limits.MAX_CONTENT]))
    return pieces


def _placeholder(match: re.Match[str]) -> str:
    return "[image]" if match["type"] in ("image", None) else "[file]"
