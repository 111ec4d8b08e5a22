"""What a host's name says by itself, with no look-up."""

import ipaddress


def is_loopback_host(host: str) -> bool:
    """Say whether a name or an address stands for this machine alone."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
