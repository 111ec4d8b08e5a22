"""Checking a request's token within a fixed time, whatever becomes of the place where the tokens are kept."""

import asyncio
import queue
import threading
from concurrent.futures import Future

from session_memory.domain.access import Member
from session_memory.domain.errors import StorageError
from session_memory.system.threads import Worker
from session_memory.team.tokens import Tokens

_CHECK_SECONDS = 5  # with the wait for its turn; well within what clients and load balancers allow a request

_Question = tuple[str, Future[Member | None]]  # a token, and where its answer goes


class TokenCheck:
    """Asks `tokens` in a thread of its own, so that a store that hangs holds up neither other work nor the exit."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._questions: queue.SimpleQueue[_Question | None] = queue.SimpleQueue()
        self._worker = Worker("token check", self._answer_all)

    async def member(self, token: str) -> Member | None:
        """Return the member whose token this is, or None. Raise StorageError if that is not known in time."""
        answer: Future[Member | None] = Future()
        self._questions.put((token, answer))
        try:
            return await asyncio.wait_for(asyncio.wrap_future(answer), _CHECK_SECONDS)
        except TimeoutError:
            raise StorageError(f"tokens: no answer in {_CHECK_SECONDS} s.") from None

    def close(self) -> None:
        """End the thread. Nobody needs the answer to a check that is under way, so this does not wait for it."""
        self._questions.put(None)
        self._worker.stop(0)

    def _answer_all(self, _stopping: threading.Event) -> None:
        for token, answer in iter(self._questions.get, None):
            if not answer.set_running_or_notify_cancel():
                continue  # its request has given up
            try:
                answer.set_result(self._tokens.verify(token))
            except Exception as error:  # noqa: BLE001 - it is raised in the request that asked
                answer.set_exception(error)
