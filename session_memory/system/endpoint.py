"""An OpenAI-compatible endpoint, for consolidation or for embeddings."""

import contextlib
from collections.abc import Iterator
from typing import Any

from session_memory.domain.errors import SessionMemoryError


class EndpointError(SessionMemoryError):
    """It says what went wrong in our words, since a server's own may repeat the key or the text."""


def client(url: str, key: str | None, seconds: float, retries: int) -> Any:
    import openai

    # Always given a key, or the library would send OPENAI_API_KEY to whatever server this is.
    return openai.OpenAI(base_url=url, api_key=key or "none", timeout=seconds, max_retries=retries)


@contextlib.contextmanager
def failures(subject: str) -> Iterator[None]:
    try:
        import openai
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
    except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
        raise EndpointError(f"{subject} did not answer as an OpenAI-compatible server does.") from None
