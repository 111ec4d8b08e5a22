"""Telling a ratio such as 1:20 or 16:10 from a time of day, by the words around it."""

import re

FIRST_LIKELY_HOUR = 7  # few notes are written earlier in the day, and many ratios and durations start lower
_SCREEN_RATIOS = ("15:10", "16:10", "18:10", "21:10")

_WORD = re.compile(r"[^\W\d_]")
# What announces a time: "at ", "~", "Time: ", "Monday, ", or the blanks that stand for a date
_TIME_CUE = re.compile(
    r"(?:\b(?:at|around|about|from|since|until|till|as of|time|timestamp|when|logged|um|à|las?"
    r"|(?:check|clock|log|sign|punch)\w*[ -]in|today|yesterday|tonight"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun)\W*|[@~] ?| {4}\W*T?)$",
    re.I,
)
# What announces a measure: "exported in ", "cropped to ", "a pitch of " or "the mix is "
_MEASURE_CUE = re.compile(r"\b(?:in|into|to|of|as|is|was|(?i:diluted?|thinned|scaled|cropped|scored|drew)) $")
_ARTICLE = re.compile(r"\b(?:an?|the) $")
# Words for things that are given as 1:n
_PROPORTION = re.compile(
    r"\b(?:ratios?|dilutions?|scale|odds|solution|concentrate|mixture|proportions?|slope|gradient|parts)\b", re.I
)
_MIXING = re.compile(r"\b(?:dilut|mix|thinn|brew|blend|dos(?:e|ing)|scal(?:e|ing)|dr[ae]wn?\b)", re.I)
_SCREEN = re.compile(
    r"\b(?:(?:wide)?screens?|displays?|monitors?|laptops?|resolution|format|aspect|crop\w*|wallpapers?|letterbox\w*)\b",
    re.I,
)
# " bleach to water" or " coffee:water"
_TWO_THINGS = re.compile(r" [a-z]+(?:[ -]to[ -]|[:/])(?:water|milk|oil|thinner)\b")
# " for the trays"
_SENTENCE_GOES_ON = re.compile(r"[*_`)]* [a-z]")
# What follows the time of a meeting: " with Ana" or " call"
_MEETING = re.compile(r"[*_`)]* (?:with|w/|about|re|call|meeting|sync|stand-?up|session)\b")
_WIDESCREEN = re.compile(r" widescreen\b", re.I)


def is_ratio(before: str, hour: int, minute: int, after: str) -> bool:
    """Tell whether two numbers around a colon are a ratio, a score or a duration, given the rest of their line.

    They have nothing that only a time has, such as a leading zero, seconds, "pm" or a zone.
    """
    is_one_to_many = hour == 1
    is_screen_ratio = f"{hour}:{minute}" in _SCREEN_RATIOS
    if is_screen_ratio and _WIDESCREEN.match(after):
        return True
    if not _WORD.search(before):  # a log's lines open with times, so here it takes the most to be something else
        return is_one_to_many and _names_a_proportion(after)
    if _TIME_CUE.search(before):
        return is_one_to_many and bool(_PROPORTION.search(before + after) or _MIXING.search(before))
    if is_one_to_many or _MEASURE_CUE.search(before):
        return True
    if is_screen_ratio and _SCREEN.search(before + after):
        return True
    is_early = hour < FIRST_LIKELY_HOUR
    if is_early and (_PROPORTION.search(before + after) or _MIXING.search(before)):
        return True
    is_inside_sentence = _SENTENCE_GOES_ON.match(after) and not _MEETING.match(after)
    return bool(is_inside_sentence and (is_early or _ARTICLE.search(before)))


def _names_a_proportion(after: str) -> bool:
    return bool(_SENTENCE_GOES_ON.match(after) and (_PROPORTION.search(after) or _TWO_THINGS.match(after)))
