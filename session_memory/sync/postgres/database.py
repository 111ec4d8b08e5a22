"""A connection to PostgreSQL that gives up on a hub which has gone silent.

Nothing else does that. A frozen server's kernel still acknowledges packets and keepalives, and `statement_timeout` is
enforced by the very process that is frozen.
"""

import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen

_Result = TypeVar("_Result")


class SilenceError(psycopg.OperationalError):
    """The hub neither sent nor took a byte for too long. The connection is closed."""


class Database(psycopg.Connection[tuple[Any, ...]]):
    """A connection on which no call waits for more than `seconds` of silence. A slow transfer may take any time."""

    seconds: float

    def wait(self, gen: PQGen[_Result], *args: Any, **kwargs: Any) -> _Result:
        """Run one operation. psycopg sends every one through here: a query, a commit or a rollback."""
        try:
            return super().wait(self._until_silence(gen), *args, **kwargs)
        except SilenceError:
            # Its state is unknown, and a rollback would only wait as long again.
            self.close()
            raise

    def _until_silence(self, operation: PQGen[_Result]) -> PQGen[_Result]:
        """psycopg resumes an operation when the socket is ready, and several times a second when it is not."""
        try:
            awaited = next(operation)
            last_heard = time.monotonic()
            while True:
                ready = yield awaited
                if ready:
                    last_heard = time.monotonic()
                elif time.monotonic() - last_heard > self.seconds:
                    raise SilenceError
                awaited = operation.send(ready)
        except StopIteration as end:
            result: _Result = end.value
            return result
