"""Finds the tokens of a text, and the terms by which each one is searched.

A token is a word, an emoji, a run of a script without spaces, or words joined by punctuation, as in a path. A joined
token is found whole and by its parts: `api/getUser.py` also gives `api`, `getuser`, `get`, `user` and `py`.

Stored indexes hold what these rules give, so raise `terms.VERSION` with any change.
"""

import re
from hashlib import sha256
from itertools import pairwise

from session_memory.domain.stemmers import script_stem
from session_memory.domain.word_forms import ACCENTS, MAX_STEMMED_LENGTH, bare, stem

# A longer term is cut and given a hash of the whole, so that it stays distinct and the index stays small.
MAX_TERM_LENGTH = 100
_KEPT_LENGTH = 60
_HASH_LENGTH = 16

_SHORT_COMMIT_LENGTH = 7  # as git abbreviates a hash
_MAX_PATH_ENDS = 4  # bounds the terms of one deep path

# For a character class: Thai, Lao, Myanmar, Khmer, Hangul, kana and Han, in which spaces do not delimit words.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17d3\u3005-\u3007\u3041-\u309a\u309d-\u309f\u30a1-\u30fa"
    "\u30fc-\u30ff\u3131-\u318e\u3400-\u9fff\uac00-\ud7ff\uf900-\ufaff\uff66-\uffdc\U00020000-\U000323af"
)
# Letters and digits with their marks. \w alone leaves out combining marks, and would cut Indic words at each vowel.
WORD = rf"[^\W_{UNSPACED}](?:[^\W_{UNSPACED}]++|[{ACCENTS}\u0900-\u0963\u0966-\u0dff])*+"

# A flag, which is two characters, or one pictograph.
_EMOJI = (
    r"[\U0001f1e6-\U0001f1ff]{2}|[\u231a-\u23ff\u2600-\u27bf\u2b00-\u2b55\U0001f000-\U0001f3fa\U0001f400-\U0001faff]"
)
# The start of --dry-run, #412 or .NET.
_PREFIX = r"(?<![\w-])--|#(?=\d)|(?<![\w.])\.(?=(?i:net)\b)"
# What joins the words of a@b.org, src/__init__.py, std::map, https://host or home/.config.
_JOINER = r"[-./\\:@'’_#]|[./]?_{1,2}\.?|::|://|/\."
# The end of C++ or F#.
_SUFFIX = r"\+\+(?![a-zA-Z])|(?<=\b[cfCF])#"
# One token. The group `unspaced` is set for a run of a script without spaces.
TOKEN = re.compile(
    rf"(?P<unspaced>[{UNSPACED}]+)"
    rf"|(?P<emoji>{_EMOJI})"
    rf"|(?:{_PREFIX})?{WORD}(?:(?:{_JOINER}){WORD})*+(?:{_SUFFIX})?"
)

# One part of a token: #412, C++, .NET, or a word such as "orders" or "don't".
_PART = re.compile(rf"#\d++|(?<![^\W_])(?:[cCgG]\+\+|[cfCF]#)|^\.(?i:net)\b|{WORD}(?:['’]{WORD})*+")
# One hump of a camelCase name: "URLs", "get", "Code", "HTTP" or "8".
_HUMP = re.compile(r"[A-Z]{2,}+s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# "PRs"
_PLURAL_ACRONYM = re.compile(r"[A-Z]{2,}s")
# "9fceb02": hexadecimal, with both a digit and a letter.
_COMMIT_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,64}")
# "e501", or a long mix of letters and digits such as an event's id.
_CODE = re.compile(r"[a-z]+\d{3,}|(?=.*\d)(?=.*[a-z])\w{12,}")
# Joined tokens that are ordinary language, and name no one thing.
_ORDINARY = re.compile(
    r"(?:[^\W\d_]+[-'])+[^\W\d_]+"  # self-care
    r"|[a-z]+/[a-z]+"  # and/or
    r"|[a-z](?:\.[a-z])+|ph\.d"  # e.g
    r"|\d+(?:-[a-z]+)+"  # 3-year-old
    r"|(?:mid|pre|post)-\d+s?"  # mid-90s
    r"|\d+(?:[.:]\d+)?[a-z]{0,4}"  # 2.5kg
    r"|\d+(?:[-/:]\d+)+(?:[ap]m)?"  # 2026-03-15, 10:30am
    r"|\d{4}-\d\d-\d\dt[\d:.z-]+"  # 2026-03-15t10:30z
    r"|\d\d?\.\d\d?\.\d{4}"  # 15.3.2026
)

