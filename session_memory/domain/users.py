"""The users of an application, and the `actor` that stands for each in the journal.

How an actor is spelt is part of format 1: with another spelling, a user would lose all that they have stored.
"""

import hashlib
import re

from session_memory.domain.errors import InputError, quoted

USER_PREFIX = "user:"  # no team member's name holds a colon
# Keys of a purge's marker, which outlasts a user and so cannot have their name.
OF_USER_KEY = "ofUser"  # what it stands for was a user's
ERASED_KEY = "erased"  # and went with that user

# White space, control and invisible characters, and signs that mean something to JSON, Markdown or this spelling.
# They are listed by number, since what `\w` matches changes with Python's version.
_ESCAPED = re.compile(
    r"[^A-Za-z0-9_.@+|\-\xa1-\U0010ffff]|[\xad\u061c\u1680\u180e\u2000-\u206f\u3000\ud800-\udfff\ufeff\ufff0-\uffff]"
)
_LONGEST_ACTOR = 85  # bytes; it also names a folder, where each byte may take three of the 255 characters
_HASHED = "~"  # which is escaped in a name, so that no name passes for a hash


def user_actor(name: object) -> str:
    """Return the actor of the user with this name, such as `user:ada`. No two names have the same."""
    if not isinstance(name, str) or not name:
        raise InputError(f"name: {quoted(name)} cannot name a user. Give a string that is not empty.")
    actor = USER_PREFIX + _ESCAPED.sub(_percent_encoded, name)
    if len(actor.encode()) <= _LONGEST_ACTOR:
        return actor
    return USER_PREFIX + _HASHED + hashlib.sha256(_bytes_of(name)).hexdigest()


def is_user(actor: str | None) -> bool:
    """Tell whether an actor is an application's user, and so neither the owner nor a team member."""
    return actor is not None and actor.startswith(USER_PREFIX)


def _percent_encoded(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02x}" for byte in _bytes_of(match[0]))


def _bytes_of(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
