"""An OpenAI-compatible endpoint, for consolidation or for embeddings."""

import contextlib
import logging
from collections.abc import Iterator
from typing import Any

from session_memory.domain.errors import SessionMemoryError

_log = logging.getLogger(__name__)


class EndpointError(SessionMemoryError):
    """A call to an endpoint failed. The message is in our words, since a server's may repeat the key or the text."""


def client(url: str, key: str | None, seconds: float, retries: int) -> Any:
    """Return an `openai.OpenAI` client that waits `seconds` for each answer. Make and use it inside `failures`."""
    openai = _load_openai()
    # Always given a key, or the library would send OPENAI_API_KEY to whatever server this is.
    api_key = key if key else "none"
    return openai.OpenAI(base_url=url, api_key=api_key, timeout=seconds, max_retries=retries)


@contextlib.contextmanager
def failures(subject: str) -> Iterator[None]:
    """Turn a failed call, or an answer of the wrong shape, into an EndpointError that starts with `subject`."""
    try:
        openai = _load_openai()
    except ImportError:
        raise EndpointError(f"{subject} is at a URL, which needs session-memory's `llm` extra.") from None
    try:
        yield
    except openai.APITimeoutError:
        raise EndpointError(f"{subject} timed out.") from None
    except openai.APIStatusError as error:
        raise EndpointError(f"{subject} answered with HTTP status {error.status_code}.") from None
    except openai.APIConnectionError:
        raise EndpointError(f"{subject} cannot be reached. Check its URL.") from None
    except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError) as error:
        # Only the type is logged, because the error's message may quote the answer.
        _log.debug("%s gave an answer that raised %s.", subject, type(error).__name__)
        raise EndpointError(f"{subject} did not answer as an OpenAI-compatible server does.") from None


def _load_openai() -> Any:
    import openai  # noqa: PLC0415 (an optional extra, and slow to import)

    return openai
