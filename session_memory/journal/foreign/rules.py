"""The switch between today's rules for reading and those of the first release.

An id derives from how a text was read, so a better rule can change it. Every such rule asks `Rules.allow_newer` last,
once it knows that it applies. A file in which none asked reads the same either way. Any other is read a second time
with the newer rules off, which gives the ids that stored corrections and retractions may name.
"""


class Rules:
    """The rules for one reading of one file."""

    def __init__(self, *, first_release: bool = False) -> None:
        self._first_release = first_release
        self.may_differ = False  # from a reading by the other rules

    def allow_newer(self) -> bool:
        """Tell whether to use a rule that the first release lacked, and remember that one applied."""
        self.may_differ = True
        return not self._first_release
