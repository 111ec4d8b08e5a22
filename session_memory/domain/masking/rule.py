"""A rule that describes one shape of secret, and the search for such shapes in a text."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

# A value is judged by its start alone. That bounds the cost of each judgement, whatever the text.
JUDGED_LENGTH = 100


class Secret(NamedTuple):
    """Where a secret stands in a text, and what its mark calls it."""

    start: int
    end: int
    kind: str


class Rule(NamedTuple):
    """One shape of secret."""

    kind: str
    # Lower-case words, of which one must be in the text. They spare ordinary text the pattern.
    cues: list[str]
    # Only the last group that took part in a match is masked.
    pattern: str
    # It tells a secret from what else may stand in its place.
    accepts: Callable[[str], bool]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern when it is first needed, so that importing the rules stays cheap."""
    return re.compile(pattern, re.ASCII)


def fits(pattern: str, text: str) -> bool:
    """Tell whether a pattern matches the whole of a text."""
    return compiled(pattern).fullmatch(text) is not None


def holds(pattern: str, text: str) -> bool:
    """Tell whether a pattern matches anywhere in a text."""
    return compiled(pattern).search(text) is not None


class Rules:
    """Several rules, in the order in which they give a secret its kind."""

    def __init__(self, *rules: Rule) -> None:
        self._rules = rules
        self._cues = [(cue, number) for number, rule in enumerate(rules) for cue in rule.cues]

    def find(self, text: str, lowered: str) -> list[Secret]:
        """Return what each rule finds in `text`, if one of its cues is in `lowered`."""
        cued = {number for cue, number in self._cues if cue in lowered}
        secrets = []
        for number in sorted(cued):
            rule = self._rules[number]
            for match in compiled(rule.pattern).finditer(text):
                group = match.lastindex
                if group and rule.accepts(match[group][:JUDGED_LENGTH]):
                    secrets.append(Secret(*match.span(group), rule.kind))
        return secrets
