"""What an endpoint is told, by which way it is reached, and for how long it may answer."""

import contextlib
import os
from http.server import BaseHTTPRequestHandler

import pytest

from session_memory.system import proxies
from session_memory.system.endpoint import EndpointError, client, failures
from tests.support import serving

OPENAI_SETTINGS = {
    "OPENAI_API_KEY": "ambient-key",
    "OPENAI_ADMIN_KEY": "ambient-admin",
    "OPENAI_ORG_ID": "ambient-org",
    "OPENAI_PROJECT_ID": "ambient-project",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: ambient-header\nauthorization: Bearer ambient\nUser-Agent: ambient-agent",
}


def embed(url, key=None, seconds=60):
    with failures("It"), client(url, key, seconds, 0) as opened:
        opened.embeddings.create(model="small", input=["text"], encoding_format="float")


def chat(url, key=None):
    with failures("It"), client(url, key, 60, 0) as opened:
        opened.chat.completions.create(model="small", messages=[])


@pytest.fixture(autouse=True)
def answering(endpoint, monkeypatch):
    endpoint.answer = lambda _: (200, {"data": [{"embedding": [1.0]}]})
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def openai_settings(monkeypatch):
    for name, value in OPENAI_SETTINGS.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def proxy():
    """A proxy that notes what it is asked for, and forwards nothing."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            asked.append(self.path)
            self.send_error(502)

    with serving(Handler) as url:
        yield url, asked


@pytest.mark.parametrize("ask", [embed, chat])
@pytest.mark.parametrize("key", [None, "ours"])
@pytest.mark.parametrize("base_path", [None, "/another/v1"])
def test_openai_settings_reach_no_other_endpoint(endpoint, openai_settings, monkeypatch, ask, key, base_path):
    if base_path:
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url.replace("/v1", base_path))
    ask(endpoint.url, key)
    assert "ambient" not in endpoint.headers[0]
    assert endpoint.keys == [f"Bearer {key or 'none'}"]


def test_the_server_that_they_are_meant_for_gets_them_but_for_the_key(endpoint, openai_settings, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{endpoint.url}/")
    embed(endpoint.url, "ours")
    assert all(f"ambient-{name}" in endpoint.headers[0] for name in ("org", "project", "header"))
    assert endpoint.keys == ["Bearer ours"]


@pytest.mark.parametrize("is_meant_for_first", [False, True])
def test_a_redirect_to_another_server_takes_nothing_along(endpoint, openai_settings, monkeypatch, is_meant_for_first):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(307)
            self.send_header("Location", f"{endpoint.url}/embeddings")
            self.end_headers()

    with serving(Handler) as url:
        if is_meant_for_first:
            monkeypatch.setenv("OPENAI_BASE_URL", url)
        embed(url, "ours")
    assert endpoint.keys == [None]
    assert "ambient" not in endpoint.headers[0]


def test_a_password_in_the_url_is_still_sent(endpoint):
    embed(endpoint.url.replace("//", "//me:pw@"))
    assert endpoint.keys == ["Basic bWU6cHc="]


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_this_machine_is_reached_directly(endpoint, proxy, monkeypatch, variable, host):
    url, asked = proxy
    monkeypatch.setenv(variable, url)
    embed(endpoint.url.replace("127.0.0.1", host))
    assert len(endpoint.requests) == 1
    assert asked == []


def test_an_unusable_proxy_does_not_matter_on_this_machine(endpoint, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gopher://me:secret@127.0.0.1")
    embed(endpoint.url)
    with pytest.raises(EndpointError, match="proxy") as raised:
        client("http://models.invalid/v1", None, 60, 0)
    assert "secret" not in str(raised.value)


def test_another_host_is_reached_through_the_proxy(proxy, monkeypatch):
    url, asked = proxy
    monkeypatch.setenv("HTTP_PROXY", url)
    with pytest.raises(EndpointError, match="502"):
        embed("http://models.invalid/v1")
    assert asked == ["http://models.invalid/v1/embeddings"]


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "127.8.9.10", "127.1", "::1", "::ffff:127.0.0.1", "0.0.0.0", "LOCALHOST.", "ollama.localhost"]
)
def test_names_of_this_machine(host):
    assert proxies.is_this_machine(host)


@pytest.mark.parametrize(
    "host", ["", "128.0.0.1", "10.0.0.1", "::2", "127.0.0.1.invalid", "localhost.invalid", "mylocalhost"]
)
def test_names_of_other_machines(host):
    assert not proxies.is_this_machine(host)


def test_an_answer_that_never_ends_times_out():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(200)
            self.end_headers()
            with contextlib.suppress(OSError):
                while True:
                    self.wfile.write(b" ")

    with serving(Handler) as url, pytest.raises(EndpointError, match="timed out"):
        embed(url, seconds=0.5)
