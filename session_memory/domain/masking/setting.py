"""Reads a name that may stand for a secret, and its value, from any sort of text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from session_memory.domain.masking import names
from session_memory.domain.masking.rule import JUDGED_LENGTH, compiled, holds

# The end of a name, from its cue on. Looking for the cue is much faster than looking at every word.
_END_OF_NAME = rf"(?:{'|'.join(names.CUES)})[\w.-]*+"
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
_LONGEST_NAME = 100  # a longer run of such characters is data, and reading it for each cue would be slow
_QUOTE = r"""\\?["']"""
# What stands between a name and its value. The group's name says what sort of text it is.
_LINK = (
    # name: DB_PASSWORD, with value: on the next line; key="Password" value=; define('DB_PASSWORD', ; "--password",
    rf"(?P<pair>(?:{_QUOTE})?,?\s{{1,40}}(?:{_QUOTE})?[Vv]alue(?:{_QUOTE})?[:=] ?|{_QUOTE}, ?(?={_QUOTE}))"
    # password: str = ; ${PASSWORD:-
    r"""|(?P<typed>: ?&?[A-Za-z]{3,12} = (?=["'])|:-)"""
    # The "=" or ":", also as it stands in JSON, escaped JSON, Go, Ruby, a Makefile, bold Markdown or a YAML block.
    r"""|(?:\\?["'`]\]?|\*\*)?[ \t]{0,40}(?:[:?]=|=>|=(?!=)|:(?!:)(?<! :)|:(?= ))(?:\*\*(?= ))?"""
    r"(?: [|>]-?\r?\n(?=[ \t]))?[ \t]{0,40}"
    r"|(?P<element>>)(?=[^<\s]{1,500}</)"
    # password for the staging database is; or a dash, or the border of a table's cell
    r"|(?P<verb> {1,40}[|–—-] {1,40}|"
    r"(?: (?:for|of|on|to)(?: [\w.@-]{1,40}){1,4}?)? (?:is|was|to)(?: now| still| set to)?:? )"
    r"|(?P<space>[ \t]{1,40})"
)
_QUOTED = (
    r"""(?:[bru@]|\$(?='))?(?P<quote>\\?["'`])(?![\s,)] |\s)"""
    r"(?P<value>(?:(?!(?P=quote))(?:\\.|[^\n\\]))*+)(?P=quote)(?!\w)"
)
# Letters beyond Cyrillic end a value, since Chinese and Japanese put no space after one.
_BARE_CHARACTER = r"(?!\\[nr\"])[!-~¡-ӿ…•]"
# A quote that closes what the whole setting stands in, the next command, or a closing tag.
_END = r"""["'`](?![\w!@#$%^&*+-])|&&|</[a-z]"""
# Where the next setting starts. A variable's password may hold any sign, so only another variable ends it.
_END_OF_VARIABLE = rf"{_END}|[;,][A-Z][A-Z_]{{2,}}="
_END_OF_SETTING = rf"{_END}|[;,&](?:[A-Za-z][a-z_.][A-Za-z_.]{{0,40}}+=|(?:User|Initial|Data) )|\)[.,;:)]"
_END_OF_PARAMETER = rf"{_END}|[&#]"
_CLOSERS = {")": "(", "]": "[", "}": "{", ">": "<"}
_PLAIN_WORD = r"[A-Za-z][a-z]*+[.,:;]?(?!\S)"
DIRECTIVES = ("requirepass", "masterauth")  # of Redis, which take a password after a space

# How much of the line around a setting is looked at.
_CONTEXT_LENGTH = 60


class Setting(NamedTuple):
    """A name with a value, and the text around them."""

    before: str  # on the same line
    name: str
    meaning: names.Meaning
    link: re.Match[str]  # its groups are pair, typed, element, verb and space; with none, it is "=" or ":"
    quote: str
    start: int  # of the value
    value: str  # a long one without quotes is cut short
    after: str  # on the same line


def name_spans(lowered: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each name that holds a cue, in a lower-case text."""
    for end_of_name in compiled(_END_OF_NAME).finditer(lowered):
        cue, end = end_of_name.span()
        earliest = max(0, cue - _LONGEST_NAME)
        start = earliest + len(lowered[earliest:cue].rstrip(_NAME_CHARACTERS))
        if end - start <= _LONGEST_NAME:
            yield start, end


def read_setting(text: str, name_start: int, name_end: int) -> Setting | None:
    """Return the setting whose name stands there, unless no value follows or the name means no secret."""
    link = compiled(_LINK).match(text, name_end)
    if not link:
        return None
    name = text[name_start:name_end]
    is_in_sentence = (link["space"] or link["verb"]) and name.isalpha() and name not in DIRECTIVES
    if is_in_sentence and compiled(_PLAIN_WORD).match(text, link.end()):
        return None  # this is the usual case, so it is settled before any costly step

    before = text[max(0, name_start - _CONTEXT_LENGTH) : name_start].rpartition("\n")[2]
    meaning = _meaning(name, before)
    if not meaning:
        return None

    quoted = compiled(_QUOTED).match(text, link.end())
    if quoted:
        quote, start, value, end = quoted["quote"], quoted.start("value"), quoted["value"], quoted.end()
    else:
        quote, start = "", link.end()
        value = _bare_value(text, start, start + JUDGED_LENGTH, name, before)
        end = start + len(value)
    after = text[end : end + _CONTEXT_LENGTH].partition("\n")[0]
    return Setting(before, name, meaning, link, quote, start, value, after)


def end_of_value(text: str, setting: Setting) -> int:
    """Return where a setting's value ends, however long it is."""
    if setting.quote:
        return setting.start + len(setting.value)
    return setting.start + len(_bare_value(text, setting.start, len(text), setting.name, setting.before))


def _meaning(name: str, before: str) -> names.Meaning | None:
    if before.endswith(":") and holds(r"\[REDACTED:$|\barn:\S*$", before):  # a part of a longer name
        return None
    if before.endswith("\\"):  # the n of an escaped line break
        name = name[1:]
    word_before = before[:-1].rpartition(" ")[2] if before.endswith(" ") else ""
    return names.meaning_of(name, word_before.lstrip("*`\"'("))


def _bare_value(text: str, start: int, limit: int, name: str, before: str) -> str:
    """Read a value without quotes. It ends at white space, or where the text around it goes on."""
    if before.endswith(("?", "&")):
        end = _END_OF_PARAMETER
    elif names.is_variable(name) or name.startswith("-"):
        end = _END_OF_VARIABLE
    else:
        end = _END_OF_SETTING
    match = compiled(rf"(?:\w++|(?!{end}){_BARE_CHARACTER})++").match(text, start, limit)
    if not match:
        return ""
    value = match[0].rstrip(".,;:")
    for closer, opener in _CLOSERS.items():
        if opener not in value:
            value = value.rstrip(closer + ".,;:")
    return value