# Ever finer ways to cut a path or an address into the names that it holds.
_SEPARATORS = (re.compile("[/@]"), re.compile("[/@:#]"), re.compile("[/@:#.]"))
# Found in "orders.py" or "jira-412", but not in "orders".
_JOINED_WORDS = re.compile(r"\w[-_.:]\w")
# "api/orders.py:42" or "api/orders.py:42:7"
_WITH_LINE_NUMBER = re.compile(r"(?P<name>.+?)(?::\d+){1,2}")
# "--dry-run" or "v3.2.1"
_WITH_PREFIX = re.compile(r"(?:--|v(?=\d+\.\d))(?P<name>.+)")


def token_terms(token: str) -> list[str]:
    """Return the distinct terms of a token. A run of a script without spaces takes `character_pairs` instead."""
    whole = bare(token)
    parts = _PART.findall(token)
    found = []
    if parts != [token]:
        found.append(whole)
    for part in parts:
        found += _part_terms(part)
    if len(parts) > 1:
        found += _shorter_names(whole)
    return [_bounded(term) for term in dict.fromkeys(found) if term]


def plain_words(token: str) -> list[str]:
    """Return the parts of a token that may be words of some language, and are no numbers or names in code."""
    parts = [part for part in _PART.findall(token) if len(part) <= MAX_STEMMED_LENGTH]
    return [part for part in parts if bare(part).replace("'", "").isalpha() and not _humps(part)]


def character_pairs(run: str) -> list[str]:
    """Return each two neighbouring characters. They stand in for words in a script without spaces."""
    return [first + second for first, second in pairwise(run)]


def identifier_term(token: str) -> str | None:
    """Return the term of a token that names one thing exactly, such as `getUser` or `JIRA-412`, else None."""
    whole = bare(token)
    is_one_word = _PART.fullmatch(token) and whole[:1].isalnum() and whole[-1].isalnum()
    if is_one_word:
        is_identifier = _is_camel_case(token, whole) or _is_code(whole)
    else:
        is_identifier = any(map(str.isalnum, whole)) and not _ORDINARY.fullmatch(whole)
    return _bounded(whole) if is_identifier else None


def _part_terms(part: str) -> list[str]:
    word = bare(part)
    singular = word[:-1] if _PLURAL_ACRONYM.fullmatch(part) else word
    found = [script_stem(stem(singular))]
    humps = _humps(part)
    if humps or identifier_term(part):
        found.append(word)
        found += [stem(hump.lower()) for hump in humps]
    if _COMMIT_HASH.fullmatch(word):
        found.append(word[:_SHORT_COMMIT_LENGTH])
    return found


def _shorter_names(whole: str) -> list[str]:
    """List what people call a joined token: a file by the end of its path, a host or ticket without its setting."""
    names = _path_ends(whole)
    for separator in _SEPARATORS:
        for piece in separator.split(whole):
            if _JOINED_WORDS.search(piece):
                names.append(piece.lstrip("_."))
    with_line_number = _WITH_LINE_NUMBER.fullmatch(whole[-MAX_TERM_LENGTH:])
    if with_line_number:
        names.append(with_line_number["name"])
    with_prefix = _WITH_PREFIX.fullmatch(whole)
    if with_prefix:
        names.append(with_prefix["name"])
    return names


def _path_ends(path: str) -> list[str]:
    """Return "b/c/d" and "c/d" for "a/b/c/d"."""
    slashes = list(re.finditer("/+", path))
    ends = [path[slash.end() :] for slash in slashes[-_MAX_PATH_ENDS:]]
    return [end for end in ends if "/" in end]


def _humps(word: str) -> list[str]:
    """Split getHTTPCode or utf8 into its humps. A plain word or a hash has none."""
    if not word.isascii() or not word.isalnum() or _COMMIT_HASH.fullmatch(word.lower()):
        return []
    humps = _HUMP.findall(word)
    return humps if len(humps) > 1 else []


def _is_camel_case(token: str, whole: str) -> bool:
    words = [hump for hump in _humps(token) if hump.isalpha()]
    return len(words) > 1 and not whole[0].isdigit()


def _is_code(word: str) -> bool:
    return bool(_COMMIT_HASH.fullmatch(word) or _CODE.fullmatch(word))


def _bounded(term: str) -> str:
    term = "".join(term.split())  # a few ligatures expand to several words
    if len(term) <= MAX_TERM_LENGTH:
        return term
    digest = sha256(term.encode()).hexdigest()
    return f"{term[:_KEPT_LENGTH]}~{digest[:_HASH_LENGTH]}"
