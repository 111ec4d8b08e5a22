"""Keeping a request to this machine away from any proxy, which would read it and could not deliver it."""

import ipaddress
import socket
from typing import Any

import httpx2


def client_options(url: str) -> dict[str, Any]:
    """Return the arguments with which an httpx2 client reaches a URL: directly on this machine, else as is usual."""
    if not is_this_machine(httpx2.URL(url).host):
        return {}
    # The client then ignores the user's certificates along with the proxies, so it is given those.
    return {"trust_env": False, "verify": httpx2.create_ssl_context()}


def is_this_machine(host: str) -> bool:
    """Say whether a connection to a host stays on this machine, judging by its name alone."""
    name = host.lower().removesuffix(".")
    if name == "localhost" or name.endswith(".localhost"):
        return True
    try:
        # The system also reads short forms, such as 127.1.
        address = ipaddress.ip_address(name if ":" in name else socket.inet_aton(name))
    except (OSError, ValueError):
        return False
    if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    # A server that listens on 0.0.0.0 prints that as its address, and people copy it.
    return address.is_loopback or address.is_unspecified
