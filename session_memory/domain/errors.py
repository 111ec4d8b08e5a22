"""Failures that a caller can act on. Each message names the thing, the cause and the way out."""


class SessionMemoryError(Exception):
    """The base of every error that the product raises on purpose."""


class InputError(SessionMemoryError, ValueError):
    """An argument, a setting or a file is wrong. Nothing was written."""


class AccessError(SessionMemoryError):
    """The member may not do this. Nothing was written."""


class StorageError(SessionMemoryError):
    """The workspace could not be read or written."""


def quoted(value: object) -> str:
    """A caller's value for an error message: one line, short, with control characters escaped."""
    shown = repr(value)
    if isinstance(value, str):
        shown = f'"{shown[1:-1]}"'
    return shown if len(shown) <= 80 else shown[:77] + "..."
