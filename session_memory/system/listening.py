"""Serving a web application on a port, for the team server and the dashboard."""

import contextlib
import errno
import os
import signal
import socket
from typing import Any

import uvicorn

from session_memory.domain.errors import InputError

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")

_SHUTDOWN_SECONDS = 10  # so that a request which never ends cannot keep the server from stopping


def listen(host: str, port: int) -> socket.socket:
    """Return a listening socket, which the caller closes. Raise InputError if the address cannot be had."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # TypeError is for a host name that cannot be encoded
        raise InputError(_why_not_listening(host, port, error)) from None
    # Without it a reply's second packet waits 40 ms for the first one's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: Any, listener: socket.socket) -> None:
    """Serve an ASGI application until Ctrl-C or SIGTERM, and return once the requests under way are answered."""
    config = uvicorn.Config(app, log_level="warning", server_header=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS)
    # uvicorn raises the signal again when it has stopped, which would end the process before the caller cleans up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _why_not_listening(host: str, port: int, error: Exception) -> str:
    code = error.errno if isinstance(error, OSError) else None
    if code == errno.EADDRINUSE:
        return f"Port {port} is in use. Stop the program that has it, or give another --port."
    # A failed look-up of the host has a negative code, which os.strerror does not know.
    cause = "No such host" if code is None or code <= 0 else os.strerror(code)
    return f"Cannot listen on {host}, port {port}: {cause}. Check --host and --port."
