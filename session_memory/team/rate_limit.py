"""How many requests one token may make."""

import math
import time

import limits

from session_memory.domain.errors import InputError, quoted


class RateLimit:
    def __init__(self, rule: str) -> None:
        try:
            self._rules = limits.parse_many(rule)
            if not all(each.amount for each in self._rules):
                raise ValueError
        except ValueError:
            raise InputError(f"--rate-limit: {quoted(rule)} is not a rate. Use one such as 600/minute.") from None
        self._windows = limits.strategies.FixedWindowRateLimiter(limits.storage.MemoryStorage())

    def seconds_to_wait(self, name: str) -> int:
        """Counts one request. 0 if it may go ahead."""
        for rule in self._rules:
            if not self._windows.hit(rule, name):
                return max(math.ceil(self._windows.get_window_stats(rule, name).reset_time - time.time()), 1)
        return 0
