"""Checking what the user types for `setup`, as a flag or as an answer to a question.

Each `parse_` function returns the value in the form in which it is saved, which is an empty string for `off`,
and raises InputError for a value that cannot be used.
"""

import os
import re
import shlex
import shutil
from urllib.parse import urlsplit

from session_memory.domain.addresses import is_loopback_host
from session_memory.domain.errors import InputError, quoted


def parse_server_url(text: str) -> str:
    """Return a team server's URL, ending in `/mcp`."""
    url = _unless_off(text)
    if not url:
        return ""
    _check_url(url)
    return url.rstrip("/").removesuffix("/mcp") + "/mcp"


def parse_llm(text: str) -> str:
    """Return the model that consolidates: an endpoint's URL, or a command whose program is on PATH."""
    llm = _unless_off(text)
    if is_url(llm):
        _check_url(llm)
    else:
        _check_command(llm)
    return llm


def parse_projects(text: str) -> str:
    """Return a comma-separated list of projects without blanks or empty names."""
    if not text.isprintable():
        raise InputError(f"{quoted(text)} has a control character.")
    names = [name.strip() for name in _unless_off(text).split(",")]
    return ",".join(name for name in names if name)


def is_url(text: str) -> bool:
    """Return whether the text starts with a scheme such as `https://`, and so is neither a folder nor a command."""
    return bool(re.match(r"[a-zA-Z]+://", text))


def is_loopback(url: str) -> bool:
    """Return whether a URL names this machine."""
    return is_loopback_host(urlsplit(url).hostname or "")


def _unless_off(text: str) -> str:
    text = text.strip()
    return "" if text.lower() == "off" else text


def _check_url(url: str) -> None:
    # The URL is never quoted back, since what is wrong with it may be a password.
    if not _is_usable_url(url):
        raise InputError("Give an address such as https://memory.example.com, with no password or query.")


def _is_usable_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return False
    if parts.scheme not in ("http", "https") or not parts.hostname or port == 0:
        return False
    has_login = "@" in parts.netloc
    has_space_or_query = re.search(r"[\s?#]", url) is not None
    return url.isprintable() and not has_login and not has_space_or_query


def _check_command(command: str) -> None:
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError:
        raise InputError(f"{quoted(command)} has a quotation mark that is not closed.") from None
    if words and not shutil.which(words[0].strip('"')):
        raise InputError(f"{quoted(words[0])} is neither an http(s):// address nor a program on PATH.")
