"""Finding one text in another as a reader sees them, whatever their case, kind of space or encoding of accents."""

import re
import unicodedata

from session_memory.domain.invisible import INVISIBLE, SOFT_HYPHEN, ZERO_WIDTH_SPACE, as_seen
from session_memory.domain.tokenizer import UNSPACED

# A script without spaces is wrapped anywhere, also inside a word.
_UNSPACED_WRAP = re.compile(rf"\n(?<=[{UNSPACED}]\n)[ \t]*+(?=[{UNSPACED}])")
# Normalising sorts each run of combining marks in quadratic time, so it is given a stretch at a time. A stretch takes
# along the marks, or the rest of the Hangul syllable, that belong to its last letter.
_STRETCH = re.compile(r".{1,500}[\W\u1160-\u11ff]{0,30}", re.DOTALL)
# What no wrap can part and JSON does not escape: one character of a script without spaces, or a run of others.
_CLUE = re.compile(rf'[^\s{UNSPACED}"\\\x00-\x1f]+|[{UNSPACED}]')


class ExactText:
    """The query of an exact search."""

    def __init__(self, query: str) -> None:
        self._query = query
        self._forms = [form for form in _forms(query) if form]
        # Every reading of the query holds each word of the last, which has the most spaces.
        words = _CLUE.findall(self._forms[-1]) if self._forms else []
        self._clues = sorted(set(words), key=len, reverse=True)  # the longest rules out most

    def is_in(self, text: str) -> bool:
        """Tell whether a text holds the query."""
        if not self._forms:  # it is all invisible, so those very characters are what is wanted
            return self._query in text
        return any(wanted in form for form in _forms(text) for wanted in self._forms)

    def may_be_in(self, json: str) -> bool:
        """Tell cheaply whether a string in some JSON may hold the query. The JSON must escape only what it has to."""
        if SOFT_HYPHEN in json:  # it may join two lines, whose break is escaped here
            return True
        folded = json.lower() if json.isascii() else _folded(INVISIBLE.sub("", json))
        return all(map(folded.__contains__, self._clues))


def readings(text: str) -> list[str]:
    """Return a text without what is invisible. Where it is unclear whether words end, give it joined and then apart."""
    if text.isascii():
        return [text]
    joined = _UNSPACED_WRAP.sub("", as_seen(text))
    apart = INVISIBLE.sub("", text.replace(ZERO_WIDTH_SPACE, " "))
    return [joined] if joined == apart else [joined, apart]


def _forms(text: str) -> list[str]:
    return [" ".join(_folded(reading).split()) for reading in readings(text)]


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Folding the case takes a few letters apart, so they are composed once more.
    folded = _composed(_composed(text).casefold())
    return folded.replace("\N{HYPHEN}", "-").replace("\N{NON-BREAKING HYPHEN}", "-")


def _composed(text: str) -> str:
    if unicodedata.is_normalized("NFC", text):
        return text
    return "".join([unicodedata.normalize("NFC", stretch) for stretch in _STRETCH.findall(text)])
