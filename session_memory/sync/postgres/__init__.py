"""A hub in PostgreSQL. All of our SQL is here, and the rules of who sees what are repeated in the .sql files."""

import importlib

from session_memory.domain.errors import SessionMemoryError

# Checked once here, so that the modules of this package can simply import it.
try:
    importlib.import_module("psycopg")
except ImportError:
    raise SessionMemoryError("SESSION_MEMORY_HUB: a hub needs session-memory's `hub` extra. Install that.") from None
