"""The stretch of time that an English query names, such as "last Tuesday" or "in March".

`time_phrases` finds and reads the phrases. The words around one decide here whether it is meant as a time, and
narrow or widen it: "early March", "since March", "from March to May".
"""

import logging
import re
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import NamedTuple

from session_memory.search.time_phrases import (
    DAY,
    WEEK,
    Span,
    TimePhrase,
    find_phrases,
    may_have_phrase,
    midnight,
)

# The words that lead up to a phrase, such as "in the last week of " or "since mid-". It also matches no words at all.
_LEAD = re.compile(
    r"(?<!\w)(?:(?P<preposition>in|on|during|since|before|after|until|between|from|over|within|throughout) )?(?:the )?"
    r"(?:(?P<portion>early|mid|late|(?:beginning|start|middle|end|first week|last week) of)[ -])?$"
)
_RANGE_OPENERS = ("between", "from")
_RANGE_JOINERS = (" and ", " to ", " until ", " through ", " - ")
_OPEN_ENDED = ("since", "after", "before", "until")

# These keep the work for one phrase small, however long the query is.
_LEAD_LENGTH = 40  # characters; room for the longest lead
_FOLLOWING_LENGTH = 12  # characters; room for the longest word that is looked for after a phrase
_RANGE_END_CANDIDATES = 11  # phrases; a range's end need not be the next one, since phrases overlap

# Where "before" and "until" start. Some platforms cannot place a local time before 1970.
_EARLIEST = datetime(1971, 1, 1)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Period:
    """The time that a query names.

    Attributes:
        spans: Spans of local time, newest first. Each includes its start and excludes its end.
        rest: The query without the words that name the time.
    """

    spans: tuple[Span, ...]
    rest: str


class _Mention(NamedTuple):
    """Where the words that name a time start and end in the query, and the spans that they mean."""

    start: int
    end: int
    spans: list[Span]


def named_period(query: str, now: datetime) -> Period | None:
    """Return the first period that the query names, or None. Weeks begin on Monday; seasons are northern."""
    if not may_have_phrase(query.lower()):
        return None
    query = " ".join(query.split())
    text = query.encode("ascii", "replace").decode().lower()  # keeps every offset
    try:
        mention = _first_mention(text, now.replace(tzinfo=None))
        if mention is None:
            return None
        spans = tuple((_in_zone_of(now, start), _in_zone_of(now, end)) for start, end in mention.spans)
    except (ValueError, OverflowError, OSError):  # 31 February, or a year that the platform cannot place
        _log.debug("A query names a time that does not exist, and is searched without it.", exc_info=True)
        return None
    rest = f"{query[: mention.start]} {query[mention.end :]}"
    return Period(spans, " ".join(rest.split()))


def _in_zone_of(now: datetime, moment: datetime) -> datetime:
    # The system's zone arrives as today's fixed offset, which is wrong across a change to or from summer time.
    is_system_offset = isinstance(now.tzinfo, timezone) and now.utcoffset() == now.astimezone().utcoffset()
    if now.tzinfo is None or is_system_offset:
        return moment.astimezone()
    return moment.replace(tzinfo=now.tzinfo)


def _first_mention(text: str, now: datetime) -> _Mention | None:
    phrases = find_phrases(text)
    for position, phrase in enumerate(phrases, 1):
        start = phrase.match.start()
        lead = _LEAD.search(text, max(0, start - _LEAD_LENGTH), start)
        if not lead or not _is_meant_as_time(phrase, lead):
            continue
        spans = phrase.spans(now)
        if not spans:
            continue

        preposition = lead["preposition"]
        if preposition in _RANGE_OPENERS:
            last = _range_end(text, phrase, phrases[position : position + _RANGE_END_CANDIDATES])
            if last is not None:
                return _Mention(lead.start(), last.match.end(), _range_spans(phrase, last, now))
        if lead["portion"]:
            spans = [_portion_of(span, lead["portion"]) for span in spans]
        if preposition in _OPEN_ENDED:
            spans = [_open_ended_span(preposition, spans, now)]

        newest_start, newest_end = spans[0]
        if newest_start >= newest_end:  # "after today"
            return None
        return _Mention(lead.start(), phrase.match.end(), spans)
    return None


