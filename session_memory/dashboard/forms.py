"""Reading what a form has sent."""

from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException
from starlette.requests import Request

_LARGEST_FORM = 1_500_000  # bytes: the longest content, percent-encoded
_TYPED_FIELDS = ("content", "reason", "tags", "cues")


async def read(request: Request) -> dict[str, str]:
    """Return the fields of a request's form, or raise `HTTPException` if it is too large."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_FORM:
            message = "The text is over the limit of 100,000 characters."
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
    return dict(parse_qsl(body.decode(errors="replace")))


def typed_text(fields: Mapping[str, str]) -> str:
    """Return what a person typed into a form, to hand it back when it cannot be saved."""
    return "\n\n".join(fields[name] for name in _TYPED_FIELDS if fields.get(name))
