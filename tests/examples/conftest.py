"""An example runs as a person would run it: in a process of its own, on a scratch computer."""

import os
from http.server import BaseHTTPRequestHandler

import pytest

from tests.real_clients.computer import Computer
from tests.support import need, serving


@pytest.fixture
def computer(tmp_path, home):
    """Its proxy refuses whatever is meant for another host, and the test then fails."""
    need(os.name == "posix", "POSIX links and signals")
    refused = []

    class Proxy(BaseHTTPRequestHandler):
        def send_error(self, *reason):
            refused.append(self.requestline)
            super().send_error(*reason)

    with serving(Proxy) as proxy:
        yield Computer(tmp_path, home, proxy)
    assert refused == []
