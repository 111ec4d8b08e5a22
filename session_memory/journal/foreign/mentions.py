"""Telling a date that a text only mentions from the day on which the text was written."""

import re

from session_memory.journal.foreign.dates import find_date
from session_memory.journal.foreign.rules import Rules
from session_memory.journal.foreign.stamps import Stamp, StampMatch

_OPENING = r"(?: (?:mon|tues|wednes|thurs|fri|satur|sun)day,?)?[ :*_`\[(]*$"
# Words after which a date is never the day of writing: "due ", "Deadline: " or "moved to "
_LIMIT = re.compile(
    r"\b(?:by|until|till|before|after|since|due|deadline|expires?|expiry"
    r"|(?:moved|postponed|pushed|rescheduled|delayed|extended) to|(?:booked|scheduled|planned) for)"
    rf"(?: on| date)?{_OPENING}",
    re.I,
)
# Words after which it may be either: "Notes for ", but also "Booked the inspector for "
_PREPOSITION = re.compile(rf"\b(?:for|on|of|from|to|about|the){_OPENING}", re.I)
_ARTICLE = re.compile(r"\b(?:the|our|my|last) [*_`\[]*$", re.I)
# " blackout"
_NOUN = re.compile(r"[*_`\]]*(?:'s)? (?!at\b)[^\W\d_]")
_SMALL_NOUN = re.compile(r" [a-z]")
# " is the deadline"
_VERB = re.compile(r"[*_`\]]* (?:is|will be|would be|works|suits)\b")
# "When: " or "**Date:** "
_FIELD = re.compile(r"[*_]*(?:when|date)[*_]*:", re.I)
# What stands between a date and its own time: " ", "T", ", " or " at "
_JOINT = re.compile(r"[\W_]*(?:T|at|um|à|from)?[\W_]*", re.I)


def heading_stamp(words: str, found: StampMatch, around: Stamp, rules: Rules) -> StampMatch | None:
    """Return what remains of a stamp found in a heading or a title once a mentioned date is left out.

    `around` is what is known without it. A time goes with the date if it stands beside it.
    """
    day = found.stamp.day
    if day is None:
        return found
    # With a time it may still date the section, unless it is later than the next day: that is an appointment.
    is_appointment = around.day is not None and (day - around.day).days > 1
    if around.has_firm_day() and not found.leads and (found.stamp.clock is None or is_appointment):
        return None
    if day == around.day or not _is_mentioned(words, found, around) or not rules.allow_newer():
        return found
    if found.stamp.clock is None or (_has_own_time(words, found) and not found.leads):
        return None
    rest = words if found.day_leads else found.rest
    return found._replace(stamp=Stamp(clock=found.stamp.clock), rest=rest)


def opens_with_mention(line: str, found: StampMatch, around: Stamp) -> bool:
    """Tell whether the date that opens a line is what the line speaks of, as in "2026-04-01 is the deadline"."""
    if found.stamp.day is None or found.day_span is None:
        return False
    _, end = found.day_span
    if _VERB.match(line, end):
        return True
    if around.day is None or around.loose:
        return False
    return _FIELD.match(line) is not None and (found.stamp.day - around.day).days > 1


def may_mention(words: str, around: Stamp) -> bool:
    """Tell whether the date in a heading is part of its sentence, as in "Rollout on 2026-06-01"."""
    _, span = find_date(words, around.known_year())
    return span is not None and _PREPOSITION.search(words, 0, span[0]) is not None


def _is_mentioned(words: str, found: StampMatch, around: Stamp) -> bool:
    if found.stamp.day is None or found.day_span is None:
        return False
    start, end = found.day_span
    has_own_time = _has_own_time(words, found)
    time_is_first = found.clock_span is not None and found.clock_span < found.day_span
    if found.day_leads:  # "14:00 - 2026-02-09 blackout"
        return time_is_first and around.has_firm_day() and _SMALL_NOUN.match(words, end) is not None
    if has_own_time and found.clock_span is not None:
        start = min(start, found.clock_span[0])
        end = max(end, found.clock_span[1])
    before = words[:start]
    if _LIMIT.search(before) or (_ARTICLE.search(before) and _NOUN.match(words, end)):
        return True
    if _PREPOSITION.search(before):
        return around.has_firm_day() or found.leads
    if around.day is None or around.loose or has_own_time:
        return False
    return (found.stamp.day - around.day).days != 1  # a day's log may go on past midnight


def _has_own_time(words: str, found: StampMatch) -> bool:
    if found.day_span is None or found.clock_span is None:
        return False
    (_, first_end), (second_start, _) = sorted((found.day_span, found.clock_span))
    return _JOINT.fullmatch(words, first_end, second_start) is not None
