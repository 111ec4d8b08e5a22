"""Bearer tokens in the hub, so that all its servers accept the same ones."""

import threading
import weakref
from typing import Any

from session_memory.domain.access import Member
from session_memory.domain.errors import StorageError
from session_memory.sync.postgres import connection
from session_memory.sync.postgres.database import Database
from session_memory.team.tokens import name_taken, new_token, token_hash, unknown_name


class HubTokens:
    """The `Tokens` of a team server that has a hub. It keeps one connection open, which threads may share."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._database: Database | None = None
        self._lock = threading.Lock()

    def add(self, member: Member) -> str:
        """Make a member's token and return it. Only its hash is stored."""
        token = new_token()
        statement = "INSERT INTO session_memory.tokens VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING RETURNING name"
        added = self._run(statement, token_hash(token), member.name, member.role, sorted(member.projects))
        if not added:
            raise name_taken(member.name)
        return token

    def members(self) -> list[Member]:
        """Return those who have a token, by name."""
        rows = self._run("SELECT name, role, projects FROM session_memory.tokens ORDER BY name")
        return [Member.of(*row) for row in rows]

    def revoke(self, name: str) -> None:
        """Delete a member's token."""
        deleted = self._run("DELETE FROM session_memory.tokens WHERE name = %s RETURNING name", name)
        if not deleted:
            raise unknown_name(name)

    def verify(self, token: str) -> Member | None:
        """Return whose token this is, if anyone's."""
        statement = "SELECT name, role, projects FROM session_memory.tokens WHERE hash = %s"
        try:
            rows = self._run(statement, token_hash(token))
        except StorageError:  # the hub may have restarted since the last request, so a new connection gets one try
            rows = self._run(statement, token_hash(token))
        return Member.of(*rows[0]) if rows else None

    def _run(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        with self._lock, connection.failures(self._url):
            if self._database is None or self._database.closed:
                self._database = connection.open_database(self._url)
                weakref.finalize(self, self._database.close)
            return self._database.execute(statement, values).fetchall()
