"""The HTTP client under the OpenAI library. It decides what an endpoint is told, and for how long it may answer."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial

import httpx2

from session_memory.system import proxies

_OPENAI_URL = "https://api.openai.com/v1"
_PLAIN_HEADERS = {
    "Accept": "application/json",
    "Accept-Encoding": "gzip",
    "Content-Type": "application/json",
    "User-Agent": "session-memory",
}


def client(url: str, key: str) -> httpx2.Client:
    """Return a client for the endpoint at `url`. Each request must bring its own timeout."""
    before_request: list[Callable[..., None]] = [_keep_plain_headers]
    if not httpx2.URL(url).userinfo:  # a password in the URL takes the key's place
        before_request.append(partial(_send_only_our_key, key))
    hooks = {"request": before_request, "response": [_limit_answer]}
    return httpx2.Client(event_hooks=hooks, follow_redirects=True, **proxies.client_options(url))


def _is_for_openai_settings(url: httpx2.URL) -> bool:
    """The OPENAI_* variables are meant for the server that other programs reach with them."""
    meant_for = os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL
    return str(url).startswith(meant_for.rstrip("/") + "/")


def _keep_plain_headers(request: httpx2.Request) -> None:
    """The library makes headers of OPENAI_* variables, and of more with each version, so we name what may stay."""
    if _is_for_openai_settings(request.url):
        return
    headers = httpx2.Headers({"Host": request.url.netloc.decode(), **_PLAIN_HEADERS})
    headers["Content-Length"] = str(len(request.read()))
    if "Authorization" in request.headers:
        headers["Authorization"] = request.headers["Authorization"]
    request.headers = headers


def _send_only_our_key(key: str, request: httpx2.Request) -> None:
    """OPENAI_CUSTOM_HEADERS may replace the key, or add another one to it."""
    if "Authorization" in request.headers:  # a redirect to another server has lost it, and must not get it back
        request.headers["Authorization"] = f"Bearer {key}"


def _limit_answer(response: httpx2.Response) -> None:
    """The client's timeout is for each read, so a server that sends a blank now and then would never meet it."""
    assert isinstance(response.stream, httpx2.SyncByteStream)
    response.stream = _LimitedStream(response.stream, response.request.extensions["timeout"]["read"])


class _LimitedStream(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream, seconds: float) -> None:
        self._stream = stream
        self._end = time.monotonic() + seconds

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            if time.monotonic() > self._end:
                raise httpx2.ReadTimeout("The answer does not end.")
            yield chunk

    def close(self) -> None:
        self._stream.close()
