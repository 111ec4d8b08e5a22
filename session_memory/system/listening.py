"""Serving a web application on a port, for the team server and the dashboard."""

import contextlib
import errno
import os
import signal
import socket
from typing import Any

from session_memory.domain.errors import InputError

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Stop the program that has it, or give another --port.") from None
        cause = os.strerror(code) if (code := getattr(error, "errno", None) or 0) > 0 else "No such host"
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Check --host and --port.") from None
    # Without it a reply's second packet waits 40 ms for the first one's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: Any, listener: socket.socket) -> None:
    """Returns at Ctrl-C or SIGTERM, once the requests under way are answered."""
    import uvicorn

    config = uvicorn.Config(app, log_level="warning", server_header=False, timeout_graceful_shutdown=10)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises the signal again when it has stopped
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
