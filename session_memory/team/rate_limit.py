"""How many requests one token may make."""

import math
import time

import limits

from session_memory.domain.errors import InputError, quoted


class RateLimit:
    """Counts each caller's requests against a rule such as "600/minute" or "10/second;600/minute".

    The counts are kept in this process alone. A rule that cannot be read, or that allows nothing, raises InputError.
    """

    def __init__(self, rule: str) -> None:
        self._rates = _parse_rates(rule)
        self._windows = limits.strategies.FixedWindowRateLimiter(limits.storage.MemoryStorage())

    def seconds_to_wait(self, name: str) -> int:
        """Count one request by the caller `name`. Return 0 if it may go ahead, else the seconds until one may."""
        for rate in self._rates:
            is_allowed = self._windows.hit(rate, name)
            if not is_allowed:
                window = self._windows.get_window_stats(rate, name)
                seconds = math.ceil(window.reset_time - time.time())
                return max(seconds, 1)
        return 0


def _parse_rates(rule: str) -> list[limits.RateLimitItem]:
    problem = f"--rate-limit: {quoted(rule)} is not a rate. Use one such as 600/minute."
    try:
        rates = limits.parse_many(rule)
    except ValueError:
        raise InputError(problem) from None
    if any(rate.amount == 0 for rate in rates):
        raise InputError(problem)
    return rates