def _is_meant_as_time(phrase: TimePhrase, lead: re.Match[str]) -> bool:
    """Tell a time from a name, verb or number that is spelt like one."""
    match = phrase.match
    fields = phrase.fields()
    following = match.string[match.end() : match.end() + _FOLLOWING_LENGTH]
    if fields in ({"month"}, {"year"}):
        return _is_lone_month_or_year(lead, following)

    may_be_verb = match.groupdict().get("month") == "may" and re.match(r" \w", following) is not None
    if fields == {"day", "month"} and match[0][0].isdigit() and may_be_verb:  # "step 3 may fail"
        is_ordinal = re.match(r"\d+[a-z]", match[0]) is not None
        return is_ordinal or lead["preposition"] is not None
    if fields == {"which", "month"} and may_be_verb:  # "this may fail"
        return match["which"] == "last"
    # "The last week of March" and "the last night of the trip" are not counted from now.
    return not ("which" in fields and following.startswith(" of "))


def _is_lone_month_or_year(lead: re.Match[str], following: str) -> bool:
    """Tell "in April" and "late 2023" from "ask April" and "port 2023"."""
    # "in April's branch", "after 2000 ms"
    if re.match(r"['?]s\b| (?:ms|bytes|rows|lines|files|seconds|tokens)\b", following):
        return False
    if lead["portion"]:
        return True
    if lead["preposition"] in _RANGE_OPENERS:
        return following.startswith((" and ", " to ", " until ", " through "))
    return lead["preposition"] in ("in", "during", *_OPEN_ENDED)


def _range_end(text: str, first: TimePhrase, candidates: list[TimePhrase]) -> TimePhrase | None:
    """Return the phrase that a word such as "to" joins to the first one."""
    for candidate in candidates:
        between = text[first.match.end() : candidate.match.start()]
        if between in _RANGE_JOINERS:
            return candidate
    return None


def _range_spans(first: TimePhrase, last: TimePhrase, now: datetime) -> list[Span]:
    """Join each possible end to the latest start before it, so that "3 May and 9 May 2023" share their year."""
    last_spans = last.spans(now)
    if not last_spans:
        raise ValueError("no such date")
    newest_last_start, _ = last_spans[0]
    counted_from_now = first.spans(now)
    counted_from_last = first.spans(newest_last_start)

    starts = [start for start, _ in counted_from_now]
    if "month" in first.fields():
        starts += [start for start, _ in counted_from_last]
    spans = []
    for _, end in last_spans:
        earlier_starts = [start for start in starts if start < end]
        if earlier_starts:
            spans.append((max(earlier_starts), end))

    if not spans:  # the later time was named first
        _, newest_first_end = counted_from_now[0]
        return [(newest_last_start, newest_first_end)]
    if "year" in first.fields():  # one start, so only the nearest end is meant
        return spans[-1:]
    return spans


def _portion_of(span: Span, portion: str) -> Span:
    """Return the first or last week of a span, or a third of it. A span of under three days stays whole."""
    start, end = span
    third = DAY * ((end - start).days // 3)
    if not third:
        return span
    if portion == "first week of":
        return start, start + WEEK
    if portion == "last week of":
        return end - WEEK, end
    if portion in ("mid", "middle of"):
        return start + third, start + 2 * third
    if portion in ("late", "end of"):
        return start + 2 * third, end
    return start, start + third


def _open_ended_span(preposition: str, spans: list[Span], now: datetime) -> Span:
    """Return the time since, after, before or until the newest of the spans that has begun."""
    begun = [(start, end) for start, end in spans if start <= now]
    start, end = begun[0] if begun else spans[0]
    end_of_today = midnight(now) + DAY
    if preposition == "since":
        return start, end_of_today
    if preposition == "after":
        return end, end_of_today
    if preposition == "before":
        return _EARLIEST, start
    return _EARLIEST, end
